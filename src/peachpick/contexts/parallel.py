"""Run many independent jobs: on every core, or on a Dask cluster, taking up where an interrupted run stopped.

A job is a module-level function `job(shared, item)`. It takes all its randomness from its arguments and changes
neither, so its result is the same wherever and whenever it runs.
"""

import pickle
import shutil
import signal
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from functools import partial
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any, Self, TypeVar

import joblib
from joblib.externals.loky.backend import resource_tracker as loky_resource_tracker

from peachpick.contexts.extras import import_extra
from peachpick.data.cache import cache_folder
from peachpick.data.progress import Progress
from peachpick.data.replacing import whole_file
from peachpick.errors import InputError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Calls = dict[int, Callable[[Any], Any]]  # by the item's place; each takes the shared value

_CONNECT_SECONDS = 10
_KEEP_SECONDS = 7 * 24 * 3600


class Runner:
    """`with Runner(scheduler) as runner: outcomes = runner.map(job, items, shared)`.

    Each outcome is saved as it arrives, and all are deleted when the block ends well. `processes=1` stays in
    this process, which suits work that is shorter than a process's start.
    """

    def __init__(self, scheduler: str | None = None, processes: int | None = None, resume: bool = True) -> None:
        if processes is not None and processes < 1:
            raise InputError(f"The number of processes must be at least 1, not {processes}.")
        self._scheduler, self._processes, self._resume = scheduler, processes or joblib.cpu_count(), resume
        self._folders: list[Path] = []
        self._closing = ExitStack()
        self._client: Any = None
        self.resumed = 0  # jobs whose outcome an earlier run had saved

    def __enter__(self) -> Self:
        if self._scheduler is not None:
            self._client = self._closing.enter_context(_connect(self._scheduler))
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._closing.close()
        if kind is None:
            for folder in self._folders:
                shutil.rmtree(folder, ignore_errors=True)

    def map(
        self,
        job: Callable[[Shared, Item], Outcome],
        items: Sequence[Item],
        shared: Shared,
        progress: Progress | None = None,
    ) -> list[Outcome]:
        """The outcome of each item, in the items' order."""
        folder = _folder_for(job, items, shared) if self._resume and len(items) > 1 else None
        outcomes = _saved(folder) if folder else {}
        self._folders += [folder] if folder else []
        self.resumed += len(outcomes)
        calls: Calls = {n: partial(_call, job, n, item) for n, item in enumerate(items) if n not in outcomes}
        with closing(self._on_cluster(calls, shared) if self._client else self._here(calls, shared)) as arriving:
            for place, outcome in arriving:
                outcomes[place] = outcome
                if folder:
                    _save(folder, place, outcome)
                if progress:
                    progress(len(outcomes), len(items))
        return [outcomes[place] for place in range(len(items))]

    def _here(self, calls: Calls, shared: Any) -> Generator[tuple[int, Any]]:
        processes = self._processes if len(calls) > 1 else 1
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*adjusting the input task iterator")  # said of every interruption
            with _deaf_children() if processes > 1 else nullcontext():
                arriving = joblib.Parallel(processes, return_as="generator_unordered")(
                    joblib.delayed(call)(shared) for call in calls.values()
                )
            yield from arriving

    def _on_cluster(self, calls: Calls, shared: Any) -> Generator[tuple[int, Any]]:
        # As a task's result, the shared value can be made again when its worker dies; scattered data would be lost.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            held = self._client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        futures = [self._client.submit(call, held, key=f"peachpick-{held.key}-{n}") for n, call in calls.items()]
        for future in import_extra("distributed", "dask").as_completed(futures, loop=self._client.loop):
            yield future.result()


@contextmanager
def _deaf_children() -> Iterator[None]:
    """A terminal sends Ctrl-C to every process. Those started in this block leave it to this one, which ends them."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    for tracker in resource_tracker, loky_resource_tracker:
        tracker.ensure_running()  # their start would unblock the signal
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _call(job: Callable[[Any, Any], Any], place: int, item: Any, shared: Any) -> tuple[int, Any]:
    return place, job(shared, item)


def _connect(address: str) -> Any:
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise InputError(f"The Dask scheduler at {address} has no workers. Start one: dask worker {address}") from error
    return client


def _folder_for(job: Callable[..., Any], items: Sequence[Any], shared: Any) -> Path:
    """Outcomes are pickles, so they stay in the user's own cache, never in an output folder that others may supply."""
    root = cache_folder("unfinished")
    with suppress(OSError):
        for old in root.iterdir():
            if time.time() - old.stat().st_mtime > _KEEP_SECONDS:
                shutil.rmtree(old)
    release = max(file.stat().st_mtime for file in Path(__file__).parents[1].rglob("*.py"))
    return root / joblib.hash((release, job, items, shared))


def _saved(folder: Path) -> dict[int, Any]:
    outcomes = {}
    for file in folder.glob("[0-9]*.pickle"):
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # a job whose file is cut short runs again
            outcomes[int(file.stem)] = pickle.loads(file.read_bytes())
    return outcomes


def _save(folder: Path, place: int, outcome: Any) -> None:
    with suppress(OSError, InputError):  # a full or read-only cache costs only the chance to resume
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with whole_file(folder / f"{place}.pickle") as scratch:
            scratch.write_bytes(pickle.dumps(outcome))
