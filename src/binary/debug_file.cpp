#include "binary/debug_file.hpp"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <zlib.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>

namespace eaves::binary {
namespace {

std::vector<std::string> debug_folders() {
  std::vector<std::string> folders;
  const char* variable = std::getenv("EAVES_DEBUG_PATH");
  std::istringstream list(variable != nullptr ? variable : "");
  for (std::string folder; std::getline(list, folder, ':');) folders.push_back(folder);
  folders.emplace_back(system_debug_folder);
  return folders;
}

std::vector<std::string> candidates(const std::string& module, const std::string& build_id,
                                    const char* link) {
  const std::vector<std::string> folders = debug_folders();
  const std::string home = std::filesystem::path(module).parent_path();
  std::vector<std::string> paths;
  if (link != nullptr) {
    paths = {fmt::format("{}/{}", home, link), fmt::format("{}/.debug/{}", home, link)};
  }
  for (const std::string& folder : folders) {
    if (build_id.size() > 2) {
      paths.push_back(fmt::format("{}/.build-id/{}/{}.debug", folder, build_id.substr(0, 2),
                                  build_id.substr(2)));
    }
    if (link != nullptr) paths.push_back(fmt::format("{}{}/{}", folder, home, link));
  }
  return paths;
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
  for (const std::string& path : candidates(module.path(), build_id, link)) {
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

}  // namespace eaves::binary
