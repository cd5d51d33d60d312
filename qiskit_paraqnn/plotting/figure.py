"""A figure that shows itself in a notebook."""

from io import BytesIO

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """Jupyter draws a plain `Figure` only once pyplot has made one, and ours never use pyplot."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()
