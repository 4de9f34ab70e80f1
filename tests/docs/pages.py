"""Finds the commands that a Markdown page shows.

These are its `sh` and `python` blocks, and whole `eaves` commands in its tables. A comment on the
line before a block leaves out all of it, or the lines that have one of the given words:

    <!-- not run: it needs a batch system -->
    <!-- not run `--refresh` `--threads`: measuring takes seconds -->
"""

import re
from dataclasses import dataclass, field

BLOCK = re.compile(r"^(?:<!-- not run(?P<words>(?: `[^`]+`)*): (?P<reason>[^\n]+) -->\n)?"
                   r"```(?P<language>\w*)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)
IN_TABLE = re.compile(r"`((?:mpirun [^`]*)?eaves \w+ [^`]+)`")
PLACEHOLDER = re.compile(r"\[|\.\.\.|(?<![\w/=-])(?!MPI\b)[A-Z]+(?![\w/-])")


@dataclass
class Commands:
    shell: list[str] = field(default_factory=list)
    python: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # with the reason


def commands_in(page):
    commands = Commands()
    for block in BLOCK.finditer(page):
        wanted = {"sh": commands.shell, "python": commands.python}.get(block["language"])
        if wanted is None:
            continue
        lines = block["text"].splitlines()
        words = re.findall(r"`([^`]+)`", block["words"] or "")
        if block["reason"] and not words:
            commands.skipped.append((lines[0], block["reason"]))
            continue
        for line in lines:
            if any(word in line for word in words):
                commands.skipped.append((line, block["reason"]))
            else:
                wanted.append(line)
    for row in re.findall(r"^\|.*", BLOCK.sub("", page), re.MULTILINE):
        commands.shell += [command for command in IN_TABLE.findall(row)
                           if not PLACEHOLDER.search(command)]
    return commands
