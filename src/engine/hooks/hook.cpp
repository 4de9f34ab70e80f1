#include "engine/hooks/hook.hpp"

#include "engine/hooks/markers.hpp"
#include "engine/hooks/openmp.hpp"
#include "engine/watch/allocators.hpp"

namespace eaves::engine {

const Hook* find_hook(std::string_view name) {
  if (const Hook* hook = find_marker_hook(name)) return hook;
  if (const Hook* hook = find_heap_hook(name)) return hook;
  return find_openmp_hook(name);
}

}  // namespace eaves::engine
