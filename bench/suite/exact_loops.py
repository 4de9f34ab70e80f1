"""What `--access=exact --loop FUNCTION` costs on that function, by the program's own clock."""

from statistics import geometric_mean

from .modes import NATIVE, eaves, measure
from .options import Options
from .table import Table

GOAL = 10


def main(options: Options) -> bool:
    table = Table(f"CPU seconds of one function at length {options.length:g}.",
                  "workload, function", "native", "exact", "ratio", "extra MB", first_width=40)
    ratios = []
    for workload in options.workloads:
        if workload.group != "numerical" or not workload.clocks:
            continue
        repeats = workload.repeats_for(options.length)
        native = measure(workload, NATIVE, repeats)
        for function, seconds in workload.clocks(native.stdout).items():
            mode = eaves("exact", "run", "--access=exact", "--loop", function)
            traced = measure(workload, mode, repeats)
            traced_seconds = workload.clocks(traced.stdout)[function]
            ratios.append(traced_seconds / seconds)
            table.row(f"{workload.name}, {function}", f"{seconds:.3f}", f"{traced_seconds:.3f}",
                      f"{ratios[-1]:.0f}x", f"{traced.peak_mb - native.peak_mb:+.0f}")
    if ratios:
        table.row("geometric mean", "", "", f"{geometric_mean(ratios):.0f}x", "")
    return all(ratio <= GOAL for ratio in ratios)
