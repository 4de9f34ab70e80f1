"""Source text is shown only if it is what the program was built from."""

import os

import pytest

TEXT = """volatile double total;
__attribute__((noinline)) void work(void) {
  for (int i = 0; i < 5000; i++) total = total + 1;
}
int main(void) { work(); }
"""
HOT = TEXT.splitlines()[2]
SHIFTED = "// A new first line\n" + TEXT


def write(eaves, name, text, seconds_after_build):
    path = eaves.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    when = (eaves.folder / "app").stat().st_mtime + seconds_after_build
    os.utime(path, (when, when))


def compile_app(eaves, command):
    (eaves.folder / "src").mkdir()
    (eaves.folder / "src/app.c").write_text(TEXT)
    eaves.native(*command.split(), "-O1", "src/app.c", "-o", "app").ok()


def hot_text(result, *options):
    (row,) = [row for row in result.view("lines", *options) if row["flop"]]
    assert row["line"] == 3
    return row["source"]


def notes(result, *options):
    return " ".join(result.view("summary", *options)[0]["notes"])


# Of these compilers, only clang with DWARF 5 leaves a checksum.
@pytest.mark.parametrize("compiler, text, seconds, is_shown", [
    ("gcc -g", TEXT, -5, True),
    ("gcc -g", SHIFTED, 5, False),
    ("clang -gdwarf-4", SHIFTED, 5, False),
    ("clang -gdwarf-5", SHIFTED, -5, False),
    ("clang -gdwarf-5 -gz", TEXT, 5, True),
    ("clang -gdwarf-5 -gdwarf64", TEXT, 5, True),
])
def test_a_file_that_was_written_again(eaves, compiler, text, seconds, is_shown):
    compile_app(eaves, compiler)
    write(eaves, "src/app.c", text, seconds)
    result = eaves.record("./app")
    assert hot_text(result) == (HOT if is_shown else None)
    assert ("changed since the build" in notes(result)) != is_shown
    # Naming its folder does not make it right.
    assert hot_text(result, "--source-path", ".") == (HOT if is_shown else None)


@pytest.mark.parametrize("compiler, has_checksum", [("gcc -g", False), ("clang -gdwarf-5", True)])
def test_source_from_another_machine(eaves, compiler, has_checksum):
    compile_app(eaves, f"{compiler} -ffile-prefix-map={eaves.folder}=/elsewhere/build")
    write(eaves, "clone/src/app.c", TEXT, 5)
    write(eaves, "later/src/app.c", SHIFTED, -5)

    result = eaves.record("./app")
    assert hot_text(result) is None
    assert "/elsewhere/build/src/app.c" in notes(result) and "--source-path" in notes(result)

    assert hot_text(result, "--source-path", ".") == HOT
    assert notes(result, "--source-path", ".") == ""
    assert hot_text(result, "--source-path", "later") is None
    assert hot_text(result, "--source-path", "later", "--source-path", "clone") == HOT
    assert ("may differ" in notes(result, "--source-path", "clone")) != has_checksum

    stored = eaves.record("./app", flags=["--source-path", "src"])
    assert (hot_text(stored), notes(stored)) == (HOT, "")


def test_a_report_reads_nothing_outside_the_given_folder(eaves):
    compile_app(eaves, f"clang -gdwarf-5 -ffile-prefix-map={eaves.folder}=../up")
    result = eaves.record("./app")
    write(eaves, "up/src/app.c", TEXT, 5)
    (eaves.folder / "given").mkdir()
    assert hot_text(result, "--source-path", "given") is None


def test_a_source_path_that_is_no_folder_is_refused_before_the_run(eaves):
    outcome = eaves("count", "--source-path", "nowhere", "--", "touch", "ran")
    assert outcome.status == 125 and "nowhere" in outcome.stderr
    assert not (eaves.folder / "ran").exists()
