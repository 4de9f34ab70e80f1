#include "engine/hooks/hook.hpp"

#include "engine/hooks/openmp.hpp"

namespace eaves::engine {

const Hook* find_hook(std::string_view name) { return find_openmp_hook(name); }

}  // namespace eaves::engine
