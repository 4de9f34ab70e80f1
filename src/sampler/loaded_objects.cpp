#include "sampler/loaded_objects.hpp"

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <span>

// A child that uses another C library must still start.
#pragma weak _r_debug

// NOLINTBEGIN(performance-no-int-to-ptr): the program's addresses are our own here
namespace eaves::sampler {
namespace {

// A list that is being changed may have a cycle.
constexpr int most_objects = 1 << 14;

// From version 2 on, the lists of dlmopen's namespaces are chained.
struct Namespace {
  r_debug list;
  const Namespace* next;
};

template <typename T>
bool can_read(const T* first, std::size_t count = 1) {
  const auto address = reinterpret_cast<Address>(first);
  return address != 0 && is_readable(address) && is_readable(address + count * sizeof(T) - 8);
}

// A library's first segment begins with its ELF header, at its load bias.
std::span<const Elf64_Phdr> segments_of(const link_map& map) {
  if (&map == _r_debug.r_map)
    return {reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(map.l_addr);
  if (!can_read(header) || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return {};
  const auto* first = reinterpret_cast<const Elf64_Phdr*>(map.l_addr + header->e_phoff);
  if (!can_read(first, header->e_phnum)) return {};
  return {first, header->e_phnum};
}

// The result holds no address unless `map` describes what is loaded now.
LoadedObject describe(const link_map* map) {
  if (!can_read(map)) return {};
  LoadedObject object{.map = map, .start = ~Address{0}};
  bool is_its_own = false;
  for (const Elf64_Phdr& segment : segments_of(*map)) {
    const Address start = map->l_addr + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC) is_its_own = start == reinterpret_cast<Address>(map->l_ld);
    if (segment.p_type == PT_GNU_EH_FRAME) object.unwind_table = start;
    if (segment.p_type != PT_LOAD) continue;
    object.start = std::min(object.start, start);
    object.end = std::max(object.end, start + segment.p_memsz);
  }
  return is_its_own ? object : LoadedObject{};
}

// Objects do not overlap, so only the one with the highest bias below an address can hold it.
const link_map* nearest_below(Address address) {
  const link_map* nearest = nullptr;
  Address bias = 0;
  int left = most_objects;
  for (const auto* space = reinterpret_cast<const Namespace*>(&_r_debug); space != nullptr;
       space = space->list.r_version >= 2 ? space->next : nullptr) {
    for (const link_map* map = space->list.r_map; left-- > 0 && can_read(map); map = map->l_next) {
      if (map->l_addr > address || (nearest != nullptr && map->l_addr <= bias)) continue;
      nearest = map;
      bias = map->l_addr;
    }
  }
  return nearest;
}

}  // namespace

// The kernel reads the set before it looks at the request, which is invalid.
bool is_readable(Address address) {
  return syscall(SYS_rt_sigprocmask, -1, address, nullptr, 8) != 0 && errno == EINVAL;
}

bool LoadedObjects::are_listed() { return &_r_debug != nullptr; }

std::optional<LoadedObject> LoadedObjects::find(Address address) {
  for (std::size_t i = 0; i < remembered; ++i) {
    if (!recent_[i].holds(address)) continue;
    if (!trusted_[i]) recent_[i] = describe(recent_[i].map);
    trusted_[i] = true;
    if (recent_[i].holds(address)) return recent_[i];
  }
  const LoadedObject found = describe(nearest_below(address));
  if (!found.holds(address)) return std::nullopt;
  recent_[oldest_] = found;
  trusted_[oldest_] = true;
  oldest_ = (oldest_ + 1) % remembered;
  return found;
}

}  // namespace eaves::sampler
// NOLINTEND(performance-no-int-to-ptr)
