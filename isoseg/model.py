"""The fitted model: immutable, and stored as versioned JSON."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from isoseg.bands import Band, BandSet
from isoseg.core.history import history_from_json, history_to_json
from isoseg.core.labelling import Labeller, Rule
from isoseg.core.result import Clustering
from isoseg.errors import DataError, FileError
from isoseg.features.recipe import Recipe
from isoseg.legend import Legend, MapClass
from isoseg.options.classify import FinishOptions
from isoseg.options.limits import MAX_CLASSES
from isoseg.results import Table
from isoseg.staging import PathLike, Staging

FORMAT = "isoseg-model"
FORMAT_VERSION = 1
RANGE_PERCENTILES = (0.5, 99.5)

_HISTORY_DIGITS = 4  # Enough to draw it.


@dataclass(frozen=True, eq=False)
class Model:
    """All that it takes to label a scene. Cluster i (from 0) has the label i + 1 until classes are merged."""

    bands: BandSet
    fill_gaps: bool = field(repr=False)
    ranges: np.ndarray = field(repr=False)
    """(bands, 2): RANGE_PERCENTILES of the fitted scene, in physical units."""
    recipe: Recipe = field(repr=False)
    clustering: Clustering = field(repr=False)
    """Its clusters run from dark to bright."""
    rule: Rule
    means: np.ndarray = field(repr=False)
    """(clusters, bands): each cluster's mean in physical units."""
    finish: FinishOptions
    class_of_cluster: tuple[int, ...]
    """The class that each cluster becomes after clean-up; naming may merge several into one."""
    legend: Legend
    settings: dict[str, Any] = field(repr=False)
    """The options of the fit, seed included, for the record."""

    def __post_init__(self) -> None:
        clusters, bands, features = len(self.class_of_cluster), len(self.bands), len(self.recipe.names)
        shapes = [
            (self.ranges, (bands, 2)),
            (self.means, (clusters, bands)),
            (self.centres, (clusters, features)),
            (self.clustering.sizes, (clusters,)),
        ]
        if self.rule != "euclidean":
            shapes.append((np.asarray(self.clustering.covariances), (clusters, features, features)))
        for array, shape in shapes:
            if array.shape != shape or not np.isfinite(array).all():
                raise ValueError("its numbers do not fit together")
            array.flags.writeable = False
        values = [item.value for item in self.legend]
        if (
            set(values) != set(self.class_of_cluster)
            or not 0 < min(values) <= max(*values, clusters) <= MAX_CLASSES
        ):
            raise ValueError("its classes do not fit its clusters")

    @property
    def centres(self) -> np.ndarray:
        """(clusters, features), in the units of the features."""
        return self.clustering.centres

    @property
    def n_classes(self) -> int:
        return len(self.legend)

    @cached_property
    def labeller(self) -> Labeller:
        return Labeller(self.centres, self.clustering.covariances, self.rule)

    def save(self, path: PathLike, *, overwrite: bool = True) -> None:
        """Write the model as JSON, whole or not at all."""
        with Staging(overwrite=overwrite) as staging:
            staging.draft(path).write_text(json.dumps(self.to_dict(), indent=1) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        try:
            stored = json.loads(Path(path).read_bytes())
        except OSError as error:
            raise FileError(f"cannot read the model {path}: {error.strerror}; check the path") from None
        except ValueError, RecursionError:
            raise DataError(
                f"the model {path} is damaged or is not JSON; give a file that fit or `save_model` wrote"
            ) from None
        return cls.from_dict(stored, str(path))

    def to_dict(self) -> dict[str, Any]:
        fit = self.clustering
        return {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "bands": [asdict(band) for band in self.bands.used],
            "bands_offered": self.bands.offered,
            "fill_gaps": self.fill_gaps,
            "percentiles": self.ranges.tolist(),
            "features": self.recipe.to_dict(),
            "rule": self.rule,
            "centres": fit.centres.tolist(),
            "covariances": None if fit.covariances is None else fit.covariances.tolist(),
            "sizes": fit.sizes.tolist(),
            "means": self.means.tolist(),
            "cleanup": self.finish.to_json(),
            "class_of_cluster": self.class_of_cluster,
            "classes": [asdict(item) for item in self.legend],
            "fit": {
                "settings": self.settings,
                "thresholds": fit.thresholds,
                "inertia": fit.inertia,
                "converged": fit.converged,
                "stop_reason": fit.stop_reason,
                "history": history_to_json(fit.history, _HISTORY_DIGITS),
            },
        }

    @classmethod
    def from_dict(cls, stored: Any, name: str = "the data") -> Self:
        """The inverse of `to_dict`. `name` says in errors where `stored` came from."""
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise DataError(f"{name} is not an isoseg model; make one with isoseg fit")
        try:
            if stored["version"] <= FORMAT_VERSION:
                return cls._from_version_1(stored)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise DataError(f"the model in {name} is damaged ({cause}); fit and save it again") from None
        raise DataError(
            f"the model in {name} is from a newer isoseg (format {stored['version']}); upgrade isoseg"
        )

    @classmethod
    def _from_version_1(cls, stored: dict[str, Any]) -> Self:
        def numbers(key: str) -> np.ndarray:
            return np.array(stored[key], np.float64)

        fit = stored["fit"]
        clustering = Clustering(
            centres=numbers("centres"),
            sizes=numbers("sizes"),
            covariances=None if stored["covariances"] is None else numbers("covariances"),
            inertia=float(fit["inertia"]),
            converged=fit["converged"],
            stop_reason=fit["stop_reason"],
            thresholds=fit["thresholds"],
            history=history_from_json(fit["history"]),
        )
        model = cls(
            bands=BandSet(tuple(Band(**band) for band in stored["bands"]), int(stored["bands_offered"])),
            fill_gaps=bool(stored["fill_gaps"]),
            ranges=numbers("percentiles"),
            recipe=Recipe.from_dict(stored["features"]),
            clustering=clustering,
            rule=stored["rule"],
            means=numbers("means"),
            finish=FinishOptions(**stored["cleanup"]),
            class_of_cluster=tuple(stored["class_of_cluster"]),
            legend=tuple(MapClass(**item) for item in stored["classes"]),
            settings=dict(fit["settings"]),
        )
        model.labeller  # noqa: B018  # Fails now, and not mid-scene, on impossible covariances.
        return model

    def tables(self) -> list[Table]:
        fit = self.clustering
        facts = [
            ("classes", str(self.n_classes)),
            ("bands", ", ".join(band.label for band in self.bands.used)),
            ("features", ", ".join(self.recipe.names)),
            ("labelling", self.rule),
            ("clean-up", ", ".join(f"{name} {value}" for name, value in self.finish.to_json().items())),
            ("fit", f"{fit.n_iter} iterations on {fit.sizes.sum():,.0f} pixels; {fit.stop_reason}"),
            ("seed", str(self.settings.get("seed"))),
        ]
        shares = np.bincount(self.class_of_cluster, fit.sizes / fit.sizes.sum())
        rows = [(str(item.value), item.name, item.color, f"{shares[item.value]:.1%}") for item in self.legend]
        return [Table("Model", (), facts), Table("", ("class", "name", "colour", "share of sample"), rows)]


def is_model_file(path: PathLike) -> bool:
    """Whether a file starts as a saved model does, though it may be damaged further on."""
    try:
        with Path(path).open("rb") as file:
            return FORMAT.encode() in file.read(200)
    except OSError:
        return False
