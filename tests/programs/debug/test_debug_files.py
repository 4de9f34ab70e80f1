"""Stripped programs, and debug information in files of its own."""

import re
import shutil

import pytest

from harness import build, check_expectations, program

LINES = program("debug/lines")


def split(eaves, flags):
    """Makes `app`, stripped, and `app.debug` in the test's folder."""
    built = build(LINES.source, flags)
    eaves.native("objcopy", "--only-keep-debug", built, "app.debug").ok()
    eaves.native("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", built, "app").ok()
    return eaves.folder / "app.debug"


def build_id_path(eaves):
    digits = re.search(r"Build ID: (\w+)", eaves.native("readelf", "-n", "app").stdout)[1]
    return f"store/.build-id/{digits[:2]}/{digits[2:]}.debug"


def profile_with_debug_file_at(eaves, debug_file, place):
    target = eaves.folder / place
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(debug_file, target)
    return eaves.profile("./app", env={"EAVES_DEBUG_PATH": eaves.folder / "store"})


@pytest.mark.parametrize("place", ["app.debug", ".debug/app.debug"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_debuglink(eaves, place, build_id):
    debug_file = split(eaves, f"gcc -O2 -Wl,--build-id={build_id}")
    check_expectations(LINES, profile_with_debug_file_at(eaves, debug_file, place))


def test_build_id(eaves):
    debug_file = split(eaves, "gcc -O2 -Wl,--build-id=sha1")
    check_expectations(LINES, profile_with_debug_file_at(eaves, debug_file, build_id_path(eaves)))


@pytest.mark.parametrize("build_id, found_by", [
    ("sha1", "debuglink"), ("none", "debuglink"), ("sha1", "build-id"),
])
def test_a_debug_file_from_another_build_is_refused(eaves, build_id, found_by):
    other = split(eaves, f"gcc -O2 -Wl,--build-id={build_id} -Douter=impostor")
    other = other.rename(eaves.folder / "other.debug")
    split(eaves, f"gcc -O2 -Wl,--build-id={build_id}").unlink()

    place = "app.debug" if found_by == "debuglink" else build_id_path(eaves)
    result = profile_with_debug_file_at(eaves, other, place)

    assert result.summary["flop"] == 1100
    assert not result.functions("impostor")
    assert "another build" in " ".join(result.report("--view", "summary").split())


@pytest.mark.parametrize("linking", ["-pie", "-no-pie", "-static"])
def test_a_stripped_program_has_its_loops_named_by_module_and_offset(eaves, linking):
    built = build(LINES.source, f"gcc -O2 {linking}")
    eaves.native("strip", "-o", "app", built).ok()
    listing = eaves.native("objdump", "--disassemble=outer", built).ok().stdout
    headers = re.findall(r"^ *(\w+):.*addsd", listing, re.MULTILINE)

    result = eaves.profile("./app")

    loops = {row["name"]: (row["calls"], row["iterations"]) for row in result.view("bottom-up")
             if row["kind"] == "loop" and row["self_flop"]}
    assert loops == {f"loop at app+0x{headers[0]}": (1, 100),
                     f"loop at app+0x{headers[1]}": (1, 1000)}


def two_builds(eaves):
    shutil.copy(build(LINES.source, "gcc -O2"), eaves.folder / "app")
    shutil.copy(build(LINES.source, "gcc -O2 -Douter=impostor"), eaves.folder / "next")


def test_a_program_that_is_rebuilt_during_the_run_keeps_its_names(eaves):
    two_builds(eaves)
    result = eaves.record("sh", "-c", "./app && mv next app && ./app && rm app")
    assert result.function("outer")["total_flop"] == 1100
    assert result.function("impostor")["total_flop"] == 1100
    assert not result.summary["notes"]


def test_a_program_that_is_overwritten_in_place_does_not_get_the_new_names(eaves):
    two_builds(eaves)
    result = eaves.record("sh", "-c", "./app && cat next > app")
    own = [row for row in result.functions() if row["name"].startswith("[app+")]
    assert sum(row["self_flop"] for row in own) == 1100
    assert not result.functions("impostor")
