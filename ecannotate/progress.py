"""How long-running library calls tell their caller where they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a task's name, the steps done and the steps in all."""


def silent(task: str, done: int, total: int) -> None:
    """The default `Progress`."""
