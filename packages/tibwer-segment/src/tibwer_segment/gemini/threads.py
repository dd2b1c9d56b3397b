"""Waiting on a server in several threads."""

from collections.abc import Callable
from contextvars import copy_context
from queue import SimpleQueue
from threading import Event, Thread

from tibwer_segment.answers import Answer, Answers


def ask_all(
    ask: Callable[[str, Event], Answer], texts: list[str], workers: int, pause: float
) -> Answers:
    """Yield each answer as it arrives. `ask` is given an event that says when to give up.

    If it raises, nothing more is asked, but the answers under way are still yielded before the
    error: they have been paid for.
    """
    pending = iter(texts)
    stop = Event()
    arrivals: SimpleQueue[Answer | None] = SimpleQueue()
    errors: list[BaseException] = []

    def work() -> None:
        try:
            for text in pending:
                arrivals.put(ask(text, stop))
                if stop.wait(pause):
                    break
        except BaseException as error:
            errors.append(error)
            stop.set()
        finally:
            arrivals.put(None)

    running = min(workers, len(texts))
    try:
        # Python joins a ThreadPoolExecutor as it exits, so Ctrl-C would wait for a slow request.
        for _ in range(running):
            Thread(target=copy_context().run, args=(work,), daemon=True).start()
        while running:
            if (answer := arrivals.get()) is None:
                running -= 1
            elif not (errors and isinstance(answer.outcome, Exception)):
                yield [answer]
    finally:
        stop.set()
    if errors:
        raise errors[0]
