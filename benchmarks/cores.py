"""A SIMULATION of a run on many cores, for machines that have few. It ignores memory bandwidth and shared caches.

python benchmarks/cores.py --corpus corpus.txt --cores 8 16 64
python benchmarks/cores.py --tokens 1000000000 --window 20 --cores 64

For each number of cores, the job runs one task at a time, divided as it would be for so many workers. Meanwhile a
second thread notes when the interpreter's lock (the GIL) is held. The tasks are then scheduled onto the cores, in the
order that their pools and results impose, with one holder of the GIL at a time; and again as if there were no GIL.
Each stage's column has the cores that it keeps busy. Where the machine has the cores, the job is also timed for real.
It needs Linux.
"""

import contextlib
import hashlib
import heapq
import itertools
import resource
import sys
import threading
import time
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

import common
import numpy as np
import scale

from gensim_glove import Glove
from gensim_glove._runtime import threads
from gensim_glove._runtime.machine import available_cores
from gensim_glove.settings import Settings

_PROBE = bytes(2**16)  # hashing this releases the GIL for some tens of microseconds


@dataclass(eq=False)
class Task:
    """What one call did: ("work", (start, end)), ("submit", task), ("wait", task) and ("stage", name)."""

    pool: object
    size: int  # of its pool
    steps: list[tuple[str, Any]] = field(default_factory=list)


class Recorder:
    """Runs each task at once on the calling thread, and writes down its steps."""

    def __init__(self) -> None:
        self.main = self.current = Task(pool=None, size=1)
        self._since = time.perf_counter()

    def note(self, *step: tuple[str, Any]) -> None:
        since, self._since = self._since, time.perf_counter()
        self.current.steps += [("work", (since, self._since)), *step]

    def run(self, task: Task, call: Callable[[], Any]) -> Any:
        self.note(("submit", task))
        caller, self.current = self.current, task
        result = call()
        self.note()
        self.current = caller
        return result

    @contextlib.contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.note(("stage", name))
        yield
        self.note(("stage", "between"))


@dataclass
class Done:
    """Stands in for a future."""

    recorder: Recorder
    task: Task
    value: Any

    def done(self) -> bool:
        return False  # so that the caller goes on submitting, as it would while the task ran

    def result(self) -> Any:
        self.recorder.note(("wait", self.task))
        return self.value


@dataclass(eq=False)
class Pool:
    """Stands in for a pool of threads."""

    recorder: Recorder
    size: int

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Done:
        task = Task(self, self.size)
        return Done(self.recorder, task, self.recorder.run(task, lambda: function(*arguments)))

    def shutdown(self, **_: Any) -> None:
        pass


class GilWatcher(threading.Thread):
    """Keeps letting go of the GIL. When it has to sleep to get it back, the other thread held it."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.times, self.sleeps, self.is_wanted = array("d"), array("q"), True

    def run(self) -> None:
        while self.is_wanted:
            hashlib.sha256(_PROBE)
            self.times.append(time.perf_counter())
            self.sleeps.append(resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw)

    def held_until(self) -> Callable[[float], float]:
        """The seconds for which the GIL was held before a given time."""
        times = np.array(self.times)
        gaps, has_slept = np.diff(times, prepend=times[0]), np.diff(self.sleeps, prepend=0) > 0
        held = np.where(has_slept, gaps - np.median(gaps), 0).clip(min=0).cumsum()
        return lambda moment: float(np.interp(moment, times, held))


class Machine:
    """So many cores and one GIL. A task is a generator that yields whenever it has to wait."""

    def __init__(self, cores: int, held_until: Callable[[float], float]) -> None:
        self.now = self.work = self.held = 0.0
        self.stage_seconds: defaultdict[str, float] = defaultdict(float)
        self.stage_work: defaultdict[str, float] = defaultdict(float)
        self._stage, self._stage_began = "between", 0.0
        self._held_until, self._order = held_until, itertools.count()
        self._agenda: list[tuple[float, int, Iterator[None]]] = []
        self._running: dict[Task, Iterator[None]] = {}
        self._free: dict[object, int] = {"core": cores, "GIL": 1}  # also the threads of pools, and tasks' results
        self._queues: dict[object, deque[Task]] = {}

    def seconds_for(self, main: Task) -> float:
        self._start(main)
        while self._agenda:
            self.now, _, process = heapq.heappop(self._agenda)
            next(process, None)
        return self.now

    def _start(self, task: Task) -> None:
        self._free.setdefault(task.pool, task.size)
        self._free[task], self._running[task] = 0, self._process(task)
        self._wake(task, after=0)

    def _process(self, task: Task) -> Iterator[None]:
        yield from self._take(task.pool, task)
        for kind, what in task.steps:
            if kind == "submit":
                self._start(what)
            elif kind == "wait":
                yield from self._take(what, task)
                self._give(what)
            elif kind == "stage":
                self.stage_seconds[self._stage] += self.now - self._stage_began
                self._stage, self._stage_began = what, self.now
            else:
                yield from self._work(task, *what)
        self._give(task.pool)
        self._give(task)

    def _work(self, task: Task, start: float, end: float) -> Iterator[None]:
        held = self._held_until(end) - self._held_until(start)
        self.work, self.held = self.work + end - start, self.held + held
        yield from self._take("core", task)
        self.stage_work[self._stage] += end - start
        if held:
            yield from self._take("GIL", task)
            yield self._wake(task, after=held)
            self._give("GIL")
        yield self._wake(task, after=end - start - held)
        self._give("core")

    def _take(self, thing: object, task: Task) -> Iterator[None]:
        if self._free[thing]:
            self._free[thing] -= 1
        else:
            yield self._queues.setdefault(thing, deque()).append(task)

    def _give(self, thing: object) -> None:
        if self._queues.get(thing):
            self._wake(self._queues[thing].popleft(), after=0)
        else:
            self._free[thing] += 1

    def _wake(self, task: Task, after: float) -> None:
        heapq.heappush(self._agenda, (self.now + after, next(self._order), self._running[task]))


def train(corpus: Path, workers: int, window: int) -> float:
    """Seconds for the job, with enough memory allowed for every thread."""
    started = time.perf_counter()
    Glove(corpus_file=corpus, workers=workers, window=window, backend="cpu", memory_limit="1TB")
    return time.perf_counter() - started


def timed(corpus: Path, workers: int, window: int) -> float:
    common.warm_up()
    return train(corpus, workers, window)


def simulated(corpus: Path, cores: int, window: int = Settings.window) -> list[dict[str, Any]]:
    common.warm_up()
    sys.setswitchinterval(10)  # so that the watcher never interrupts
    watcher = GilWatcher()
    watcher.start()
    recorder = Recorder()
    pools = mock.patch.object(threads, "ThreadPoolExecutor", lambda size, **_: Pool(recorder, size))
    with pools, mock.patch.object(Glove, "_timed", recorder.stage):
        train(corpus, cores, window)
    recorder.note(("stage", "end"))
    watcher.is_wanted = False
    watcher.join()

    serial = sum(what[1] - what[0] for kind, what in recorder.main.steps if kind == "work")
    rows = []
    for has_gil in True, False:
        machine = Machine(cores, watcher.held_until() if has_gil else lambda _: 0.0)
        seconds = machine.seconds_for(recorder.main)
        row = {"cores": cores, "GIL": has_gil, "work": machine.work, "main thread": serial, "GIL held": machine.held}
        row |= {"simulated seconds": seconds, "simulated speed-up": machine.work / seconds}
        rows.append(row | {name: machine.stage_work[name] / spent for name, spent in machine.stage_seconds.items()})
    return rows


def main(arguments: list[str] | None = None) -> None:
    parser = common.parser(__doc__)
    scale.add_source(parser)
    parser.add_argument("--cores", type=int, nargs="+", default=[2, 8, 16, 64])
    parser.add_argument("--window", type=int, default=Settings.window, help="a wider one gives more cells")
    options = parser.parse_args(arguments)
    with scale.corpus_of(options) as corpus:
        rows = [row for cores in options.cores for row in common.isolated(simulated, corpus, cores, options.window)]
        if real := [cores for cores in options.cores if cores <= available_cores()]:
            seconds = {cores: common.isolated(timed, corpus, cores, options.window) for cores in [1, *real]}
            for cores, spent in seconds.items():
                rows.append({"cores": cores, "measured seconds": spent, "measured speed-up": seconds[1] / spent})
    common.report(rows)


if __name__ == "__main__":
    main()
