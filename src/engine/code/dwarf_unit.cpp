#include "engine/code/dwarf_unit.hpp"

#include <dwarf.h>

namespace eaves::engine {
namespace {

std::uint64_t read_fixed(Cursor& cursor, unsigned bytes) {
  std::uint64_t value = 0;
  for (unsigned i = 0; i < bytes; ++i) value |= std::uint64_t{cursor.byte()} << (8 * i);
  return value;
}

Address read_address(Cursor& cursor) { return read_fixed(cursor, sizeof(Address)); }

struct Specification {
  std::uint64_t name;
  std::uint64_t form;
  std::int64_t constant;  // of DW_FORM_implicit_const
};

// Returns nothing at the end of an abbreviation.
std::optional<Specification> read_specification(Cursor& cursor) {
  const std::uint64_t name = cursor.leb128();
  const std::uint64_t form = cursor.leb128();
  if (name == 0) return {};
  return Specification{name, form, form == DW_FORM_implicit_const ? cursor.signed_leb128() : 0};
}

}  // namespace

DwarfUnit::DwarfUnit(const ElfImage& image, std::uint64_t offset) : image_(image), begin_(offset) {
  constexpr std::uint32_t is_64_bit = 0xffffffff;
  Cursor rest = cursor_at(".debug_info", offset);
  std::uint64_t length = read_fixed(rest, offset_bytes_);
  if (length == is_64_bit) {
    offset_bytes_ = 8;
    length = read_fixed(rest, offset_bytes_);
  }
  entries_ = rest.take(length);
  end_ = std::max(rest.address(), offset + 1);

  version_ = read_fixed(entries_, 2);
  if (version_ < 3 || version_ > 5) return;
  if (version_ == 5 && (entries_.byte() != DW_UT_compile || entries_.byte() != sizeof(Address)))
    return;
  unread_abbreviations_ = cursor_at(".debug_abbrev", read_fixed(entries_, offset_bytes_));
  if (version_ < 5 && entries_.byte() != sizeof(Address)) return;
  root_ = next();
  if (root_) base_address_ = address_in(root_->low_pc);
}

Cursor DwarfUnit::cursor_at(std::string_view section, std::uint64_t offset) const {
  Cursor cursor(image_.section(section), 0);
  cursor.take(offset);
  return cursor;
}

// The table is read only as far as needed, because most units are asked only for their root.
std::optional<Cursor> DwarfUnit::abbreviation(std::uint64_t code) {
  Cursor& unread = unread_abbreviations_;
  while (!abbreviations_.contains(code)) {
    const std::uint64_t next_code = unread.leb128();
    if (next_code == 0) return {};
    abbreviations_.emplace(next_code, unread);
    unread.leb128();  // the tag
    unread.byte();    // whether it has children
    while (read_specification(unread)) continue;
  }
  return abbreviations_.at(code);
}

// Reads a value, and returns it if it is a number and 0 if not. An unknown form gives nothing.
std::optional<std::uint64_t> DwarfUnit::read_value(std::uint64_t form) {
  Cursor& data = entries_;
  switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const: return 0;
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
    case DW_FORM_strx1:
    case DW_FORM_addrx1: return data.byte();
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2: return read_fixed(data, 2);
    case DW_FORM_strx3:
    case DW_FORM_addrx3: return read_fixed(data, 3);
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4: return read_fixed(data, 4);
    case DW_FORM_addr:
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8: return read_fixed(data, 8);
    case DW_FORM_ref_addr:
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt: return read_fixed(data, offset_bytes_);
    case DW_FORM_udata:
    case DW_FORM_sdata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx: return data.leb128();
    case DW_FORM_data16: data.take(16); return 0;
    case DW_FORM_block1: data.take(data.byte()); return 0;
    case DW_FORM_block2: data.take(read_fixed(data, 2)); return 0;
    case DW_FORM_block4: data.take(read_fixed(data, 4)); return 0;
    case DW_FORM_block:
    case DW_FORM_exprloc: data.take(data.leb128()); return 0;
    case DW_FORM_string:
      while (data.byte() != 0) continue;
      return 0;
    default: return {};
  }
}

std::optional<DwarfUnit::Entry> DwarfUnit::next() {
  Entry entry;
  std::uint64_t code = 0;  // code 0 only ends a list of siblings
  while (code == 0) {
    if (entries_.at_end()) return {};
    entry.offset = entries_.address();
    code = entries_.leb128();
  }
  std::optional<Cursor> layout = abbreviation(code);
  if (!layout) return {};
  entry.tag = layout->leb128();
  layout->byte();
  while (const std::optional<Specification> specification = read_specification(*layout)) {
    const std::uint64_t form =
        specification->form == DW_FORM_indirect ? entries_.leb128() : specification->form;
    const std::optional<std::uint64_t> read = read_value(form);
    if (!read) return {};
    const std::uint64_t value = *read + static_cast<std::uint64_t>(specification->constant);
    switch (specification->name) {
      case DW_AT_low_pc: entry.low_pc = {form, value}; break;
      case DW_AT_high_pc: entry.high_pc = {form, value}; break;
      case DW_AT_ranges: entry.ranges = {form, value}; break;
      case DW_AT_addr_base: address_base_ = value; break;
      case DW_AT_rnglists_base: range_list_base_ = value; break;
      case DW_AT_GNU_dwo_name: return {};
      case DW_AT_abstract_origin:
        // An offset into dwz's shared file is inverted, to keep it apart from this file's.
        entry.origin = form == DW_FORM_GNU_ref_alt ? ~value
                       : form == DW_FORM_ref_addr  ? value
                                                   : begin_ + value;
        break;
      default: break;
    }
  }
  return entry;
}

Address DwarfUnit::indexed_address(std::uint64_t index) const {
  Cursor slot = cursor_at(".debug_addr", address_base_ + index * sizeof(Address));
  return read_address(slot);
}

Address DwarfUnit::address_in(Attribute attribute) const {
  const bool is_index = attribute.form != 0 && attribute.form != DW_FORM_addr;
  return is_index ? indexed_address(attribute.value) : attribute.value;
}

std::vector<Range> DwarfUnit::ranges_of(const Entry& entry) const {
  if (entry.ranges.form != 0)
    return version_ < 5 ? range_pairs(entry.ranges.value) : range_list(entry.ranges);
  if (entry.high_pc.form == 0) return {};
  const Address begin = address_in(entry.low_pc);
  return {{begin, entry.high_pc.value + (entry.high_pc.form == DW_FORM_addr ? 0 : begin)}};
}

std::vector<Range> DwarfUnit::range_pairs(std::uint64_t offset) const {
  constexpr Address selects_base = ~Address{0};
  std::vector<Range> ranges;
  Cursor list = cursor_at(".debug_ranges", offset);
  for (Address base = base_address_;;) {
    const Address begin = read_address(list);
    const Address end = read_address(list);
    if (begin == 0 && end == 0) return ranges;
    if (begin == selects_base)
      base = end;
    else
      ranges.push_back({base + begin, base + end});
  }
}

std::vector<Range> DwarfUnit::range_list(Attribute attribute) const {
  std::uint64_t offset = attribute.value;
  if (attribute.form == DW_FORM_rnglistx) {
    Cursor slot = cursor_at(".debug_rnglists", range_list_base_ + offset * offset_bytes_);
    offset = range_list_base_ + read_fixed(slot, offset_bytes_);
  }
  std::vector<Range> ranges;
  Cursor list = cursor_at(".debug_rnglists", offset);
  const auto indexed = [&] { return indexed_address(list.leb128()); };
  const auto with_length = [&](Address begin) { return Range{begin, begin + list.leb128()}; };
  for (Address base = base_address_;;) {
    switch (list.byte()) {
      case DW_RLE_base_addressx: base = indexed(); break;
      case DW_RLE_base_address: base = read_address(list); break;
      case DW_RLE_startx_endx: ranges.push_back({indexed(), indexed()}); break;
      case DW_RLE_startx_length: ranges.push_back(with_length(indexed())); break;
      case DW_RLE_offset_pair:
        ranges.push_back({base + list.leb128(), base + list.leb128()});
        break;
      case DW_RLE_start_end: ranges.push_back({read_address(list), read_address(list)}); break;
      case DW_RLE_start_length: ranges.push_back(with_length(read_address(list))); break;
      default: return ranges;
    }
  }
}

}  // namespace eaves::engine
