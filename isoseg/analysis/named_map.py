"""The result of naming a map, as JSON and as tables."""

from dataclasses import dataclass
from typing import Any

from isoseg.analysis.left_out import LeftOut
from isoseg.analysis.naming import Ballot
from isoseg.results import MapResult, Table


@dataclass(frozen=True, kw_only=True)
class NamedMap(MapResult):
    """A named map, and how each class of the old one fared."""

    new_values: dict[int, int]
    unnamed: tuple[int, ...]
    """The old classes that got no name, and so kept their own."""
    ballots: dict[int, Ballot]
    left_out: LeftOut | None

    @property
    def ties(self) -> dict[int, tuple[str, ...]]:
        """The labels that tied in each old class, the winner first."""
        return {old: (vote.name, *vote.tied_with) for old, vote in self.ballots.items() if vote.tied_with}

    def to_dict(self) -> dict[str, Any]:
        names = {item.value: item.name for item in self.classes}
        votes = {old: {"votes": vote.votes, "of": vote.total} for old, vote in self.ballots.items()}
        naming = [
            {"class": old, "becomes": new, "name": names[new], **votes.get(old, {})}
            for old, new in self.new_values.items()
        ]
        return super().to_dict() | {
            "naming": naming,
            "ties": [{"class": old, "labels": labels} for old, labels in self.ties.items()],
            "no_label": self.unnamed,
            "left_out": self.left_out and self.left_out.to_dict(),
        }

    def tables(self) -> list[Table]:
        names = {item.value: item.name for item in self.classes}
        rows = [[str(old), str(new), names[new], self._grounds(old)] for old, new in self.new_values.items()]
        naming = Table("Naming", ("class", "becomes", "name", "votes" if self.ballots else ""), rows)
        return [naming, *(self.left_out.tables() if self.left_out else []), *super().tables()]

    def _grounds(self, old: int) -> str:
        if old not in self.ballots:
            return "no label" if old in self.unnamed else ""
        vote = self.ballots[old]
        tie = f", tied with {', '.join(vote.tied_with)}" if vote.tied_with else ""
        return f"{vote.votes:,} of {vote.total:,}{tie}"
