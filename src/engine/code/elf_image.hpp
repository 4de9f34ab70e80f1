// Reads the few parts of an ELF file that the engine needs while the program runs. The file may be
// damaged in any way; whatever cannot be read is treated as absent.
#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/cursor.hpp"
#include "engine/core/kernel.hpp"

namespace eaves::engine {

class ElfImage {
 public:
  static std::optional<ElfImage> open(Bytes file);

  [[nodiscard]] const Elf64_Ehdr& header() const {
    return table<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr))[0];
  }
  [[nodiscard]] std::span<const Elf64_Phdr> segments() const;
  [[nodiscard]] std::string_view text_at(std::uint64_t offset) const;
  [[nodiscard]] Bytes section(std::string_view name) const;

  // The code ranges of the entries of .eh_frame, in no order. The entry of a PLT is left out,
  // because treating a whole PLT as one function would make unrelated calls look like recursion.
  struct UnwindRanges {
    std::vector<Range> all;
    // the functions that may catch an exception, and not only clean up
    std::vector<Range> catching;
  };
  [[nodiscard]] UnwindRanges unwind_ranges() const;

  // Whether the file, which lies at `path`, has DWARF or may have a separate debug file.
  [[nodiscard]] bool may_have_lines(std::string_view path) const;

  // The sections that hold PLT stubs.
  [[nodiscard]] std::vector<Range> stub_ranges() const;

  // Returns .symtab if the file has one, and otherwise .dynsym.
  [[nodiscard]] std::span<const Elf64_Sym> symbols() const;

  // Calls visit(name, range) for each function that those symbols define.
  template <typename Visit>
  void for_each_function(Visit visit) const {
    if (symbol_table() == nullptr) return;
    const std::uint64_t names = sections()[symbol_table()->sh_link].sh_offset;
    for (const Elf64_Sym& symbol : symbols())
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
        visit(text_at(names + symbol.st_name), range_of(symbol));
  }

  // Returns the contents of the file from `address` to the end of its segment.
  [[nodiscard]] Bytes bytes_at(Address address) const;

  // Returns the address of the symbol of this name, whatever its version, if the file defines it.
  [[nodiscard]] std::optional<Address> address_of(std::string_view name) const;

 private:
  explicit ElfImage(Bytes file) : file_(file) {}

  template <typename T>
  [[nodiscard]] std::span<const T> table(std::uint64_t offset, std::uint64_t bytes) const {
    if (offset > file_.size() || bytes > file_.size() - offset || offset % alignof(T) != 0)
      return {};
    return {reinterpret_cast<const T*>(file_.data() + offset), bytes / sizeof(T)};
  }
  [[nodiscard]] std::span<const Elf64_Shdr> sections() const;
  [[nodiscard]] std::string_view name_of(const Elf64_Shdr& section) const;
  [[nodiscard]] const Elf64_Shdr* section_named(std::string_view name) const;
  [[nodiscard]] Cursor cursor_on(std::string_view name) const;
  [[nodiscard]] const Elf64_Shdr* symbol_table() const;
  [[nodiscard]] std::string build_id() const;
  [[nodiscard]] Range range_of(const Elf64_Sym& symbol) const;

  Bytes file_;
};

}  // namespace eaves::engine
