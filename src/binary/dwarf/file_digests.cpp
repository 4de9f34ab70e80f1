#include "binary/dwarf/file_digests.hpp"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/cursor.hpp"

namespace eaves::binary {
namespace {

using Digest = std::array<std::uint8_t, 16>;

// Returns false for a form that a line table may not use.
bool skip_value(Cursor& cursor, std::uint64_t form, std::uint64_t offset_bytes) {
  switch (form) {
    case DW_FORM_string:
      while (cursor.byte() != 0) continue;
      return true;
    case DW_FORM_udata: cursor.leb128(); return true;
    case DW_FORM_block: cursor.take(cursor.leb128()); return true;
    case DW_FORM_strp:
    case DW_FORM_line_strp: cursor.take(offset_bytes); return true;
    case DW_FORM_data1: cursor.take(1); return true;
    case DW_FORM_data2: cursor.take(2); return true;
    case DW_FORM_data4: cursor.take(4); return true;
    case DW_FORM_data8: cursor.take(8); return true;
    default: return false;
  }
}

// Reads the list of folders or of files, which first says what fields each of its entries has.
std::optional<std::vector<std::string>> read_entries(Cursor& cursor, std::uint64_t offset_bytes) {
  struct Field {
    std::uint64_t content;
    std::uint64_t form;
  };
  std::vector<Field> fields(cursor.byte());
  for (Field& field : fields) field = {cursor.leb128(), cursor.leb128()};

  std::vector<std::string> digests;
  for (std::uint64_t left = cursor.leb128(); left != 0 && !fields.empty(); --left) {
    if (cursor.at_end()) return {};
    Digest digest{};
    for (const Field& field : fields) {
      if (field.content == DW_LNCT_MD5 && field.form == DW_FORM_data16) {
        std::ranges::generate(digest, [&] { return cursor.byte(); });
      } else if (!skip_value(cursor, field.form, offset_bytes)) {
        return {};
      }
    }
    // An assembler writes zeros for a file whose digest it was not told.
    digests.push_back(digest == Digest{} ? "" : to_hex(digest.data(), std::ssize(digest)));
  }
  return digests;
}

}  // namespace

// The header's layout is in section 6.2.4 of DWARF 5.
std::vector<std::string> file_digests(const ElfFile& file, std::uint64_t offset) {
  const Section* section = file.section_named(".debug_line");
  if (section == nullptr) section = file.section_named(".zdebug_line");
  Cursor cursor(contents_of(section), 0);
  cursor.take(offset);
  const bool is_dwarf64 = cursor.encoded(DW_EH_PE_udata4) == UINT32_MAX;
  const std::uint64_t offset_bytes = is_dwarf64 ? 8 : 4;
  if (is_dwarf64) cursor.take(offset_bytes);
  if (cursor.encoded(DW_EH_PE_udata2) != 5) return {};
  cursor.take(2);  // the sizes of an address and of a segment selector
  Cursor header = cursor.take(cursor.encoded(is_dwarf64 ? DW_EH_PE_udata8 : DW_EH_PE_udata4));
  header.take(5);                   // from the least length of an instruction to the range of lines
  header.take(header.byte() - 1U);  // the number of operands of each standard opcode
  if (!read_entries(header, offset_bytes)) return {};
  return read_entries(header, offset_bytes).value_or(std::vector<std::string>());
}

}  // namespace eaves::binary
