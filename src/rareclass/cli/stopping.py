"""Ctrl-C ends a command within two seconds, even in the middle of one long compiled call."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from rareclass.io.writing import discard_scratch

GRACE_SECONDS = 1.2  # for the command to unwind by itself
_last_words: list[str] = []


@contextmanager
def stoppable() -> Iterator[None]:
    """Python handles a signal only between calls, but tells a thread of it at once."""
    received: list[int] = []
    listener, teller = socket.socketpair()
    teller.setblocking(False)
    signal.set_wakeup_fd(teller.detach())
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def watch() -> None:
        while (number := listener.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
            pass
        received.append(number)
        time.sleep(GRACE_SECONDS)
        try:
            discard_scratch()
            _say_last_words()
        finally:
            os._exit(128 + number)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except BaseException:
        # Libraries turn an interruption into errors of their own.
        if received:
            sys.exit(128 + received[0])
        raise


@contextmanager
def resumable(kept: bool) -> Iterator[None]:
    """After Ctrl-C, say that the finished folds are not lost."""
    if kept:
        _last_words.append(
            "Stopped. The finished folds are kept: run the same command again to resume."
        )
    try:
        yield
    except KeyboardInterrupt:
        _say_last_words()
        raise typer.Exit(130) from None
    finally:
        _last_words.clear()


def _say_last_words() -> None:
    while _last_words:
        print(_last_words.pop(), file=sys.stderr, flush=True)
