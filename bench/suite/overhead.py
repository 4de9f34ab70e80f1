"""What each mode costs, as a ratio to the native run."""

import itertools
import sys
from dataclasses import dataclass, replace
from statistics import geometric_mean, median

from .modes import NATIVE, Mode, Run, measure, side_by_side
from .options import Options
from .system import Failure
from .table import Table
from .workloads import Workload


@dataclass(frozen=True)
class Cost:
    seconds: float
    wall: float  # this and the others are relative to the native runs
    best: float  # the fastest run over the fastest native one, which noise disturbs least
    cpu: float
    extra_mb: float
    result_mb: float

    @staticmethod
    def of(runs: list[Run], natives: list[Run]) -> "Cost":
        """Medians over pairs of neighbouring runs; a single run is paired with every native one."""
        pairs = list(zip(itertools.cycle(runs), natives))
        return Cost(median(run.wall for run in runs),
                    median(run.wall / native.wall for run, native in pairs),
                    min(run.wall for run in runs) / min(native.wall for native in natives),
                    median(run.cpu / native.cpu for run, native in pairs),
                    median(run.peak_mb - native.peak_mb for run, native in pairs),
                    median(run.result_kb for run in runs) / 1e3)

    def cells(self) -> list[str]:
        return [f"{self.seconds:.3f}", f"{self.wall:.2f}x", f"{self.best:.2f}x", f"{self.cpu:.2f}x",
                f"{self.extra_mb:+.0f}", f"{self.result_mb:.1f}"]


def extrapolated(workload: Workload, mode: Mode, options: Options) -> Run:
    """The line through a run of one repeat and a short one, which counts start-up only once."""
    whole = workload.repeats_for(options.length)
    few = min(whole, max(2, workload.repeats_for(options.length * options.shorten)))
    short = measure(workload, mode, few)
    if few == whole:
        return short
    least = measure(workload, mode, 1)
    # Otherwise the slope would be little more than the noise of start-up.
    while few < whole and short.wall < 2.5 * least.wall:
        few = min(whole, 4 * few)
        short = measure(workload, mode, few)
    stretch = (whole - 1) / (few - 1)
    return replace(short, wall=least.wall + stretch * max(short.wall - least.wall, 0),
                   cpu=least.cpu + stretch * max(short.cpu - least.cpu, 0))


def costs_of(workload: Workload, options: Options) -> tuple[list[Run], dict[str, Cost]]:
    quick = [mode for mode in options.modes if not mode.slow]
    runs = side_by_side(workload, quick, options.length, options.repeats)
    for mode in options.modes:
        try:
            if mode.slow:
                runs[mode.name] = [extrapolated(workload, mode, options)]
        except Failure as failure:
            if mode.ours:
                raise
            print(f"{mode.name} cannot run {workload.name}: {failure}", file=sys.stderr)
    natives = runs.pop(NATIVE.name)
    return natives, {name: Cost.of(mode_runs, natives) for name, mode_runs in runs.items()}


def print_means(table: Table, group: str, modes: list[Mode], rows: list[dict[str, Cost]]) -> None:
    cells = [""] * 4
    for mode in modes:
        costs = [row[mode.name] for row in rows if mode.name in row]
        means = [f"{geometric_mean(ratios):.2f}x"
                 for ratios in zip(*((cost.wall, cost.best, cost.cpu) for cost in costs))]
        cells += ["", *means, "", ""] if costs else [""] * 6
    table.row(f"**{group} mean**", *cells)


def print_leads(modes: list[Mode], rows: dict[str, dict[str, Cost]]) -> None:
    for ours, other in itertools.product(modes, modes):
        leads = {name: row[other.name].wall / row[ours.name].wall for name, row in rows.items()
                 if ours.ours and not other.ours and {ours.name, other.name} <= row.keys()}
        if leads:
            least = min(leads, key=leads.__getitem__)
            print(f"\nStart-up aside, `{ours.name}` is {geometric_mean(leads.values()):.1f} times "
                  f"as fast as {other.name} in the mean, and at least {leads[least]:.1f} ({least})")


def main(options: Options) -> bool:
    caption = (f"Whole processes at length {options.length:g}, medians of {options.repeats}; means "
               "are geometric. `best` compares the fastest runs.\n"
               "MB is the peak of the largest process.")
    if options.shorten < 1 and any(mode.slow for mode in options.modes):
        caption += (f"\nSlow modes are extrapolated from one run of {options.shorten:.0%} of "
                    "that length, or more, and one of a single repeat.")
    columns = [header for mode in options.modes
               for header in (f"{mode.name} s", "wall", "best", "CPU", "extra MB", "result MB")]
    table = Table(caption, "workload", "native s", "range", "CPU s", "MB", *columns)

    succeeded = True
    long_rows: dict[str, dict[str, Cost]] = {}
    for group, workloads in itertools.groupby(options.workloads, lambda w: w.group):
        rows = []
        for workload in workloads:
            try:
                natives, costs = costs_of(workload, options)
            except Failure as failure:
                table.row(workload.name, "FAILED")
                print(failure, file=sys.stderr)
                succeeded = False
                continue
            walls = [run.wall for run in natives]
            cells = [f"{median(walls):.3f}", f"{max(walls) / min(walls) - 1:.0%}",
                     f"{median(run.cpu for run in natives):.3f}",
                     f"{median(run.peak_mb for run in natives):.0f}"]
            for mode in options.modes:
                cells += costs[mode.name].cells() if mode.name in costs else ["fails"] + [""] * 5
            table.row(workload.name, *cells)
            if workload.repeats:
                rows.append(costs)
                long_rows[workload.name] = costs
        if len(rows) > 1:
            print_means(table, group, options.modes, rows)
    print_leads(options.modes, long_rows)
    return succeeded
