#pragma once

#include <future>
#include <utility>

namespace eaves {

// Does `work` on another thread. Where none can be had, that is done when it is waited for.
template <typename Work>
auto meanwhile(Work work) {
  return std::async(std::launch::async | std::launch::deferred, std::move(work));
}

}  // namespace eaves
