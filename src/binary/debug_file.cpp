#include "binary/debug_file.hpp"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <lzma.h>
#include <zlib.h>

#include <cstdlib>
#include <sstream>

#include "base/debug_places.hpp"

namespace eaves::binary {
namespace {

std::vector<std::string> debug_folders() {
  std::vector<std::string> folders;
  const char* variable = std::getenv(debug_path_variable);
  std::istringstream list(variable != nullptr ? variable : "");
  for (std::string folder; std::getline(list, folder, ':');) folders.push_back(folder);
  return folders;
}

GElf_Word checksum_of(const ElfFile& file) {
  std::size_t size = 0;
  const char* bytes = elf_rawfile(file.handle(), &size);
  return static_cast<GElf_Word>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes), size));
}

}  // namespace

std::optional<ElfFile> find_debug_file(const ElfFile& module, std::vector<std::string>& notes) {
  const std::string build_id = module.build_id();
  GElf_Word checksum = 0;
  const char* link = dwelf_elf_gnu_debuglink(module.handle(), &checksum);
  std::string refusal;
  for (const std::string& path :
       debug_places(module.path(), build_id, link != nullptr ? link : "", debug_folders())) {
    std::optional<ElfFile> file = path != module.path() ? ElfFile::open(path) : std::nullopt;
    if (!file) continue;
    const bool damaged = file->is_damaged();
    if (!damaged &&
        (build_id.empty() ? checksum_of(*file) == checksum : file->build_id() == build_id)) {
      return file;
    }
    refusal = fmt::format("The debug file {} is {}, and was not used for {}.", path,
                          damaged ? "damaged" : "from another build", module.path());
  }
  if (!refusal.empty()) notes.push_back(refusal);
  return std::nullopt;
}

std::optional<ElfFile> embedded_debug_file(const ElfFile& module) {
  constexpr std::size_t most_bytes = 1 << 30;
  constexpr std::size_t usual_ratio = 8;
  const Bytes packed = contents_of(module.section_named(".gnu_debugdata"));
  for (std::size_t room = usual_ratio * packed.size(); room != 0 && room <= most_bytes; room *= 2) {
    std::vector<char> bytes(room);
    std::uint64_t memory_limit = most_bytes;
    std::size_t read = 0;
    std::size_t written = 0;
    const lzma_ret result =
        lzma_stream_buffer_decode(&memory_limit, 0, nullptr, packed.data(), &read, packed.size(),
                                  reinterpret_cast<std::uint8_t*>(bytes.data()), &written, room);
    if (result == LZMA_BUF_ERROR) continue;
    if (result != LZMA_OK) break;
    bytes.resize(written);
    return ElfFile::from_bytes(module.path(), std::move(bytes));
  }
  return std::nullopt;
}

}  // namespace eaves::binary
