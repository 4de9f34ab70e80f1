// The names of a module's variables: those with a fixed address, those of each thread, and those in
// a stack frame.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/id.hpp"
#include "binary/dwarf/debug_info.hpp"
#include "binary/elf_file.hpp"
#include "binary/range_index.hpp"
#include "binary/symbol_table.hpp"

namespace eaves::binary {

struct Variable {
  std::string name;
  Address start;
  std::uint64_t bytes;
};

// The stack frame of a running function. All but `instruction` are addresses at run time.
struct StackFrame {
  Address instruction;
  Address cfa;  // the stack pointer before the call
  Address stack_pointer;
  Address frame_pointer;  // counts only where the unwind tables do not give it
};

class Variables {
 public:
  // All the files have to outlive this, and so has `debug_info`, which may be null.
  Variables(const ElfFile& file, std::span<const SymbolSection> symbols, DebugInfo* debug_info);

  // By an address in the file. Fortran's are `module::name` and `common_block::name`.
  std::optional<Variable> global_at(Address address) { return find(globals_, address); }
  // By an offset in the module's block of thread-local storage.
  std::optional<Variable> thread_local_at(Address offset) { return find(thread_locals_, offset); }
  // The program header of that block, if the module has one.
  [[nodiscard]] const std::optional<GElf_Phdr>& thread_storage() const { return thread_storage_; }
  std::optional<Variable> local_at(StackFrame frame, Address address);

  // The variables that lie in registers at `instruction`, by DWARF's number of the register, in the
  // scopes that hold `scope_of`. Nothing if the function has no variable at all.
  std::optional<std::map<unsigned, std::string>> in_registers(Address instruction,
                                                              Address scope_of);

 private:
  struct Global {
    const char* name;
    Address start;
    std::uint64_t bytes;
  };

  // The variables of one kind of storage.
  struct Storage {
    RangeIndex<Global> symbols;
    RangeIndex<Variable> common_members;
  };

  void read_symbols(const SymbolSection& section);
  std::optional<Variable> find(const Storage& storage, Address address);
  void read_common_blocks(Dwarf_Die parent, int depth);
  void find_frame_pointer(StackFrame& frame);

  DebugInfo* debug_info_;
  std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> unwind_tables_;
  std::optional<GElf_Phdr> thread_storage_;
  Storage globals_;
  Storage thread_locals_;
  bool has_read_common_blocks_ = false;
};

}  // namespace eaves::binary
