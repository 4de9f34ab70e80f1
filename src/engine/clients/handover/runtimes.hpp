// The functions by which a program hands work to other threads: those of OpenMP (libgomp and
// libomp), TBB, OpenBLAS and std::async. handovers.hpp says what their hooks achieve.
#pragma once

#include <string_view>

#include "engine/thread/hook.hpp"

namespace eaves::engine {

const Hook* find_runtime_hook(std::string_view name);

}  // namespace eaves::engine
