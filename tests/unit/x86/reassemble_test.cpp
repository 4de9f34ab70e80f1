#include "x86/semantics/reassemble.hpp"

#include <gtest/gtest.h>

#include "x86/assemble.hpp"
#include "x86/semantics/neutral.hpp"

namespace eaves::x86 {
namespace {

TEST(Reassemble, RestoresWhatTheAnalysesRead) {
  for (const Instruction& original :
       {ASSEMBLE(mov(dword[rbp - 20], 7)), ASSEMBLE(lea(rbp, ptr[rsp + r12 * 8 + 64])),
        ASSEMBLE(vfmadd231pd(zmm17 | k2, zmm1, ptr_b[rsp + 8])), ASSEMBLE(idiv(qword[r9])),
        ASSEMBLE(addss(xmm9, ptr[rax + rcx])), ASSEMBLE(fstp(qword[rbp - 8])),
        REPEATED(rep, stosb)}) {
    SCOPED_TRACE(original.text());
    const auto facts = [](const isa::Instruction& it) {
      const isa::MemoryOperand memory = it.memory.value_or(isa::MemoryOperand{});
      return std::tuple(it.kind, it.reads.vector | it.writes.vector, it.reads.general >> 2,
                        memory.base, memory.is_indexed, memory.is_written, memory.displacement);
    };
    EXPECT_EQ(facts(to_neutral(reassemble(original.text()).value())), facts(to_neutral(original)));
  }
  for (const char* text : {"", "(bad)", "add", "add ,,,,,,,,", "mov [[*-"})
    EXPECT_FALSE(reassemble(text)) << text;
}

}  // namespace
}  // namespace eaves::x86
