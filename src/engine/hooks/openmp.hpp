// Puts the work of an OpenMP region under the context that opened it, whichever thread does it.
//
// The runtime's entry points are hooked to learn which function is a region's body. Any indirect
// call of that function then `adopts` the region's context (tree/links.hpp).
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <string_view>
#include <utility>

#include "engine/code/routine.hpp"
#include "engine/hooks/hook.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

const Hook* find_openmp_hook(std::string_view name);

class ParallelRegions {
 public:
  // `data` is what the body will get as its first argument, where that is known.
  void open(Engine& engine, Context& opener, Address body, Address data);

  // Needs no lock. Threads can open the same region at once, from different contexts: the body's
  // argument tells those apart.
  [[nodiscard]] Context* context_of(const Routine& body, Address data) const {
    const Opening& opening = openings_[index_of(data)];
    Context* context = opening.context;
    const bool matches = opening.data == data && context != nullptr && context->routine == &body;
    return matches ? context : body.region.load();
  }

 private:
  struct Opening {
    std::atomic<Address> data;
    std::atomic<Context*> context;
  };
  static constexpr std::size_t opening_count = 509;
  static std::size_t index_of(Address data) { return data % opening_count; }

  std::array<Opening, opening_count> openings_{};
  std::map<std::pair<const Context*, const Routine*>, Context*> contexts_;  // by opener and body
};

}  // namespace eaves::engine
