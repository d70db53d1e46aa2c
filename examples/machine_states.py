"""Find a machine's operating states in its vibration, and name them from a few labels.

The signal is generated below: a shaft's rotation, its harmonic, a bearing's knocks, and noise.
Writes machine_states.png.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.preprocessing import scale

import isoseg

RATE = 2048  # Samples in each second.
STATES = {  # Turns in a second, and the strengths of the rotation, its harmonic and the knocks.
    "idle": (12, 0.3, 0.0, 0),
    "loaded": (30, 1.0, 0.2, 0),
    "misaligned": (30, 1.0, 1.2, 0),
    "worn bearing": (30, 1.0, 0.2, 5),
}
rng = np.random.default_rng(0)
truth = np.repeat(rng.choice(list(STATES), 30, p=[0.3, 0.4, 0.15, 0.15]), 40)
speed, rotation, harmonic, knocks = (
    np.array([STATES[state] for state in truth]) * rng.normal(1, 0.05, (len(truth), 4))
).T[..., None]
angle = 2 * np.pi * speed * np.arange(RATE) / RATE
signal = rotation * np.sin(angle) + harmonic * np.sin(2 * angle) + rng.normal(0, 0.2, angle.shape)
signal += knocks * (rng.random(angle.shape) < 0.02)

power = np.abs(np.fft.rfft(signal)) ** 2  # One row for each second, one column for each hertz.
features = pd.DataFrame(
    {
        "log RMS": np.log(signal.std(axis=1)),
        "log kurtosis": np.log(stats.kurtosis(signal, axis=1, fisher=False)),
        "45-80 Hz share": power[:, 45:80].sum(axis=1) / power.sum(axis=1),
        "over 200 Hz share": power[:, 200:].sum(axis=1) / power.sum(axis=1),
    }
)
model = isoseg.ISODATA().fit(scale(features))

# An engineer labels the three seconds nearest to each centre; here the generator stands in.
typical = model.transform(scale(features)).argsort(axis=0)[:3]
names = pd.DataFrame(truth[typical]).mode().iloc[0].to_numpy(str)
states = names[model.labels_]
accuracy = np.mean(states == truth)
print(f"{model.n_clusters_} states, named from {typical.size} labels: {', '.join(names)}")
print(f"{accuracy:.1%} of {len(truth):,} seconds are named rightly")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.6), layout="constrained")
left.plot(states, ".")
left.set_xlabel("second")
isoseg.figures.radar(features, states, ax=right)
figure.savefig("machine_states.png")
