"""Does tasks in forked processes, which start with everything that this one has imported and read."""

import gc
import os
import pickle
import select
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn
lazy import fcntl
lazy import traceback

MAX_PROCESSES = 8
_ATTEMPTS = 2


class Job[Task, Outcome](NamedTuple):
    do: Callable[[Task], Outcome]
    lost: Callable[[Task], Outcome]  # stands in for a task that no process survives
    learn: Callable[[Outcome], None] | None = None  # is told in each process what the others have found


def usable_cores(wanted: int | None) -> int:
    # A fork copies the locks that other threads hold, but not the threads that would release them.
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return wanted or min(cores, MAX_PROCESSES)


def _die_when_closed(pipe: int) -> None:
    """Nothing is ever written to it, so it signals only its closing. On Linux that ends even a busy process."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(pipe, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


class _Child:
    def __init__(self, pid: int, orders: int, answers: int, lifeline: int) -> None:
        self.pid = pid
        self.orders = open(orders, "wb")  # noqa: SIM115
        self.answers = open(answers, "rb")  # noqa: SIM115
        self.lifeline = lifeline
        self.number = 0  # of its task
        self.news: list[Any] = []

    def fileno(self) -> int:
        return self.answers.fileno()

    def close(self) -> None:
        os.close(self.lifeline)
        self.answers.close()
        with suppress(OSError):
            self.orders.close()


class Pool[Task, Outcome]:
    """Starts on entry, so the caller may do something else before it asks for the outcomes.

    With no processes, or if none can be started, the tasks are done in this one.
    """

    def __init__(self, job: Job[Task, Outcome], tasks: Sequence[Task], processes: int) -> None:
        self._job = job
        self._tasks = tasks
        self._processes = min(processes, len(tasks))
        self._waiting = deque(range(len(tasks)))
        self._attempts = [0] * len(tasks)
        self._children: list[_Child] = []
        self._dismissed: list[int] = []

    def __enter__(self) -> Pool[Task, Outcome]:
        try:
            for _ in range(self._processes):
                self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        while self._children:
            self._dismiss(self._children[-1])
        for pid in self._dismissed:
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)

    def outcomes(self) -> Iterator[Outcome]:
        """In the order in which they are ready."""
        while self._children:
            for child in select.select(self._children, [], [])[0]:
                try:
                    outcome = pickle.load(child.answers)
                except EOFError, pickle.UnpicklingError:
                    yield from self._replace(child)
                    continue
                if isinstance(outcome, Exception):
                    raise outcome
                for other in self._children if self._job.learn else ():
                    other.news += [] if other is child else [outcome]
                self._assign(child)
                yield outcome
        while self._waiting:
            yield self._job.do(self._tasks[self._waiting.popleft()])

    def _start(self) -> None:
        ends: list[int] = []
        # Ctrl-C waits until the child is on the list. The child never unblocks it: ending it is the parent's job.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            for _ in ("orders", "answers", "lifeline"):
                ends += os.pipe()
            pid = os.fork()
            child = _Child(pid, ends.pop(1), ends.pop(1), ends.pop())
            self._children.append(child)
            if pid == 0:
                self._serve(*ends)
        except OSError:
            return
        finally:
            for end in ends:
                os.close(end)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self._assign(child)

    def _assign(self, child: _Child) -> None:
        if not self._waiting:
            self._dismiss(child)
            return
        child.number = self._waiting.popleft()
        self._attempts[child.number] += 1
        with suppress(BrokenPipeError):  # its death shows when its answer is awaited
            pickle.dump((child.number, child.news), child.orders)
            child.orders.flush()
        child.news = []

    def _replace(self, child: _Child) -> Iterator[Outcome]:
        self._dismiss(child)
        if self._attempts[child.number] < _ATTEMPTS:
            self._waiting.appendleft(child.number)
        else:
            yield self._job.lost(self._tasks[child.number])
        if self._waiting:
            self._start()

    def _dismiss(self, child: _Child) -> None:
        with suppress(ProcessLookupError):
            os.kill(child.pid, signal.SIGKILL)
        self._children.remove(child)
        self._dismissed.append(child.pid)
        child.close()

    def _serve(self, orders_end: int, answers_end: int, lifeline: int) -> NoReturn:
        """A child's whole life. It ends when the parent's end of a pipe closes, however the parent died."""
        try:
            _die_when_closed(lifeline)
            gc.freeze()  # a collection would touch, and so copy, every inherited page
            for child in self._children:
                child.close()
            with open(orders_end, "rb") as orders, open(answers_end, "wb") as answers:
                while True:
                    pickle.dump(self._answer(*pickle.load(orders)), answers)
                    answers.flush()
        finally:
            os._exit(0)

    def _answer(self, number: int, news: list[Outcome]) -> Outcome | Exception:
        try:
            if self._job.learn:
                for outcome in news:
                    self._job.learn(outcome)
            return self._job.do(self._tasks[number])
        except Exception as error:
            error.add_note(traceback.format_exc())
            return error
