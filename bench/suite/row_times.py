"""The time that Eaves reports for a function, against the program's own clock in a native run.

Only held-out workloads are graded. Eaves' share of probe time was fitted to the others.
"""

from statistics import median

from .modes import NATIVE, Run, side_by_side
from .options import Options
from .table import Table

TOLERANCE = {"numerical": 0.05, "call-heavy": 0.20}


def reported_seconds(run: Run, function: str) -> float:
    return sum(row["total_time"] or 0.0 for row in run.rows
               if row["kind"] == "function" and row["name"] == function)


def main(options: Options) -> bool:
    table = Table(f"CPU seconds of a function and its callees at length {options.length:g}, "
                  f"medians of {options.repeats}. The second clock ran under Eaves.",
                  "workload, function", "mode", "native clock", "Eaves' row", "error", "goal",
                  "second clock", first_width=40)
    met = True
    for workload in options.workloads:
        if workload.group not in TOLERANCE or not workload.clocks:
            continue
        goal = TOLERANCE[workload.group]
        runs = side_by_side(workload, options.our_modes, options.length, options.repeats, rows=True)
        clocks = {name: [workload.clocks(run.stdout) for run in runs[name]] for name in runs}
        for function in clocks[NATIVE.name][0]:
            own = {name: median(clock[function] for clock in clocks[name]) for name in runs}
            for mode in options.our_modes:
                reported = median(reported_seconds(run, function) for run in runs[mode.name])
                error = reported / own[NATIVE.name] - 1
                is_near = abs(error) <= goal
                met &= is_near or not workload.held_out
                verdict = "met" if is_near else f"over {goal:.0%}"
                table.row(f"{workload.name}, {function}", mode.name, f"{own[NATIVE.name]:.3f}",
                          f"{reported:.3f}", f"{error:+.1%}",
                          verdict if workload.held_out else "fitted",
                          f"{own[mode.name]:.3f}")
    return met
