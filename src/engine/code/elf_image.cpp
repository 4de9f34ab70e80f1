#include "engine/code/elf_image.hpp"

#include <map>

namespace eaves::engine {
namespace {

// Reads .eh_frame, whose layout the Linux Standard Base describes. Past the end it reads zeros.
class Cursor {
 public:
  static constexpr std::uint8_t absolute = 0x00;  // DW_EH_PE_absptr

  Cursor(ElfImage::Bytes bytes, Address address) : bytes_(bytes), address_(address) {}

  std::size_t offset = 0;

  template <typename T>
  T fixed() {
    T value{};
    if (offset < bytes_.size() && sizeof value <= bytes_.size() - offset)
      std::memcpy(&value, &bytes_[offset], sizeof value);
    offset += sizeof value;
    return value;
  }

  void skip_leb128() {
    while ((fixed<std::uint8_t>() & 0x80) != 0) {
    }
  }

  std::uint64_t number(std::uint8_t encoding) {
    switch (encoding & 0x0f) {
      case 0x03: return fixed<std::uint32_t>();
      case 0x0b: return fixed<std::int32_t>();
      default: return fixed<std::uint64_t>();
    }
  }

  Address pointer(std::uint8_t encoding) {
    const bool relative = (encoding & 0x70) == 0x10;
    const Address base = relative ? address_ + offset : 0;
    return base + number(encoding);
  }

 private:
  ElfImage::Bytes bytes_;
  Address address_;
};

// How the entries that belong to a CIE encode addresses. `cie` stands after its id.
std::uint8_t address_encoding(Cursor cie) {
  cie.fixed<std::uint8_t>();  // version
  Cursor augmentation = cie;
  while (cie.fixed<char>() != '\0') {
  }
  if (augmentation.fixed<char>() != 'z') return Cursor::absolute;
  constexpr int fields_before_data = 4;  // two alignments, the return column, the data's length
  for (int field = 0; field < fields_before_data; ++field) cie.skip_leb128();
  for (char letter = 0; (letter = augmentation.fixed<char>()) != '\0';) {
    if (letter == 'R') return cie.fixed<std::uint8_t>();
    if (letter == 'P') cie.number(cie.fixed<std::uint8_t>());
    if (letter == 'L') cie.fixed<std::uint8_t>();
  }
  return Cursor::absolute;
}

std::vector<Range> read_frames(Cursor frames) {
  std::vector<Range> ranges;
  std::map<std::size_t, std::uint8_t> encodings;  // by a CIE's offset
  for (;;) {
    const std::size_t start = frames.offset;
    const auto length = frames.fixed<std::uint32_t>();
    if (length == 0) return ranges;
    const std::size_t body = frames.offset;
    const auto back_to_cie = frames.fixed<std::uint32_t>();
    if (back_to_cie == 0) {
      encodings[start] = address_encoding(frames);
    } else if (const auto cie = encodings.find(body - back_to_cie); cie != encodings.end()) {
      const Address begin = frames.pointer(cie->second);
      ranges.push_back({begin, begin + frames.number(cie->second)});
    }
    frames.offset = body + length;
  }
}

}  // namespace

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

ElfImage::Bytes ElfImage::section(std::string_view name) const {
  for (const Elf64_Shdr& section : sections())
    if (name_of(section) == name) return table<std::uint8_t>(section.sh_offset, section.sh_size);
  return {};
}

// By its section: a static program has no PT_GNU_EH_FRAME.
std::vector<Range> ElfImage::unwind_ranges() const {
  std::vector<Range> ranges;
  for (const Elf64_Shdr& section : sections())
    if (name_of(section) == ".eh_frame")
      ranges =
          read_frames({table<std::uint8_t>(section.sh_offset, section.sh_size), section.sh_addr});
  for (const Range& stubs : stub_ranges())
    std::erase_if(ranges, [&](const Range& range) { return range.begin == stubs.begin; });
  return ranges;
}

std::vector<Range> ElfImage::stub_ranges() const {
  std::vector<Range> ranges;
  for (const Elf64_Shdr& section : sections())
    if (name_of(section).starts_with(".plt") || name_of(section) == ".iplt")
      ranges.push_back({section.sh_addr, section.sh_addr + section.sh_size});
  return ranges;
}

}  // namespace eaves::engine
