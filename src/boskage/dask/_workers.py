"""Place a table's shards on workers, call them, and make again those of a worker that dies."""

import pickle
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask
from dask.delayed import Delayed
from distributed import Client, Future, as_completed

from ._shard import Setup, Shards

_POLL_SECONDS = 1  # between checks that a silent worker is alive
_MOST_LOSSES = 5  # in a row, with no progress between them
_IMBALANCE = 1.05  # a worker keeps the partitions that it read up to so much of an even load


class WorkerLostError(RuntimeError):
    """A worker died with its shards."""


class Answers(NamedTuple):
    """By partition, in order, so that sums of floats do not depend on the workers."""

    train: dict[int, Any]
    held_out: dict[int, Any]
    histograms: Any  # summed over the training shards


@dataclass(eq=False)
class _Holder:
    future: Future
    actor: Any
    address: str
    numbers: list[int]  # of its partitions


class Workers:
    """Must be used while its client is the current one, which is how Dask's actors find it.

    `partition` makes the task that bins a partition, and `sizes` has the rows of each.
    """

    def __init__(
        self,
        client: Client,
        setup: Setup,
        partition: Callable[[int], Delayed],
        sizes: dict[int, int],
    ) -> None:
        self.client, self.setup, self.partition, self.sizes = client, setup, partition, sizes
        self.holders: list[_Holder] = []
        self.futures: list[Future] = []  # all that must be cancelled in the end
        self.queued: list[tuple[Any, ...]] = []
        self.log: list[tuple[Any, ...]] = []  # the calls that bring a new shard up to date
        self.n_trips = self.n_bytes = 0

    def close(self) -> None:
        self.client.cancel(self.futures)

    def tell(self, *call: Any) -> None:
        """Have each shard change its scores by this method, along with the next `ask`."""
        self.queued.append(call)

    def ask(self, *call: Any) -> Answers:
        """One round trip to every worker. It must be made within `retrying`."""
        calls, self.queued = self.queued, []
        if call[0] == "evaluate":  # whose gradients replace those of the last round
            self.log = [entry for entry in self.log if entry[0] not in ("evaluate", "draw")]
        self.log += [*calls, call] if call[0] in ("evaluate", "draw") else calls
        replies = self._send(self.holders, [*calls, call])
        results = sorted(item for found, _ in replies for item in found.items())
        train, held_out = (
            {number: result for (trains, number), result in results if trains == wanted}
            for wanted in (True, False)
        )
        return Answers(train, held_out, sum(histograms for _, histograms in replies))

    def retrying[T](self, work: Callable[..., T], *arguments: Any) -> T:
        """Do work that may be started again if a worker dies."""
        for _ in range(_MOST_LOSSES):
            try:
                self._place_missing()
                return work(*arguments)
            except WorkerLostError:
                continue
        raise WorkerLostError(
            f"Workers died {_MOST_LOSSES} times in a row. If they run out of memory, add workers."
        )

    def _send(self, holders: list[_Holder], calls: list[tuple[Any, ...]]) -> list[Any]:
        """Waits for all that live, so that they stay in step."""
        message = pickle.dumps(calls, pickle.HIGHEST_PROTOCOL)
        pending = [_begin(holder, message) for holder in holders]
        replies = list(map(self._wait, holders, pending, strict=True))
        self.n_trips += 1
        self.n_bytes += sum(len(message) + len(reply or b"") for reply in replies)
        if lost := [holder for holder, reply in zip(holders, replies, strict=True) if not reply]:
            self.holders = [holder for holder in self.holders if holder not in lost]
            self.client.cancel([holder.future for holder in lost])
            raise WorkerLostError
        results = [pickle.loads(reply) for reply in replies if reply]
        for result in results:
            if isinstance(result, Exception):
                raise result
        return results

    def _wait(self, holder: _Holder, pending: Any) -> bytes | None:
        while pending is not None:
            try:
                return pending.result(_POLL_SECONDS)
            except TimeoutError:
                if holder.address not in self.client.nthreads():
                    break
            except OSError:
                break
        return None

    def _place_missing(self) -> None:
        if sum(len(holder.numbers) for holder in self.holders) == len(self.sizes):
            return
        missing = sorted(set(self.sizes).difference(*(holder.numbers for holder in self.holders)))
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            futures = self.client.compute(list(map(self.partition, missing)))
        self.futures += futures
        for future in as_completed(futures, loop=self.client.loop):
            if future.status == "error":
                future.result()
        binned = dict(zip(missing, futures, strict=True))
        placed = [
            (self._submit(address, numbers, binned), numbers)
            for address, numbers in self._assign(binned).items()
        ]
        holders = []
        for future, numbers in placed:
            actor = future.result()
            address = next(iter(self.client.who_has([future])[future.key]), "")
            holders.append(_Holder(future, actor, address, numbers))
        for future in futures:  # the actors have their own copies
            future.release()
        self.holders += holders
        if self.log:
            self._send(holders, self.log)

    def _submit(self, address: str, numbers: list[int], binned: dict[int, Future]) -> Future:
        future: Future = self.client.submit(
            Shards,
            self.setup,
            numbers,
            *(binned[number] for number in numbers),
            actor=True,
            pure=False,
            workers=[address],
            allow_other_workers=True,
        )
        self.futures.append(future)
        return future

    def _assign(self, binned: dict[int, Future]) -> dict[str, list[int]]:
        """Leave partitions where they were binned, unless the others would wait for that worker."""
        while not (threads := self.client.nthreads()):
            self.client.wait_for_workers(1)
        homes = self.client.who_has(list(binned.values()))
        loads: Counter[str] = Counter()
        for holder in self.holders:
            loads[holder.address] += sum(self.sizes[number] for number in holder.numbers)
        most = _IMBALANCE * sum(self.sizes.values()) / sum(threads.values())
        assigned: dict[str, list[int]] = {}
        for number in sorted(binned, key=self.sizes.__getitem__, reverse=True):
            size = self.sizes[number]
            busy = {address: (loads[address] + size) / n for address, n in threads.items()}
            near = [home for home in homes[binned[number].key] if busy.get(home, most) < most]
            address = min(near or busy, key=busy.__getitem__)
            loads[address] += size
            assigned.setdefault(address, []).append(number)
        return assigned


def _begin(holder: _Holder, message: bytes) -> Any:
    try:
        return holder.actor.call(message)
    except RuntimeError:  # Dask knows that its worker is gone
        return None
