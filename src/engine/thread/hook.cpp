#include "engine/thread/hook.hpp"

#include <algorithm>
#include <cstring>

#include "engine/clients/handover/runtimes.hpp"
#include "engine/clients/memory_tracing/allocators.hpp"
#include "engine/clients/regions/markers.hpp"

namespace eaves::engine {

const Hook* find_hook(std::string_view name) {
  if (const Hook* hook = find_marker_hook(name)) return hook;
  if (const Hook* hook = find_heap_hook(name)) return hook;
  return find_runtime_hook(name);
}

std::string read_text(const Gate& gate, Address address, std::size_t size) {
  std::string text(size, '\0');
  const std::size_t in_page = std::min(size, page_bytes - address % page_bytes);
  if (!gate.copy(text.data(), pointer_to(address), in_page)) return {};
  if (text.find('\0') >= in_page)
    gate.copy(text.data() + in_page, pointer_to(address + in_page), size - in_page);
  text.resize(std::strlen(text.c_str()));
  return text;
}

}  // namespace eaves::engine
