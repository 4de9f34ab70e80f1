"""Each export, read by its own reader where there is one, gives the figures of exported.c."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness import Eaves, build, refusal

HERE = Path(__file__).parent
SCHEMA = HERE.parents[1] / "web/node_modules/speedscope/dist/release/file-format-schema.json"

REGION = '[region a;b "c"]'
TOTALS = {"small": 1000, "even": 11 * 10 + 10, "odd": 10 * 10 + 10, REGION: 50_000_000}
FLOP = TOTALS["small"] + TOTALS["even"] + TOTALS[REGION]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return Eaves(tmp_path_factory.mktemp("export")).profile(build(HERE / "exported.c"))


def export(eaves, result, to, *options):
    eaves("export", result.path, "--to", to, *options, "-o", "out").ok()
    return eaves.folder / "out"


def require(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def check_stacks(stacks, region=REGION):
    """`stacks` has pairs of function names and FLOPs."""
    totals = Counter()
    for names, flop in stacks:
        assert names[-1] == "leaf"
        totals.update(dict.fromkeys(names, flop))
    assert totals["leaf"] == totals["main"] == FLOP
    assert {name: totals[region if name == REGION else name] for name in TOTALS} == TOTALS


def test_callgrind(eaves, result):
    require("callgrind_annotate")
    file = export(eaves, result, "callgrind")

    def annotate(event, *options):
        outcome = eaves.native("callgrind_annotate", f"--show={event}", f"--sort={event}",
                               "--threshold=100", "--show-percs=no", *options, file).ok()
        assert not outcome.stderr
        return outcome.stdout

    def functions(*arguments):
        rows = re.findall(r"^ *([\d,]+)  .*?:(.*) \[(?:/|\[).*\]$", annotate(*arguments), re.M)
        return [(name, int(count.replace(",", ""))) for count, name in rows]

    inclusive = dict(functions("flop", "--inclusive=yes", "--auto=no"))
    assert {name: inclusive[name] for name in TOTALS} == TOTALS
    assert functions("flop", "--auto=no")[0] == ("leaf", FLOP)
    assert sum(count for _, count in functions("bytes", "--auto=no")) == result.summary["bytes"]
    assert dict(functions("time_ns", "--auto=no"))["leaf"] == pytest.approx(
        result.function("leaf")["self_time"] * 1e9)
    assert re.search(rf"^ *{FLOP:,} .*addsd", annotate("flop", "--auto=yes"), re.M)


def test_pprof(eaves, result):
    require("go")
    file = export(eaves, result, "pprof")

    def top(metric, unit):
        outcome = eaves.native("go", "tool", "pprof", "-top", "-nodefraction=0", "-nodecount=9999",
                               f"-sample_index={metric}", f"-unit={unit}", file).ok()
        assert not outcome.stderr
        rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*)$", outcome.stdout, re.M)
        return {name: (int(flat), int(total)) for flat, total, name in rows}

    flop = top("flop", "count")
    assert flop["leaf"] == (FLOP, FLOP)
    assert {name: flop[name][1] for name in TOTALS} == TOTALS
    assert top("bytes", "B")["main"][1] == result.function("main")["total_bytes"]
    assert top("time", "ns")["leaf"][0] == pytest.approx(result.function("leaf")["self_time"] * 1e9)


def folded(eaves, result, *options):
    lines = eaves("export", result.path, "--to", "folded", *options).ok().stdout.splitlines()
    return [(stack.split(";"), int(count)) for stack, count in (x.rsplit(" ", 1) for x in lines)]


def test_folded(eaves, result):
    check_stacks(folded(eaves, result, "--metric", "flop"), REGION.replace(";", ","))
    assert sum(count for _, count in folded(eaves, result, "--metric", "bytes")) == \
        result.summary["bytes"]
    assert sum(count for _, count in folded(eaves, result)) == pytest.approx(
        (result.summary["time"] + result.summary["overhead_time"]) * 1e9)


def test_loops_can_be_frames(eaves, result):
    stacks = folded(eaves, result, "--metric", "flop", "--loops")
    assert sum(count for _, count in stacks) == FLOP
    assert all(names[-1].startswith("loop at exported.c:") for names, _ in stacks)


def test_speedscope(eaves, result):
    file = json.loads(export(eaves, result, "speedscope", "--metric", "flop").read_text())
    assert [each["name"] for each in file["profiles"]] == ["flop", "time", "bytes", "instructions"]
    flop = file["profiles"][0]
    assert flop["endValue"] == FLOP
    names = [frame["name"] for frame in file["shared"]["frames"]]
    check_stacks(([names[i] for i in stack], weight)
                 for stack, weight in zip(flop["samples"], flop["weights"], strict=True))


def test_speedscope_schema(eaves, result):
    jsonschema = pytest.importorskip("jsonschema")
    if not SCHEMA.exists():
        pytest.skip("speedscope is not installed; run `npm ci` in web/")
    jsonschema.validate(json.loads(export(eaves, result, "speedscope").read_text()),
                        json.loads(SCHEMA.read_text()))


def test_hatchet(eaves, result):
    def stacks(node, above):
        names, metrics = [*above, node["frame"]["name"]], node["metrics"]
        for key in ("time", "flop", "bytes", "instructions"):
            below = sum(child["metrics"][f"{key} (inc)"] for child in node["children"])
            assert metrics[f"{key} (inc)"] == pytest.approx(metrics[key] + below, rel=1e-12)
        if metrics["flop"]:
            yield names, metrics["flop"]
        for child in node["children"]:
            yield from stacks(child, names)

    roots = json.loads(export(eaves, result, "hatchet").read_text())
    check_stacks(stack for root in roots for stack in stacks(root, []))


@pytest.mark.parametrize("options, words", [
    ([], "add --to"),
    (["--to", "ppro"], "pprof"),
    (["--to", "folded", "-o", "missing/out"], "cannot write"),
    (["--to", "hatchet", "-o", "/dev/full"], "No space"),
    (["--to", "pprof", "-o", "/dev/full"], "No space"),
])
def test_failures(eaves, result, options, words):
    assert words in refusal(eaves("export", result.path, *options))
