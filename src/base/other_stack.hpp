#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace eaves {

// Does `work`, which must not throw, on the calling thread but on the given stack.
void run_on_stack(std::span<std::byte> stack, const std::function<void()>& work);

}  // namespace eaves
