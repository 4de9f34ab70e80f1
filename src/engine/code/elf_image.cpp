#include "engine/code/elf_image.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "base/debug_places.hpp"
#include "x86/plt.hpp"

namespace eaves::engine {
namespace {

// `cie` points just after the id of a CIE. The Linux Standard Base describes the layout.
FrameEncodings encodings_of(Cursor cie) {
  cie.byte();  // version
  std::string augmentation;
  while (const std::uint8_t letter = cie.byte()) augmentation += static_cast<char>(letter);
  constexpr int fields_before_data = 4;  // two alignments, the return column, the data's length
  for (int field = 0; field < fields_before_data; ++field) cie.leb128();
  return {augmentation, cie};
}

// Looks at a function's exception table, which lies at `address` within `tables`. Such a table has
// a list of types only if the function has handlers.
bool may_catch(Cursor tables, Address address) {
  tables.take(address - tables.address());
  const bool has_base_for_pads = tables.byte() != DW_EH_PE_omit;
  return has_base_for_pads || tables.byte() != DW_EH_PE_omit;
}

ElfImage::UnwindRanges read_frames(Cursor frames, const Cursor& tables) {
  ElfImage::UnwindRanges ranges;
  std::map<Address, FrameEncodings> cies;
  for (;;) {
    const Address start = frames.address();
    Cursor entry = frames.take(frames.encoded(DW_EH_PE_udata4));
    if (entry.at_end()) return ranges;
    const Address body = entry.address();
    const std::uint64_t back_to_cie = entry.encoded(DW_EH_PE_udata4);
    if (back_to_cie == 0) {
      cies[start] = encodings_of(entry);
    } else if (const auto cie = cies.find(body - back_to_cie); cie != cies.end()) {
      const auto [begin, end, table] = cie->second.read_entry(entry);
      ranges.all.push_back({begin, end});
      if (table != 0 && may_catch(tables, table)) ranges.catching.push_back({begin, end});
    }
  }
}

}  // namespace

// In an object file, a symbol's value counts from the start of its section.
Range ElfImage::range_of(const Elf64_Sym& symbol) const {
  const bool is_relative = header().e_type == ET_REL && symbol.st_shndx < sections().size();
  const Address start = symbol.st_value + (is_relative ? sections()[symbol.st_shndx].sh_addr : 0);
  return {start, start + symbol.st_size};
}

Bytes ElfImage::bytes_at(Address address) const {
  for (const Elf64_Phdr& segment : segments())
    if (const Address offset = address - segment.p_vaddr;
        segment.p_type == PT_LOAD && offset < segment.p_filesz)
      return table<std::uint8_t>(segment.p_offset + offset, segment.p_filesz - offset);
  return {};
}

std::optional<Address> ElfImage::address_of(std::string_view name) const {
  if (symbol_table() == nullptr) return std::nullopt;
  const std::uint64_t names = sections()[symbol_table()->sh_link].sh_offset;
  for (const Elf64_Sym& symbol : symbols()) {
    if (symbol.st_shndx == SHN_UNDEF) continue;
    const std::string_view text = text_at(names + symbol.st_name);
    if (text.starts_with(name) && (text.size() == name.size() || text[name.size()] == '@'))
      return symbol.st_value;
  }
  return std::nullopt;
}

std::optional<ElfImage> ElfImage::open(Bytes file) {
  if (file.size() < sizeof(Elf64_Ehdr) || std::memcmp(file.data(), ELFMAG, SELFMAG) != 0 ||
      file[EI_CLASS] != ELFCLASS64)
    return std::nullopt;
  return ElfImage(file);
}

std::span<const Elf64_Phdr> ElfImage::segments() const {
  return table<Elf64_Phdr>(header().e_phoff, header().e_phnum * sizeof(Elf64_Phdr));
}

std::span<const Elf64_Shdr> ElfImage::sections() const {
  return table<Elf64_Shdr>(header().e_shoff, header().e_shnum * sizeof(Elf64_Shdr));
}

std::string_view ElfImage::text_at(std::uint64_t offset) const {
  if (offset >= file_.size()) return {};
  const auto* text = reinterpret_cast<const char*>(&file_[offset]);
  return {text, strnlen(text, file_.size() - offset)};
}

const Elf64_Shdr* ElfImage::symbol_table() const {
  const Elf64_Shdr* found = nullptr;
  for (const Elf64_Shdr& section : sections())
    if (section.sh_link < sections().size() &&
        (section.sh_type == SHT_SYMTAB || (section.sh_type == SHT_DYNSYM && found == nullptr)))
      found = &section;
  return found;
}

std::string_view ElfImage::name_of(const Elf64_Shdr& section) const {
  if (header().e_shstrndx >= sections().size()) return {};
  return text_at(sections()[header().e_shstrndx].sh_offset + section.sh_name);
}

const Elf64_Shdr* ElfImage::section_named(std::string_view name) const {
  for (const Elf64_Shdr& section : sections())
    if (name_of(section) == name) return &section;
  return nullptr;
}

Bytes ElfImage::section(std::string_view name) const {
  const Elf64_Shdr* found = section_named(name);
  return found != nullptr ? table<std::uint8_t>(found->sh_offset, found->sh_size) : Bytes();
}

Cursor ElfImage::cursor_on(std::string_view name) const {
  const Elf64_Shdr* found = section_named(name);
  return found != nullptr ? Cursor(section(name), found->sh_addr) : Cursor();
}

std::span<const Elf64_Sym> ElfImage::symbols() const {
  const Elf64_Shdr* found = symbol_table();
  if (found == nullptr) return {};
  return table<Elf64_Sym>(found->sh_offset, found->sh_size);
}

// .eh_frame is found by its section header, because a static program has no PT_GNU_EH_FRAME.
ElfImage::UnwindRanges ElfImage::unwind_ranges() const {
  UnwindRanges ranges = read_frames(cursor_on(".eh_frame"), cursor_on(".gcc_except_table"));
  for (const Range& stubs : stub_ranges())
    std::erase_if(ranges.all, [&](const Range& range) { return range.begin == stubs.begin; });
  return ranges;
}

std::string ElfImage::build_id() const {
  for (const Elf64_Phdr& segment : segments()) {
    if (segment.p_type != PT_NOTE) continue;
    const std::uint64_t alignment = std::max<std::uint64_t>(segment.p_align, 4);
    for (Cursor notes(table<std::uint8_t>(segment.p_offset, segment.p_filesz), 0);
         !notes.at_end();) {
      const auto take_padded = [&](std::uint64_t size) {
        const Cursor field = notes.take(size);
        notes.take(-notes.address() % alignment);
        return field;
      };
      const std::uint64_t name_size = notes.encoded(DW_EH_PE_udata4);
      const std::uint64_t size = notes.encoded(DW_EH_PE_udata4);
      const std::uint64_t type = notes.encoded(DW_EH_PE_udata4);
      take_padded(name_size);
      Cursor contents = take_padded(size);
      if (type != NT_GNU_BUILD_ID || name_size != sizeof ELF_NOTE_GNU) continue;
      std::string digits;
      while (!contents.at_end()) digits += fmt::format("{:02x}", contents.byte());
      return digits;
    }
  }
  return "";
}

bool ElfImage::may_have_lines(std::string_view path) const {
  if (section_named(".debug_info") != nullptr || section_named(".zdebug_info") != nullptr)
    return true;
  const Elf64_Shdr* link = section_named(".gnu_debuglink");
  return std::ranges::any_of(
      debug_places(path, build_id(), link != nullptr ? text_at(link->sh_offset) : ""),
      [&](const std::string& place) {
        struct stat status {};
        return place != path && (stat(place.c_str(), &status) == 0 || errno != ENOENT);
      });
}

std::vector<Range> ElfImage::stub_ranges() const {
  std::vector<Range> ranges;
  for (const Elf64_Shdr& section : sections())
    if (x86::is_plt_section(name_of(section)))
      ranges.push_back({section.sh_addr, section.sh_addr + section.sh_size});
  return ranges;
}

}  // namespace eaves::engine
