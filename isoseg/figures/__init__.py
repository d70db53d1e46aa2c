"""Figures of classes and of the fit that found them.

Each draws on `ax`, or on a new pyplot figure, and returns what it drew on.
"""

from isoseg.figures.distances import dendrogram, scatter, separability
from isoseg.figures.fitting import history, snapshots
from isoseg.figures.profiles import radar, signatures
from isoseg.figures.sweeps import tuning

__all__ = ["dendrogram", "history", "radar", "scatter", "separability", "signatures", "snapshots", "tuning"]
