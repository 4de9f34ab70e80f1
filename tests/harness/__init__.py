"""Builds test programs, runs them natively and under Eaves, and reads the results.

    def test_adds(eaves):
        result = eaves.profile(build(PROGRAMS / "adds.c", "gcc -O2"))
        assert result.function("main")["self_flop"] == 1000
"""

from .cold import COLD_ROW, NO_BUDGET, false_claims
from .compiler import build
from .expectations import check_expectations
from .machine import require_cpu
from .paths import CACHE, EAVES, PROGRAMS, ROOT
from .process import Outcome, Process, refusal, run, wait_until
from .result import Result
from .spec import Spec, all_specs, program
from .tool import MODES, Eaves

__all__ = [
    "CACHE", "EAVES", "MODES", "PROGRAMS", "ROOT", "Eaves", "Outcome", "Process", "Result", "Spec",
    "all_specs", "build", "check_expectations", "program", "refusal", "require_cpu", "run",
    "wait_until", "COLD_ROW", "NO_BUDGET", "false_claims",
]
