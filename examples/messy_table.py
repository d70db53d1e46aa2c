"""Segment customers from a table with gaps, outliers and skew. Writes customer_profiles.png.

The table is generated below, so the true groups are known and the methods can be scored.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.cluster import DBSCAN
from sklearn.impute import KNNImputer
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, RobustScaler

import isoseg

rng = np.random.default_rng(0)
typical = pd.DataFrame(
    [[3, 25, 150, 2], [40, 18, 5, 6], [12, 160, 20, 3], [30, 90, 8, 25]],
    columns=["orders", "basket", "days idle", "support calls"],
)
truth = rng.choice(4, 2000, p=[0.4, 0.3, 0.2, 0.1])
table = typical.iloc[truth].reset_index(drop=True) * rng.lognormal(0, 0.25, (2000, 4))  # Skew.
table.loc[:9, "basket"] *= 100  # Outliers: cents, typed as whole units.
table = table.mask(rng.random(table.shape) < 0.03)  # Gaps.

pipeline = make_pipeline(
    FunctionTransformer(np.log),
    RobustScaler(),
    FunctionTransformer(lambda scores: scores.clip(-3, 3)),
    KNNImputer(),
    isoseg.ISODATA(min_cluster_size=0.02),
)
labels = pipeline.fit_predict(table)
print(table.groupby(labels).median().round(1).assign(customers=np.bincount(labels)))

prepared = pipeline[:-1].transform(table)
methods = {
    "ISODATA, finding the count itself": labels,
    "Gaussian mixture, told of 4": GaussianMixture(4, random_state=0).fit_predict(prepared),
    "DBSCAN, with eps 0.3": DBSCAN(eps=0.3, min_samples=10).fit_predict(prepared),
}
scores = {name: adjusted_rand_score(truth, found) for name, found in methods.items()}
for name, score in scores.items():
    print(f"{name}: adjusted Rand index {score:.3f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
isoseg.figures.radar(np.log(table), labels, ax=left)
isoseg.figures.scatter(prepared, labels, ax=right)
figure.savefig("customer_profiles.png")
