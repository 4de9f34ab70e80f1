// A sequential reader of the entries of one DWARF 4 or 5 compilation unit. The engine links no
// DWARF library, because every process would pay for loading it, and it needs only code ranges.
// The data may be damaged in any way: reading then ends early or gives meaningless ranges.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "engine/code/elf_image.hpp"

namespace eaves::engine {

class DwarfUnit {
 public:
  struct Attribute {
    std::uint64_t form = 0;  // 0 if the entry lacks the attribute
    std::uint64_t value = 0;
  };
  struct Entry {
    std::uint64_t offset = 0;  // in .debug_info
    std::uint64_t tag = 0;
    std::uint64_t origin = 0;  // the offset of its abstract origin, if it has one
    Attribute low_pc;
    Attribute high_pc;
    Attribute ranges;
  };

  // Reads the header and the root entry of the unit at `offset` in .debug_info.
  DwarfUnit(const ElfImage& image, std::uint64_t offset);

  // The offset of the next unit, which is always greater than this one's.
  [[nodiscard]] std::uint64_t end() const { return end_; }
  // The root is absent if the unit cannot be read, or if its entries are in a .dwo file.
  [[nodiscard]] const std::optional<Entry>& root() const { return root_; }
  // Returns the next entry after the root, in preorder.
  std::optional<Entry> next();
  // Returns the code that an entry covers, as addresses in the file.
  [[nodiscard]] std::vector<Range> ranges_of(const Entry& entry) const;

 private:
  [[nodiscard]] Cursor cursor_at(std::string_view section, std::uint64_t offset) const;
  std::optional<Cursor> abbreviation(std::uint64_t code);
  std::optional<std::uint64_t> read_value(std::uint64_t form);
  [[nodiscard]] Address indexed_address(std::uint64_t index) const;
  [[nodiscard]] Address address_in(Attribute attribute) const;
  [[nodiscard]] std::vector<Range> range_pairs(std::uint64_t offset) const;
  [[nodiscard]] std::vector<Range> range_list(Attribute attribute) const;

  const ElfImage& image_;
  std::uint64_t begin_;
  std::uint64_t end_;
  std::uint64_t version_ = 0;
  unsigned offset_bytes_ = 4;
  Cursor entries_;
  Cursor unread_abbreviations_;
  std::unordered_map<std::uint64_t, Cursor> abbreviations_;  // each cursor points at the tag
  std::uint64_t address_base_ = 0;
  std::uint64_t range_list_base_ = 0;
  Address base_address_ = 0;
  std::optional<Entry> root_;
};

}  // namespace eaves::engine
