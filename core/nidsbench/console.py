"""Terminal output in which users' text stays text: Rich's markup and emoji codes are off."""

from rich.console import Console


def plain_console(*, stderr: bool = False, quiet: bool = False) -> Console:
    console = Console(
        stderr=stderr, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=stderr
    )
    if not console.is_terminal:
        # A file or a pipe has no right-hand edge to fold tables at.
        console.width = 240
    return console
