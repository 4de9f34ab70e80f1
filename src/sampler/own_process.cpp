#include "sampler/own_process.hpp"

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

// NOLINTBEGIN(performance-no-int-to-ptr): the program's addresses are our own here
namespace eaves::sampler {
namespace {

constexpr Address page_bytes = 4096;

survey::SampleStore* own_sample_store;
survey::Ref executable;
survey::Ref vdso;

}  // namespace

bool OwnProcess::prepare(survey::SampleStore& opened) {
  if (!LoadedObjects::are_listed()) return false;
  own_sample_store = &opened;
  OwnProcess process{};
  // Where the loader is run as a program, the kernel knows only that.
  const bool has_path =
      getauxval(AT_BASE) != 0 && readlink("/proc/self/exe", process.path_.data(), PATH_MAX - 1) > 0;
  executable = own_sample_store->module(
      has_path ? process.path_.data()
               : process.absolute(reinterpret_cast<const char*>(getauxval(AT_EXECFN))));
  vdso = own_sample_store->module("[vdso]");
  return true;
}

const char* OwnProcess::absolute(const char* path) {
  if (*path == '/' || syscall(SYS_getcwd, path_.data(), path_.size()) <= 0) return path;
  const std::size_t folder = std::strlen(path_.data());
  const std::size_t rest = std::strlen(path) + 1;
  if (folder + 1 + rest > path_.size()) return path;
  path_[folder] = '/';
  std::memcpy(&path_[folder + 1], path, rest);
  return path_.data();
}

survey::Ref OwnProcess::module_of(const link_map& map, Address start) {
  if (start == getauxval(AT_SYSINFO_EHDR)) return vdso;
  if (*map.l_name == '\0') return executable;
  std::uint64_t hash = start;
  for (const char* letter = map.l_name; *letter != '\0'; ++letter) hash = hash * 131 + *letter;
  Known& known = known_[hash % known_.size()];
  if (known.map != &map || known.name_hash != hash) {
    known = {&map, hash, own_sample_store->module(absolute(map.l_name))};
  }
  return known.module;
}

survey::Target::Code OwnProcess::code_at(Address address) {
  const std::optional<LoadedObject> found = objects_.find(address);
  if (!found) return {};
  Code code{.bias = found->map->l_addr, .is_ours = found->map->l_ld == _DYNAMIC};
  if (!code.is_ours) code.module = module_of(*found->map, found->start);
  if (const Address table = found->unwind_table; table != 0) {
    // The tables are trusted, as they are by every exception.
    constexpr Address reach = Address{1} << 30;
    const Address first = table - std::min(table - page_bytes, reach);
    const ByteRange module{{reinterpret_cast<const std::uint8_t*>(first), 2 * reach - 1},
                           first - code.bias};
    code.entry = survey::search_unwind_table(module, table - code.bias, address - code.bias);
  }
  return code;
}

std::optional<std::uint64_t> OwnProcess::word_at(Address address) {
  if (address % 8 != 0 || address < page_bytes) return std::nullopt;
  if (address / page_bytes != readable_page_ && !is_readable(address)) return std::nullopt;
  readable_page_ = address / page_bytes;
  return *reinterpret_cast<const std::uint64_t*>(address);
}

}  // namespace eaves::sampler
// NOLINTEND(performance-no-int-to-ptr)
