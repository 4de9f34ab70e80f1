"""Hot code is stored as bytes, basic blocks and edge counts."""

import re

from harness import build

SOURCE = """
__attribute__((noinline)) void rare(void) { __asm__ volatile("nop"); }
int main(void) {
  __asm__ volatile("mov $3000000, %%ebx; lea 2f(%%rip), %%r12\\n"
                   "1: test $3, %%bl; jnz 3f\\n"
                   "   call rare\\n"
                   "   jmp *%%r12; ud2\\n"
                   "2: nop\\n"
                   "3: dec %%ebx; jnz 1b" ::: "rbx", "r12", "cc");
}
"""


def test_blocks_edges_and_bytes_of_a_loop(eaves):
    (eaves.folder / "loop.c").write_text(SOURCE)
    program = build(eaves.folder / "loop.c", "gcc -O2")
    result = eaves.record(program)
    # One time sample can make other code hot too.
    rows = result.sql("SELECT block, address, text, bytes FROM disassembly WHERE loop IN "
                      "(SELECT loops.id FROM loops JOIN functions ON functions.id = function "
                      "WHERE name = 'main')")
    first = {block: text.split()[0] for block, _, text, _ in reversed(rows)}
    edges = {(first[source], first.get(target)): count
             for _, source, target, count in result.sql("SELECT * FROM edges") if source in first}

    trips, calls = 3_000_000, 750_000
    assert edges == {("test", "dec"): trips - calls, ("test", "call"): calls,
                     ("call", "jmp"): calls, ("jmp", "nop"): calls, ("nop", "dec"): calls,
                     ("dec", "test"): trips - 1, ("dec", None): 1}
    dump = eaves.native("objdump", "-d", "--insn-width=15", program).ok().stdout
    code = {int(address, 16): bytes.fromhex(digits)
            for address, digits in re.findall(r"^ *(\w+):\t([^\t]+)\t", dump, re.MULTILINE)}
    assert [code[address] for _, address, _, _ in rows] == [stored for *_, stored in rows]
