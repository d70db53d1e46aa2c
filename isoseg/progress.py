"""Long loops report how far they are to whoever listens; by default nobody does."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

listener: ContextVar[Listener] = ContextVar("listener", default=lambda stage, done, total: None)


def track[Item](items: Iterable[Item], total: int, stage: str) -> Iterator[Item]:
    """Yield `items`, and tell the listener the stage's name, the count done and the total."""
    report = listener.get()
    report(stage, 0, total)
    for done, item in enumerate(items, 1):
        report(stage, done, total)
        yield item
