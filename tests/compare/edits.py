"""Seeded edits of C source that remember which line of the original each line was."""

import random
import re
from dataclasses import dataclass, field

LOOP = re.compile(r"\s+(for|while) \(")
CALL = re.compile(r"\s+(?!printf\b)\w+\(.*\);$")
FUNCTION = re.compile(r".*\bstatic .*?(\w+)\(.*\{$")


@dataclass
class Line:
    text: str
    origin: int | None = None  # its number in the original
    has_twin: bool = False  # a like statement was added, so removing this one would be an edit


@dataclass
class Source:
    lines: list[Line]
    renames: dict[str, str] = field(default_factory=dict)  # of functions

    @classmethod
    def of(cls, text):
        return cls([Line(line, number) for number, line in enumerate(text.splitlines(), 1)])

    @property
    def text(self):
        return "".join(line.text + "\n" for line in self.lines)

    def origin(self, number):
        return self.lines[number - 1].origin

    def loop_origin(self, number):
        """The original line of the header of the innermost loop that holds this line."""
        if self.lines[number - 1].text.startswith("#pragma"):
            return self.loop_origin(next(i for i in self.matching(LOOP) if i >= number) + 1)
        holders = [i for i in self.matching(LOOP) if i < number <= self.end_of(i)]
        return self.lines[holders[-1]].origin if holders else None

    def matching(self, pattern):
        return [i for i, line in enumerate(self.lines) if pattern.match(line.text)]

    def end_of(self, first):
        """The index after the statement that starts at this index."""
        depth = 0
        for i in range(first, len(self.lines)):
            text = self.lines[i].text
            depth += text.count("{") - text.count("}")
            if depth == 0 and text.endswith((";", "}")):
                return i + 1
        return len(self.lines)


class Editor:
    def __init__(self, text, seed):
        self.source = Source.of(text)
        self.random = random.Random(seed)

    def edited(self, count):
        edits = [self.shift_lines, self.rename_variable, self.rename_function, self.add_loop,
                 self.remove_loop, self.add_call, self.remove_call]
        for edit in self.random.sample(edits, count):
            edit()
        return self.source

    def shift_lines(self):
        for _ in range(self.random.randint(1, 6)):
            at = self.random.randrange(len(self.source.lines))
            self.insert(at, [self.random.choice(["", "// a remark"])] * self.random.randint(1, 4))

    def rename_variable(self):
        name = self.random.choice(re.findall(r"for \(int (\w+) =", self.source.text))
        self.replace(name, name + "_index")

    def rename_function(self):
        line = self.source.lines[self.random.choice(self.source.matching(FUNCTION))]
        name = FUNCTION.match(line.text)[1]
        self.source.renames[name] = name + "_v2"
        self.replace(name, name + "_v2")

    def add_loop(self):
        """Next to an old loop and with the same header, which is the hardest to tell apart."""
        old = self.pick(LOOP)
        self.source.lines[old].has_twin = True
        header = re.match(r".*?; .*?; .*?\)", self.source.lines[old].text)[0]
        at = self.random.choice([self.above_pragma(old), self.source.end_of(old)])
        self.insert(at, [header + " {", "static volatile double tally;", "tally = tally * 0.5 + 1;",
                         "}"])

    def remove_loop(self):
        old = self.pick(LOOP)
        del self.source.lines[self.above_pragma(old):self.source.end_of(old)]

    def add_call(self):
        """Of a function that the line next to it calls too."""
        old = self.pick(CALL)
        self.source.lines[old].has_twin = True
        text = self.source.lines[old].text
        self.insert(old + self.random.randint(0, 1), [text.removesuffix(");") + " + 0);"])

    def remove_call(self):
        del self.source.lines[self.pick(CALL)]

    def pick(self, pattern):
        lines = self.source.lines
        return self.random.choice([i for i in self.source.matching(pattern)
                                   if lines[i].origin and not lines[i].has_twin])

    def above_pragma(self, index):
        """The index of the loop's pragma, or else of the loop."""
        above = index - 1
        while not self.source.lines[above].origin:
            above -= 1
        return above if self.source.lines[above].text.startswith("#pragma") else index

    def insert(self, index, texts):
        self.source.lines[index:index] = [Line(text) for text in texts]

    def replace(self, old, new):
        for line in self.source.lines:
            line.text = re.sub(rf"\b{old}\b", new, line.text)
