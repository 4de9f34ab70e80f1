#include "binary/generated/jit_object.hpp"

#include <cstring>

namespace eaves::binary {
namespace {

// Reads and writes the bytes of a file that may be damaged. What lies outside it reads as zeros.
class ObjectBytes {
 public:
  explicit ObjectBytes(Bytes bytes) : bytes_(bytes.begin(), bytes.end()) {}

  template <typename T>
  [[nodiscard]] T read(std::uint64_t offset) const {
    T value{};
    if (holds(offset, sizeof value)) std::memcpy(&value, &bytes_[offset], sizeof value);
    return value;
  }

  template <typename T>
  void write(std::uint64_t offset, const T& value) {
    if (holds(offset, sizeof value)) std::memcpy(&bytes_[offset], &value, sizeof value);
  }

  // Calls visit(entry, offset) for each entry of a section.
  template <typename Entry>
  void for_each(const GElf_Shdr& table, auto visit) const {
    if (!holds(table.sh_offset, table.sh_size)) return;
    for (std::uint64_t at = 0; at + sizeof(Entry) <= table.sh_size; at += sizeof(Entry))
      visit(read<Entry>(table.sh_offset + at), table.sh_offset + at);
  }

  std::vector<char> take() && { return std::move(bytes_); }

 private:
  [[nodiscard]] bool holds(std::uint64_t offset, std::uint64_t size) const {
    return offset <= bytes_.size() && size <= bytes_.size() - offset;
  }

  std::vector<char> bytes_;
};

void place_symbols(ObjectBytes& object, const std::vector<Section>& sections,
                   const GElf_Shdr& table) {
  object.for_each<Elf64_Sym>(table, [&](Elf64_Sym symbol, std::uint64_t offset) {
    if (symbol.st_shndx >= sections.size()) return;
    // One section of DWARF refers to another by offset, wherever that has been put.
    const GElf_Shdr& section = sections[symbol.st_shndx].header;
    if ((section.sh_flags & SHF_ALLOC) != 0) symbol.st_value += section.sh_addr;
    object.write(offset, symbol);
  });
}

void relocate_dwarf(ObjectBytes& object, const std::vector<Section>& sections,
                    const GElf_Shdr& table) {
  if (table.sh_info >= sections.size() || table.sh_link >= sections.size() ||
      !sections[table.sh_info].name.starts_with(".debug_"))
    return;
  const std::uint64_t symbols = sections[table.sh_link].header.sh_offset;
  object.for_each<Elf64_Rela>(table, [&](const Elf64_Rela& relocation, std::uint64_t) {
    const auto symbol =
        object.read<Elf64_Sym>(symbols + ELF64_R_SYM(relocation.r_info) * sizeof(Elf64_Sym));
    const std::uint64_t value = symbol.st_value + relocation.r_addend;
    const std::uint64_t place = sections[table.sh_info].header.sh_offset + relocation.r_offset;
    if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_64) object.write(place, value);
    if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_32)
      object.write(place, static_cast<std::uint32_t>(value));
  });
}

}  // namespace

std::optional<ElfFile> open_jit_object(Bytes bytes) {
  const std::string name = "[generated]";
  std::optional<ElfFile> file = ElfFile::from_bytes(name, {bytes.begin(), bytes.end()});
  ObjectBytes object(bytes);
  auto header = object.read<Elf64_Ehdr>(0);
  if (!file || header.e_type != ET_REL) return file;

  if (const Section* symbols = file->section_of_type(SHT_SYMTAB))
    place_symbols(object, file->sections(), symbols->header);
  for (const Section& section : file->sections())
    if (section.header.sh_type == SHT_RELA)
      relocate_dwarf(object, file->sections(), section.header);
  header.e_type = ET_EXEC;
  object.write(0, header);
  return ElfFile::from_bytes(name, std::move(object).take());
}

}  // namespace eaves::binary
