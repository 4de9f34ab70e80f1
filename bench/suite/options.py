"""What the command line chose."""

from dataclasses import dataclass

from .modes import Mode
from .workloads import Workload


@dataclass(frozen=True)
class Options:
    workloads: list[Workload]
    modes: list[Mode]
    repeats: int
    length: float
    shorten: float
    loops: list[str]  # of the slow ones; all if empty

    @property
    def our_modes(self) -> list[Mode]:
        return [mode for mode in self.modes if mode.ours]
