// The names of a module's variables: those with a fixed address, and those in a stack frame.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/id.hpp"
#include "binary/debug_info.hpp"
#include "binary/elf_file.hpp"
#include "binary/range_index.hpp"

namespace eaves::binary {

struct Variable {
  std::string name;
  Address start;
  std::uint64_t bytes;
};

// A function at work. All but `instruction` are addresses at run time.
struct StackFrame {
  Address instruction;
  Address cfa;  // the stack pointer before the call
  Address stack_pointer;
  Address frame_pointer;  // counts only where the unwind tables do not give it
};

class Variables {
 public:
  // These have to outlive this. The last two may be null.
  Variables(const ElfFile& file, const ElfFile* debug_file, DebugInfo* debug_info);

  // By an address in the file. Fortran's are `module::name` and `common_block::name`.
  std::optional<Variable> global_at(Address address);
  std::optional<Variable> local_at(StackFrame frame, Address address);

 private:
  struct Global {
    const char* name;
    Address start;
    std::uint64_t bytes;
  };

  bool read_symbols(const ElfFile* file, GElf_Word type);
  void read_common_blocks(Dwarf_Die parent, int depth);
  void find_frame_pointer(StackFrame& frame);

  DebugInfo* debug_info_;
  std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> unwind_tables_;
  RangeIndex<Global> symbols_;
  std::optional<RangeIndex<Variable>> common_members_;
};

}  // namespace eaves::binary
