#pragma once

#include <future>
#include <utility>

namespace eaves {

// Runs `work` on another thread. If no thread can be created, it runs when the result is awaited.
template <typename Work>
auto meanwhile(Work work) {
  return std::async(std::launch::async | std::launch::deferred, std::move(work));
}

}  // namespace eaves
