"""Pairs the samples of several sources by capture time. It does no I/O, and times are milliseconds."""

import itertools
import math
import statistics
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")

# A source's samples are kept this long, since another's may come much later. The newest always stays.
KEPT_MS = 1000
MAX_KEPT = 2000
# The longest that a frame waits for a sample that is due.
MAX_WAIT_MS = 33
# A source that has missed this many turns is silent, and is not waited for.
SILENT_PERIODS = 3
PERIOD_SAMPLES = 8


@dataclass(frozen=True)
class Sample(Generic[T]):
    capture_ms: float
    # On this machine's clock.
    arrival_ms: float
    # Only a sample that a program gets is decoded or converted.
    read: Callable[[], T]


class History(Generic[T]):
    """One source's recent samples, oldest first."""

    def __init__(self) -> None:
        self.samples: deque[Sample[T]] = deque(maxlen=MAX_KEPT)
        # Why it gives nothing, in the robot's words.
        self.problem = ""

    def add(self, sample: Sample[T]) -> None:
        self.samples.append(sample)
        while self.samples[0].arrival_ms < sample.arrival_ms - KEPT_MS:
            self.samples.popleft()

    def nearest(self, capture_ms: float) -> Sample[T]:
        return min(reversed(self.samples), key=lambda sample: abs(sample.capture_ms - capture_ms))

    def expects_nearer(self, capture_ms: float) -> bool:
        """Whether its next sample was probably taken by about that time, and is still on its way."""
        recent = [sample.capture_ms for sample in itertools.islice(reversed(self.samples), PERIOD_SAMPLES)]
        if len(recent) < 2:
            return recent[0] < capture_ms - MAX_WAIT_MS / 2
        period_ms = statistics.median(newer - older for newer, older in itertools.pairwise(recent))
        behind_ms = capture_ms - recent[0]
        due_ms = period_ms - min(period_ms, MAX_WAIT_MS) / 4
        return due_ms <= behind_ms <= SILENT_PERIODS * max(period_ms, MAX_WAIT_MS)


class Pairing:
    """Chooses the time of each observation: that of the leading source's newest sample whose partners have come."""

    def __init__(self, histories: Sequence[History[object]]) -> None:
        self._lead, *self._others = histories
        self._given_ms = -math.inf
        self._awaited: Sample[object] | None = None

    @property
    def deadline_ms(self) -> float:
        """When `take` stops waiting for a partner."""
        return self._awaited.arrival_ms + MAX_WAIT_MS if self._awaited else math.inf

    def restart(self) -> None:
        """Forgets the sample that a caller who has left was waiting on."""
        self._awaited = None

    def take(self, now_ms: float) -> float | None:
        """The next observation's capture time, or None while there is none."""
        if not all(history.samples for history in (self._lead, *self._others)):
            return None
        if self._awaited is None and self._lead.samples[-1].capture_ms > self._given_ms:
            self._awaited = self._lead.samples[-1]
        if self._awaited is None:
            return None
        for sample in reversed(self._lead.samples):
            waited = now_ms >= sample.arrival_ms + MAX_WAIT_MS
            if waited or not any(other.expects_nearer(sample.capture_ms) for other in self._others):
                self._given_ms, self._awaited = sample.capture_ms, None
                return sample.capture_ms
            if sample is self._awaited:
                break
        return None
