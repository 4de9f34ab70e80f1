"""A damaged file that the kernel still runs gives exact counts, and never a crash."""

import random
import re

import pytest

from harness import program

SECTIONS = [".debug_info", ".debug_abbrev", ".debug_line", ".debug_str", ".debug_rnglists",
            ".debug_aranges", ".symtab", ".strtab", ".shstrtab", ".eh_frame", ".eh_frame_hdr"]


@pytest.fixture
def intact():
    with open(program("debug/lines").command()[0], "rb") as file:
        return bytearray(file.read())


def extent_of(eaves, section):
    table = eaves.native("readelf", "-SW", program("debug/lines").command()[0]).ok().stdout
    offset, size = re.search(rf" {re.escape(section)} +\w+ +\w+ (\w+) (\w+)", table).groups()
    return range(int(offset, 16), int(offset, 16) + int(size, 16))


def profile(eaves, content):
    path = eaves.folder / "damaged"
    path.write_bytes(content)
    path.chmod(0o755)
    result = eaves.profile(path)
    assert result.summary["flop"] == 1100
    loops = [row for row in result.view("bottom-up") if row["kind"] == "loop" and row["self_flop"]]
    assert sum(row["iterations"] for row in loops) == 1100
    return result


@pytest.mark.parametrize("section", SECTIONS)
@pytest.mark.parametrize("share", [0.05, 1])
def test_noise_in_a_section(eaves, intact, section, share):
    noise = random.Random(section)
    for offset in extent_of(eaves, section):
        if noise.random() < share:
            intact[offset] = noise.randrange(256)
    result = profile(eaves, intact)
    if (section, share) == (".debug_info", 1):
        assert result.function("outer")["self_flop"] == 1100
        assert result.summary["notes"]


@pytest.mark.parametrize("section", [".debug_info", ".symtab"])
def test_a_truncated_file(eaves, intact, section):
    result = profile(eaves, intact[:extent_of(eaves, section)[10]])
    assert result.summary["notes"]


@pytest.mark.parametrize("field", [slice(40, 48), slice(58, 60), slice(60, 62), slice(62, 64)],
                         ids=["e_shoff", "e_shentsize", "e_shnum", "e_shstrndx"])
def test_nonsense_about_sections_in_the_file_header(eaves, intact, field):
    intact[field] = b"\x7f" * (field.stop - field.start)
    profile(eaves, intact)
