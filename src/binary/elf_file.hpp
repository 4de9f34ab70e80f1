// An ELF file, mapped for reading, and its sections.
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cursor.hpp"
#include "base/file.hpp"

namespace eaves::binary {

struct Section {
  std::string_view name;
  GElf_Shdr header;
  Elf_Scn* handle;

  [[nodiscard]] bool is_code() const { return (header.sh_flags & SHF_EXECINSTR) != 0; }
};

class ElfFile {
 public:
  // Nothing unless `path` is a readable, regular file that starts as ELF does.
  static std::optional<ElfFile> open(const std::string& path);
  // The same, for a file that is open already and may no longer be at `path`.
  static std::optional<ElfFile> open(const std::string& path, Descriptor descriptor);
  // An ELF file that lies in memory. `path` is only its name.
  static std::optional<ElfFile> from_bytes(const std::string& path, std::vector<char> bytes);
  // The kernel's own shared object, which is the same in every 64-bit process.
  static std::optional<ElfFile> open_vdso();

  [[nodiscard]] Elf* handle() const { return elf_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const struct stat& status() const { return status_; }
  [[nodiscard]] std::string build_id() const;

  // By index. Empty if the section table is missing or damaged.
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] const Section* section_of_type(GElf_Word type) const;
  [[nodiscard]] const Section* section_named(std::string_view name) const;
  [[nodiscard]] bool has_dwarf() const;
  // Whether the header promises sections that cannot be read.
  [[nodiscard]] bool is_damaged() const;

  // The contents stay readable. A program can have more modules than we may have descriptors.
  void close_descriptor();

 private:
  ElfFile() = default;
  bool adopt(Elf* elf);

  std::string path_;
  struct stat status_ {};
  Descriptor descriptor_;
  std::vector<char> copy_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::vector<Section> sections_;
};

// Empty if `section` is null or cannot be read.
Bytes contents_of(const Section* section);

// In hex; empty if there is none.
std::string build_id_of(Elf* elf);
std::string to_hex(const void* bytes, ssize_t size);

}  // namespace eaves::binary
