"""Ctrl-C always ends as one KeyboardInterrupt, and never between two files of one output.

Libraries do not pass it on faithfully. An extension that is being imported panics or turns it into an ImportError,
a finalizer or a callback swallows it, polars raises it twice, and typer turns it into an exit.
"""

import signal
import sys
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer, current_thread, main_thread
from traceback import walk_stack
from types import FrameType

_REPEAT_SECONDS = 0.2
_repeats: list[Timer] = []  # not empty once Ctrl-C has been pressed


@contextmanager
def interruptible() -> Iterator[None]:
    """Run a whole command."""

    def interrupt(_: int, frame: FrameType | None) -> None:
        _repeats.append(repeat := Timer(_REPEAT_SECONDS, interrupt_main))  # until one gets through
        repeat.daemon = True
        repeat.start()
        sys.unraisablehook = lambda _: None
        importing = any("importlib._bootstrap" in caller.f_code.co_filename for caller, _ in walk_stack(frame))
        cleaning_up = isinstance(sys.exception(), KeyboardInterrupt | SystemExit | GeneratorExit)
        if not importing and not cleaning_up:
            raise KeyboardInterrupt

    handler, hook = signal.getsignal(signal.SIGINT), sys.unraisablehook
    if handler != signal.SIG_IGN:  # as it is for a script's background jobs
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except BaseException as error:
        if _repeats and not (isinstance(error, SystemExit) and not error.code):
            raise KeyboardInterrupt from error
        raise
    finally:
        while _repeats:
            _repeats.pop().cancel()
        signal.signal(signal.SIGINT, handler)
        sys.unraisablehook = hook


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put a Ctrl-C off until the block has ended. After one that has yet to get through, the block does not start."""
    if _repeats:
        raise KeyboardInterrupt
    if current_thread() is not main_thread() or signal.getsignal(signal.SIGINT) is None:
        yield  # Ctrl-C reaches only the main thread, and a handler that was set outside Python cannot be put back
        return
    pressed: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if pressed:
        signal.raise_signal(signal.SIGINT)
