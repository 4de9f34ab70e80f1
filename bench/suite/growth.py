"""Whether costs grow with the length of a run, or for each thread with the number of threads."""

from statistics import median

from .modes import NATIVE, measure, side_by_side
from .options import Options
from .table import Table
from .workloads import Workload, compile_program


def with_length(options: Options) -> bool:
    table = Table(f"Peak memory and result size at lengths {options.length:g} and "
                  f"{10 * options.length:g}.",
                  "workload", "mode", "MB", "MB, long", "ratio", "result kB", "kB, long", "ratio")
    for workload in options.workloads:
        for mode in options.our_modes if workload.repeats else []:
            repeats = workload.repeats_for(options.length)
            short, long = (measure(workload, mode, n) for n in (repeats, 10 * repeats))
            table.row(workload.name, mode.name, f"{short.peak_mb:.1f}", f"{long.peak_mb:.1f}",
                      f"{long.peak_mb / short.peak_mb:.2f}x", f"{short.result_kb:.0f}",
                      f"{long.result_kb:.0f}", f"{long.result_kb / short.result_kb:.2f}x")
    return True


def threaded(count: int) -> Workload:
    program = compile_program("threads.c", "-pthread")
    return Workload("threads", "", lambda repeats: [program, str(repeats), str(count)], 1500)


def with_threads(options: Options) -> bool:
    table = Table(f"Costs beyond the native run's, divided by the threads, which each do the same "
                  f"work. Medians of {options.repeats}.",
                  "threads", "mode", "CPU", "ms a thread", "MB a thread", "result kB a thread")
    for count in (2, 64):
        runs = side_by_side(threaded(count), options.our_modes, options.length, options.repeats)
        for mode in options.our_modes:
            pairs = list(zip(runs[mode.name], runs[NATIVE.name]))
            table.row(str(count), mode.name, f"{median(a.cpu / b.cpu for a, b in pairs):.2f}x",
                      f"{median(a.cpu - b.cpu for a, b in pairs) * 1e3 / count:.1f}",
                      f"{median(a.peak_mb - b.peak_mb for a, b in pairs) / count:.2f}",
                      f"{median(a.result_kb for a, _ in pairs) / count:.1f}")
    return True
