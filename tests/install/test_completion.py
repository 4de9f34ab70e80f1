"""Completion, by pressing Tab in bash and zsh themselves."""

import re
import shlex

import pytest
from terminal import on_terminal

from harness import Eaves

# Ctrl-T prints the line between marks, and clears it.
BASH = r"""
show() { printf '\n<<%s>>\n' "$READLINE_LINE"; READLINE_LINE=; }
bind -x '"\C-t": show'
"""
ZSH = r"""
autoload -U compinit; compinit -u -D
show() { print -r -- $'\n'"<<$LBUFFER>>"; BUFFER=; }
zle -N show; bindkey -e; bindkey '^T' show
"""
SETUPS = {
    "bash": BASH + 'eval "$("$1" --generate bash)"',
    "zsh": ZSH + 'eval "$("$1" --generate zsh)"',
    "zsh-fpath": 'mkdir ~/f; "$1" --generate zsh >~/f/_eaves; fpath=(~/f $fpath)' + ZSH,
}


@pytest.fixture(scope="module", params=SETUPS)
def complete(request, tmp_path_factory):
    """Returns the words of a line after a Tab at its end."""
    home = tmp_path_factory.mktemp("shell")
    eaves = Eaves(home / "work")
    (eaves.folder / "mon été.eaves").mkdir(parents=True)
    (eaves.folder / "mon été.txt").touch()
    (eaves.folder / "input.dat").touch()
    (eaves.folder / "solver").touch(mode=0o755)
    (home / "setup").write_text(SETUPS[request.param] + "\necho ready >&2")
    shell = ["bash", "--norc", "--noprofile"] if request.param == "bash" else ["zsh", "-f"]
    with on_terminal(eaves, *shell, env={"HOME": home, "INPUTRC": "/dev/null"}) as terminal:
        terminal.type(f"source ../setup {shlex.quote(str(eaves.binary))}\n")
        terminal.read(until="ready")

        def words_after_tab(line):
            terminal.type(line + "\t\x14")
            shown = terminal.read(until=">>")
            assert not re.search(r"bash:|_arguments|_eaves", shown), shown
            return [word.rstrip("/") for word in shlex.split(shown.rpartition("<<")[2][:-2])]
        yield words_after_tab


@pytest.mark.parametrize("line, last", [
    ("eaves rep", "report"),
    ("eaves --ver", "--version"),
    ("eaves help comp", "compare"),
    ("eaves run --forc", "--force"),
    ("eaves report --view roofl", "roofline"),
    ("eaves report --view=roofl", "--view=roofline"),
    ("eaves report --view anal", "analytics"),
    ("eaves compare --view anal", "anal"),
    ("eaves report --of a.c:12 --format j", "json"),
    ("eaves compare --op A/", "A/B"),
    ("eaves report mon", "mon été.eaves"),
    ("eaves compare --map a=b x.eaves mon", "mon été.eaves"),
    ("eaves report -o inp", "input.dat"),
    ("eaves report --top inp", "inp"),
    ("eaves run -o mon", "mon été.eaves"),
    ("eaves run -- sha256s", "sha256sum"),
    ("eaves count --flop-rule advisor sha256s", "sha256sum"),
    ("eaves run -o x -- ./sol", "./solver"),
    ("eaves run -- ./solver inp", "input.dat"),
    ("eaves run ./solver inp", "input.dat"),
    ("eaves run -- ./solver --forc", "--forc"),
    ("eaves run ./solver --forc", "--forc"),
])
def test_a_word_is_completed(complete, line, last):
    assert complete(line) == [*line.split()[:-1], last]


def test_every_option_in_help_is_completed(complete, eaves):
    for command in re.findall(r"^  (\w+)  +[A-Z]", eaves("--help").ok().stdout, re.M):
        options = re.findall(r"^  (?:-\w, )?(--[-\w]+)", eaves(command, "--help").ok().stdout, re.M)
        assert options
        for option in options:
            if sum(other.startswith(option[:-1]) for other in options) == 1:
                assert complete(f"eaves {command} {option[:-1]}")[-1].rstrip("=") == option
