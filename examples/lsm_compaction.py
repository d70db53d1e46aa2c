"""Group an LSM tree's files by key range and heat, and plan a compaction for each group.

The files are generated below. Those of one group cover nearly the same keys, so a read has to
probe several of them; merging them pays most where reads are frequent.
"""

import numpy as np
import pandas as pd

import isoseg

rng = np.random.default_rng(0)
# The first key, the width of the range and the reads a second, for each of five workloads.
workloads = np.array([[0, 90, 900], [0, 90, 3], [300, 150, 40], [620, 60, 2500], [800, 190, 1]])
first, width, reads = workloads[rng.integers(5, size=150)].T
files = pd.DataFrame({"first_key": first + rng.uniform(0, 15, 150)})
files["last_key"] = files.first_key + width * rng.uniform(0.9, 1, 150)
files["reads"] = reads * rng.lognormal(0, 0.3, 150)
files["megabytes"] = rng.uniform(16, 64, 150)

# The units say what counts as alike: 100 keys weigh as much as a tenfold change in heat.
features = np.column_stack([files.first_key / 100, files.last_key / 100, np.log10(files.reads)])
files["group"] = isoseg.ISODATA(merge_distance=1, min_cluster_size=4).fit_predict(features)

plan = files.groupby("group").agg(
    files=("reads", "size"),
    first_key=("first_key", "min"),
    last_key=("last_key", "max"),
    reads=("reads", "mean"),
    megabytes=("megabytes", "sum"),
)
plan["probes_saved_per_mb"] = plan.reads * (plan.files - 1) / plan.megabytes
plan["action"] = np.where(plan.probes_saved_per_mb > 0.5, "compact now", "leave for idle time")
plan = plan.sort_values("probes_saved_per_mb", ascending=False)
print(plan.round(1).to_string(index=False))
