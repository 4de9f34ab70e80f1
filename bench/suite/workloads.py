"""The programs that are measured, and how to build and start them."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .system import BENCH, BUILD, ROOT, Command, has, output_of

PYTHON = "/usr/bin/python3"  # Debian's, which has numpy
KERNELS = ROOT / "tests" / "languages"


def printed_clocks(stdout: str) -> dict[str, float]:
    return {name: float(time) for name, time in re.findall(r"^clock (\S+) (\S+)$", stdout, re.M)}


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    # Builds what is needed, and gives the command for a number of repeats.
    command: Callable[[int], Command]
    repeats: int = 0  # for a length of 1, which is 2 to 3 s; 0 where the length is fixed
    needs: str = "avx2"  # a flag in /proc/cpuinfo
    threads: int = 1
    # The seconds that functions took with their callees, by the program's own output.
    clocks: Callable[[str], dict[str, float]] | None = printed_clocks
    # No constant of Eaves was fitted to it, so it may grade them.
    held_out: bool = False
    program: str = "sh"  # that must be on the PATH

    @property
    def runs_here(self) -> bool:
        return has(self.needs) and shutil.which(self.program) is not None

    def repeats_for(self, length: float) -> int:
        return max(1, round(self.repeats * length))


def compile_program(source: str, *flags: str) -> Path:
    """The default target is AVX2, as Valgrind cannot run AVX-512."""
    path = BENCH / "programs" / source
    program = BUILD / re.sub(r"\W+", "-", path.stem + "".join(flags))
    inputs = (path, path.with_name("workload.h"), Path(__file__))
    if not program.exists() or any(p.stat().st_mtime > program.stat().st_mtime for p in inputs):
        BUILD.mkdir(parents=True, exist_ok=True)
        output_of(["g++" if path.suffix == ".cpp" else "gcc", "-O3", "-g", "-march=x86-64-v3",
                   "-Wall", "-Wextra", "-Werror", path, "-o", program, *flags, "-lm"])
    return program


def compiled(source: str, *flags: str) -> Callable[[int], Command]:
    return lambda repeats: [compile_program(source, *flags), str(repeats)]


def lammps(steps: int) -> Command:
    return ["lmp", "-in", BENCH / "inputs" / "lennard_jones.lmp", "-var", "steps", str(steps),
            "-log", "none"]


def lammps_clocks(stdout: str) -> dict[str, float]:
    """LAMMPS gives wall times, and for how much of them it had a CPU."""
    busy = float(re.findall(r"([\d.]+)% CPU use", stdout)[0]) / 100
    sections = dict(re.findall(r"^(\w+) +\| +\S+ +\| +(\S+) +\|", stdout, re.M))
    return {"LAMMPS_NS::PairLJCut::compute": busy * float(sections["Pair"]),
            "LAMMPS_NS::Neighbor::build": busy * float(sections["Neigh"])}


def gromacs(steps: int) -> Command:
    folder = BUILD / "water"
    if not (folder / "water.tpr").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        shutil.copy(BENCH / "inputs" / "water.top", folder)
        output_of(["gmx", "solvate", "-cs", "spc216.gro", "-box", "3.73", "-o", "water.gro",
                   "-p", "water.top"], cwd=folder)
        output_of(["gmx", "grompp", "-f", BENCH / "inputs" / "water.mdp", "-c", "water.gro",
                   "-p", "water.top", "-o", "water.tpr"], cwd=folder)
    return ["gmx", "mdrun", "-s", folder / "water.tpr", "-nsteps", str(steps), "-nt", "1",
            "-pin", "off", "-notunepme", "-noconfout"]


def interpreter(repeats: int) -> Command:
    return [PYTHON, BENCH / "programs" / "interpreter.py", str(repeats)]


def compilation(_: int) -> Command:
    return ["g++", "-O2", "-g", "-include", "regex", "-c", BENCH / "programs" / "sorting.cpp"]


def numba(calls: int) -> Command:
    return [Path(shutil.which("numba") or "").with_name("python"), KERNELS / "kernel.py",
            str(calls)]


def java(calls: int) -> Command:
    if not (BUILD / "Kernel.class").exists():
        output_of(["javac", "-d", BUILD, KERNELS / "Kernel.java"])
    return ["java", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "-cp", BUILD,
            "Kernel", str(calls)]


def numpy_tests(_: int) -> Command:
    return [PYTHON, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--noconftest", "--pyargs",
            "numpy.fft", "numpy.polynomial"]


WORKLOADS = [
    Workload("dgemm", "numerical", compiled("dgemm.c", "-lopenblas"), 250),
    Workload("triad", "numerical", compiled("triad.c"), 170),
    Workload("stencil", "numerical", compiled("stencil.c"), 10500),
    Workload("spmv", "numerical", compiled("spmv.c"), 3000),
    Workload("fftw", "numerical", compiled("fftw.c", "-lfftw3"), 2900),
    Workload("masked-avx2", "numerical", compiled("masked.c"), 3_600_000),
    Workload("masked-avx512", "numerical", compiled("masked.c", "-mavx512f"), 36_000_000,
             needs="avx512f", held_out=True),
    Workload("conditional", "numerical",
             compiled("conditional.c", "-march=x86-64-v4", "-mprefer-vector-width=512",
                      "-ffast-math"), 40_000_000, needs="avx512vl", held_out=True),
    Workload("cholesky", "numerical", compiled("cholesky.c"), 250_000, held_out=True),
    Workload("pairs", "numerical", compiled("pairs.c"), 1000),
    Workload("openmp", "numerical", compiled("openmp.c", "-fopenmp"), 5500, threads=2),
    Workload("lammps", "numerical", lammps, 650, clocks=lammps_clocks),
    Workload("gromacs", "numerical", gromacs, 600, clocks=None),
    Workload("qsort", "call-heavy", compiled("qsort.c"), 210),
    Workload("virtual", "call-heavy", compiled("virtual.cpp"), 400_000),
    Workload("map", "call-heavy", compiled("map.cpp"), 1100),
    Workload("recursion", "call-heavy", compiled("recursion.c"), 2200),
    Workload("sorting", "call-heavy", compiled("sorting.cpp"), 800, held_out=True),
    Workload("bytecode", "call-heavy", compiled("bytecode.c"), 100_000, held_out=True),
    Workload("monte-carlo", "call-heavy", compiled("monte_carlo.c"), 2000, held_out=True),
    Workload("cpython", "call-heavy", interpreter, 200),
    Workload("numpy", "languages", lambda n: [PYTHON, BENCH / "programs" / "arrays.py", str(n)],
             5000, clocks=None),
    Workload("numba", "languages", numba, 3_000_000, clocks=None, program="numba"),
    Workload("julia", "languages", lambda n: ["julia", KERNELS / "kernel.jl", str(n)], 3_500_000,
             clocks=None, program="julia"),
    Workload("java", "languages", java, 4_000_000, program="javac"),
    Workload("node", "languages",
             lambda n: ["node", "--perf-prof", "--no-turbo-inlining", KERNELS / "kernel.js",
                        str(n)],
             2_500_000, program="node"),
    Workload("true", "start-up", lambda _: ["/bin/true"]),
    Workload("import-numpy", "start-up", lambda _: [PYTHON, "-c", "import numpy"]),
    Workload("import-pandas", "start-up", lambda _: [PYTHON, "-c", "import pandas"]),
    Workload("compilation", "start-up", compilation),
    Workload("numpy-tests", "start-up", numpy_tests),
    Workload("processes", "start-up",
             lambda _: ["sh", "-c", "for i in $(seq 300); do /bin/true; done"]),
]
