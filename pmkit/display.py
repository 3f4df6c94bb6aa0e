"""The base class of every value that has a diagram."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pmkit.diagrams.diagram import Diagram


class Drawable:
    def diagram(self) -> Diagram:
        """Its Graphviz diagram, which can be shown, or saved as SVG or DOT."""
        from pmkit.diagrams import draw_value

        return draw_value(self)

    def _repr_svg_(self) -> str:
        return self.diagram().svg
