#include "binary/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include <algorithm>

namespace eaves::binary {

std::optional<ElfFile> ElfFile::open(const std::string& path) {
  return open(path, open_regular_file(path));
}

std::optional<ElfFile> ElfFile::open(const std::string& path, Descriptor descriptor) {
  elf_version(EV_CURRENT);
  ElfFile file;
  file.path_ = path;
  file.descriptor_ = std::move(descriptor);
  const int fd = file.descriptor_.get();
  if (fstat(fd, &file.status_) != 0) return std::nullopt;
  if (!file.adopt(elf_begin(fd, ELF_C_READ_MMAP, nullptr))) return std::nullopt;
  return file;
}

std::optional<ElfFile> ElfFile::from_bytes(const std::string& path, std::vector<char> bytes) {
  elf_version(EV_CURRENT);
  ElfFile file;
  file.path_ = path;
  file.copy_ = std::move(bytes);
  if (!file.adopt(elf_memory(file.copy_.data(), file.copy_.size()))) return std::nullopt;
  return file;
}

std::optional<ElfFile> ElfFile::open_vdso() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the auxiliary vector holds addresses as numbers
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return std::nullopt;
  const auto* start = reinterpret_cast<const char*>(header);
  return from_bytes(std::string(vdso_path),
                    {start, start + header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)});
}

bool ElfFile::adopt(Elf* elf) {
  elf_.reset(elf);
  if (elf == nullptr || gelf_getclass(elf) != ELFCLASS64) return false;
  std::size_t count = 0;
  std::size_t names = 0;
  if (elf_getshdrnum(elf, &count) != 0 || elf_getshdrstrndx(elf, &names) != 0) return true;
  sections_.resize(count);
  for (std::size_t index = 0; index < count; ++index) {
    Section& section = sections_[index];
    section.handle = elf_getscn(elf, index);
    if (gelf_getshdr(section.handle, &section.header) == nullptr) continue;
    if (const char* name = elf_strptr(elf, names, section.header.sh_name)) section.name = name;
  }
  return true;
}

std::string ElfFile::build_id() const { return build_id_of(handle()); }

const Section* ElfFile::section_of_type(GElf_Word type) const {
  const auto found = std::ranges::find_if(
      sections_, [&](const Section& section) { return section.header.sh_type == type; });
  return found != sections_.end() ? &*found : nullptr;
}

const Section* ElfFile::section_named(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found != sections_.end() && found->header.sh_type != SHT_NOBITS ? &*found : nullptr;
}

bool ElfFile::has_dwarf() const {
  return section_named(".debug_info") != nullptr || section_named(".zdebug_info") != nullptr;
}

bool ElfFile::is_damaged() const {
  GElf_Ehdr header;
  if (gelf_getehdr(handle(), &header) == nullptr) return true;
  if (sections_.size() <= 1) return header.e_shoff != 0;
  std::size_t size = 0;
  elf_rawfile(handle(), &size);
  return std::any_of(sections_.begin() + 1, sections_.end(), [&](const Section& section) {
    const GElf_Shdr& extent = section.header;
    return section.name.data() == nullptr ||
           (extent.sh_type != SHT_NOBITS &&
            (extent.sh_offset > size || extent.sh_size > size - extent.sh_offset));
  });
}

void ElfFile::close_descriptor() {
  if (descriptor_ && elf_cntl(handle(), ELF_C_FDREAD) == 0) descriptor_ = Descriptor();
}

Bytes contents_of(const Section* section) {
  const Elf_Data* data = section != nullptr ? elf_getdata(section->handle, nullptr) : nullptr;
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const std::uint8_t*>(data->d_buf), data->d_size};
}

std::string build_id_of(Elf* elf) {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
  return to_hex(bytes, size);
}

std::string to_hex(const void* bytes, ssize_t size) {
  std::string text;
  for (ssize_t i = 0; i < size; ++i) {
    text += fmt::format("{:02x}", static_cast<const std::uint8_t*>(bytes)[i]);
  }
  return text;
}

}  // namespace eaves::binary
