"""A picture that is redrawn on a terminal, and is a log of changes anywhere else."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.text import Text

from pennant_cli.console import out, runnable
from pennant_cli.operations.text import show

Draw = Callable[[Sequence[Text], Sequence[Text]], None]


@contextmanager
def screen(*, redrawn: bool = True) -> Iterator[Draw]:
    """Yields `draw(picture, log)`. Of `log`, the lines that the last call did not have are printed."""
    if redrawn and out().is_terminal and not out().is_dumb_terminal:
        from rich.live import Live

        with Live(console=out(), auto_refresh=False) as live:
            yield lambda picture, log: live.update(runnable(Text("\n").join(picture)), refresh=True)
        return
    last: set[str] = set()

    def draw(picture: Sequence[Text], log: Sequence[Text]) -> None:
        nonlocal last
        if news := [text for text in log if text.plain not in last]:
            show(news)
        last = {text.plain for text in log}

    yield draw
