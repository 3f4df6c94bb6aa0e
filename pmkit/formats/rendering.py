"""Converts the visits of a trace to text, and formats each repeated visit only once."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from pmkit.trace.events import Event
from pmkit.trace.recorder import Visit


class Template:
    """Text with placeholders for unit names. NUL delimits them, because no name contains it."""

    def __init__(self, text: str) -> None:
        self.parts = text.split("\0")
        self.indices = [*map(int, self.parts[1::2])]

    @staticmethod
    def make_placeholder(index: int) -> str:
        return f"\0{index}\0"

    def substitute_names(self, names: Sequence[str]) -> str:
        self.parts[1::2] = map(names.__getitem__, self.indices)
        return "".join(self.parts)


def render_visits(
    visits: Iterable[Visit], format_events: Callable[[list[Event]], Iterable[str]]
) -> Iterator[str]:
    templates: dict[int, Template] = {}
    for _, events, units in visits:
        if not units:
            yield "".join(format_events(events))
            continue
        if id(events) not in templates:
            names = [*map(Template.make_placeholder, range(len(units)))]  # The function is first.
            placeholders = {
                old: old._replace(name=name if old.printed_name else old.name, function=names[0])
                for old, name in zip(units, names, strict=True)
            }
            texts = format_events([event.rename_units(placeholders) for event in events])
            templates[id(events)] = Template("".join(texts))
        yield templates[id(events)].substitute_names([unit.name for unit in units.values()])
