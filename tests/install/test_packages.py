"""`cmake --install`, the .deb and the tarball, used without root and under awkward paths."""

import functools
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from installations import AWKWARD, User, install, needed_libraries, package

from harness import ROOT, run
from harness.paths import BUILD

KINDS = ("cmake", "deb", "tarball")
GLIBC = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread)\.so")
SOURCE = """\
int main(void) {
  volatile double sum = 0;
  for (int i = 0; i < 20000000; ++i) sum += 0.5;  // déjà vu
}
"""


@pytest.fixture(scope="module")
def public():
    """Makes folders that another user can enter, as pytest's own are not."""
    mask = os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="eaves-install-") as root:
        os.chmod(root, 0o755)

        def make():
            folder = Path(tempfile.mkdtemp(dir=root))
            folder.chmod(0o755)
            return folder
        yield make
    os.umask(mask)


@pytest.fixture(scope="module")
def packages(public):
    return public()


@pytest.fixture(scope="module")
def prefix_of(public, packages):
    return functools.cache(lambda kind: install(kind, packages, public()))


@pytest.fixture
def user_of(eaves, public, prefix_of):
    eaves("roofs").ok()
    return lambda kind: User(public() / AWKWARD, prefix_of(kind))


@pytest.mark.parametrize("kind", KINDS)
def test_a_program_is_analysed(user_of, kind):
    user = user_of(kind)
    (user.folder / "ma série.c").write_text(SOURCE)
    user.native("gcc", "-O1", "-g", "ma série.c", "-o", "ma série").ok()

    told = user("run", "--", "./ma série").ok().stderr
    result = user.result("ma série.eaves")
    assert result.summary["complete"]
    (loop,) = result.loops("main")
    assert (loop["name"], loop["self_flop"]) == ("loop at ma série.c:3", 20_000_000)
    assert [row["source"].strip() for row in result.view("lines") if row["flop"]] == [
        SOURCE.splitlines()[2].strip()]
    assert not list((user.folder / "tmp").iterdir())

    # The last line is a command to paste.
    assert told.split("\n")[-2].lstrip().startswith("eaves ")
    user.native("sh", "-ec", 'home=$1; eaves() { "$home" "$@"; }\n' + told.split("\n")[-2], "sh",
                user.binary).ok()


@pytest.mark.parametrize("kind", KINDS)
def test_every_part_is_there(prefix_of, kind):
    prefix = prefix_of(kind)
    zsh = "vendor-completions" if kind == "deb" else "site-functions"
    expected = [f"libexec/eaves/{path.name}" for path in (BUILD / "bin").glob("*eaves[-_]*")
                if "test" not in path.name]
    expected += ["share/man/man1/eaves.1" + (".gz" if kind == "deb" else ""),
                 "share/bash-completion/completions/eaves", f"share/zsh/{zsh}/_eaves",
                 "share/doc/eaves/LICENSE", "share/doc/eaves/examples/poisson.c"]
    expected += [path.relative_to(ROOT) for path in ROOT.glob("include/*")]
    assert [name for name in expected if not (prefix / name).is_file()] == []

    manual = prefix / "share/doc/eaves"
    for page in manual.rglob("*.md"):
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            if (ROOT / page.parent.relative_to(manual) / link).exists():
                assert (page.parent / link).exists(), f"{page.name} links to {link}"


def test_the_tarball_takes_only_the_c_library_from_the_machine(prefix_of, eaves):
    prefix = prefix_of("tarball")
    bundled = {path.name for path in (prefix / "libexec/eaves/lib").iterdir()}
    assert not any(map(GLIBC.match, bundled))
    for program in ("bin/eaves", "libexec/eaves/eaves-engine"):
        listing = eaves.native(prefix / program, env={"LD_TRACE_LOADED_OBJECTS": 1}).ok().stdout
        found = dict(re.findall(r"(\S+) => (.*) \(", listing))
        assert any(name.startswith("libZydis") for name in found)
        for name, path in found.items():
            assert GLIBC.match(name) or path.startswith(str(prefix)), path
    for helper in (prefix / "libexec/eaves").glob("*.so"):
        assert all(map(GLIBC.match, needed_libraries(helper)))
        assert "PATH)" not in run(["readelf", "--dynamic", helper]).ok().stdout


def test_the_program_and_the_tarball_each_get_their_own_libraries(user_of):
    user = user_of("tarball")
    (user.folder / "z.c").write_text('const char* zlibVersion(void) { return "my own"; }')
    (user.folder / "app.c").write_text("""int puts(const char*); const char* zlibVersion(void);
                                          int main(void) { puts(zlibVersion()); }""")
    user.native("gcc", "-shared", "-fPIC", "z.c", "-o", "libz.so.1").ok()
    user.native("gcc", "app.c", "-l:libz.so.1", "-L.", "-o", "app").ok()
    shutil.copy(user.folder / "libz.so.1", user.folder / "libZydis.so.4.0")

    assert user("count", "./app", env={"LD_LIBRARY_PATH": "."}).ok().stdout == "my own\n"
    assert user("count", "env").ok().stdout == user.native("env").ok().stdout
    loaded = user("count", "env", "LD_DEBUG=libs", "./app").ok().stderr
    assert "libz.so.1" in loaded and "libexec/eaves" not in loaded


@pytest.mark.parametrize("path", ["bin/eaves", "bin/eaves-engine"])
def test_no_library_is_sought_in_the_working_directory(path):
    (entries,) = re.findall(r"PATH\).*\[(.*)\]", run(["readelf", "-d", BUILD / path]).ok().stdout)
    assert all(entry.startswith(("/", "$ORIGIN/")) for entry in entries.split(":"))


def test_a_link_to_eaves_finds_its_parts(user_of):
    user = user_of("tarball")
    (user.folder / "link").symlink_to(user.binary)
    assert user.native("./link", "count", "echo", "hello").ok().stdout == "hello\n"


@functools.cache
def owners_of(*libraries):
    listing = run(["dpkg-query", "--search", *(f"*-gnu/{name}" for name in libraries)]).ok().stdout
    return {line.partition(":")[0] for line in listing.splitlines()}


def test_the_deb_depends_on_the_package_of_every_library(prefix_of, packages):
    prefix = prefix_of("deb")
    needed = needed_libraries(prefix / "bin/eaves")
    needed += needed_libraries(prefix / "libexec/eaves/eaves-engine")
    field = run(["dpkg-deb", "--field", package(packages, "deb"), "Depends"]).ok().stdout
    assert {entry.split()[0] for entry in field.split(",")} == owners_of(*needed)
    assert not (prefix / "libexec/eaves/lib").exists()


@pytest.mark.parametrize("kind", ["deb", "tarball"])
def test_libiberty_has_its_notice_and_its_licence(prefix_of, kind):
    licences = prefix_of(kind) / "share/doc/eaves/licences"
    assert "safe-ctype.c" in (licences / "libiberty.notice").read_text()
    assert "GNU LESSER GENERAL" in (licences / "common-licenses/LGPL-2.1").read_text()


def test_every_library_of_the_tarball_has_its_notice(prefix_of):
    prefix = prefix_of("tarball")
    licences = prefix / "share/doc/eaves/licences"
    owners = owners_of(*(path.name for path in (prefix / "libexec/eaves/lib").iterdir()))
    for name in owners | {"libcli11-dev", "libxbyak-dev", "nlohmann-json3-dev"}:
        notice = Path(f"/usr/share/doc/{name}/copyright")
        assert (licences / name).read_bytes() == notice.read_bytes()
        assert f"\n{name}: " in (licences / "README").read_text()
    assert "GNU LESSER GENERAL" in (licences / "common-licenses/LGPL-2.1").read_text()
