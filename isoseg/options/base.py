"""How an option is declared, once, for the command line, Python, QGIS and the reference page."""

import json
import reprlib
from dataclasses import FrozenInstanceError, dataclass, field, fields
from difflib import get_close_matches
from functools import cache
from typing import Any, Self, dataclass_transform

from isoseg.errors import IsosegError, OptionError
from isoseg.options.kinds import Kind

SECTIONS = ("Input", "Features", "Fit", "Clean-up", "More", "Output", "Running")
_KNOWN_ELSEWHERE_AS = {
    "k": "classes",
    "n": "per_class",
    "n_clusters": "classes",
    "n_jobs": "threads",
    "n_segments": "regions",
    "random_state": "seed",
}


@dataclass(frozen=True)
class Spec:
    """What interfaces need to know about an option, besides its name and default."""

    kind: Kind
    help: str
    short: str | None = None
    everyday: bool = False
    required: bool = False


def option(default: Any, kind: Kind, help: str, **details: Any) -> Any:
    """Declare a field of an `Options` class. `details` are the further fields of `Spec`."""
    return field(default=default, metadata={"spec": Spec(kind, help, **details)})


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Frozen:
    """Makes each subclass a frozen dataclass.

    The methods are written once here: generating them for every group would slow each start by 20 ms.
    """

    def __init_subclass__(cls) -> None:
        dataclass(cls, init=False, repr=False, eq=False, match_args=False, kw_only=True)

    def __setattr__(self, name: str, value: Any) -> None:
        raise FrozenInstanceError(name)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"
        )


class Options(_Frozen):
    """A validated group of options. A command's options inherit from the groups that it takes.

    None always means "not given": the default applies, or else the preset or the data decide.
    """

    def __init__(self, **values: Any) -> None:
        specs = self.specs()
        for name in values.keys() - specs.keys():
            similar = get_close_matches(_KNOWN_ELSEWHERE_AS.get(name, name), specs, n=1)
            raise OptionError(
                f"there is no option {name!r} here" + (f"; try `{similar[0]}`" if similar else "")
            )
        for name, (default, spec) in specs.items():
            value = values.get(name)
            if value is None and spec.required:
                raise OptionError(f"`{name}` is required. {spec.help}")
            try:
                object.__setattr__(self, name, default if value is None else spec.kind.parse(value))
            except IsosegError:
                raise
            except TypeError, ValueError, OverflowError:
                raise OptionError(
                    f"`{name}` must be {spec.kind.expects}, not {reprlib.repr(value)}"
                ) from None
        self.check()

    def check(self) -> None:
        """Refuse options that contradict each other. An override also calls `super().check()`."""

    @classmethod
    @cache
    def specs(cls) -> dict[str, tuple[Any, Spec]]:
        """Each option's default and description, by keyword."""
        return {item.name: (item.default, item.metadata["spec"]) for item in fields(cls)}

    @classmethod
    def sections(cls) -> dict[str, dict[str, tuple[Any, Spec]]]:
        """`specs`, under the `section` of the group that declares each."""
        sections: dict[str, dict[str, tuple[Any, Spec]]] = {title: {} for title in SECTIONS}
        for name, described in cls.specs().items():
            owner = next(group for group in cls.__mro__ if name in vars(group))
            sections[vars(owner).get("section", "More")][name] = described
        return {title: specs for title, specs in sections.items() if specs}

    @classmethod
    def of(cls, other: Options) -> Self:
        """This group's share of a command's options."""
        return cls(**{name: getattr(other, name) for name in cls.specs()})

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((name, default, getattr(self, name)) for name, (default, _) in self.specs().items())
        return {name: value for name, default, value in values if value is not default and value != default}

    def to_json(self, *, only_given: bool = False) -> dict[str, Any]:
        """The options that are set, as plain values that this class takes back."""
        values = self.given() if only_given else {name: getattr(self, name) for name in self.specs()}
        text = json.dumps({name: value for name, value in values.items() if value is not None}, default=str)
        return json.loads(text, parse_constant=str)
