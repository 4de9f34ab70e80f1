// What the ranks of an MPI job said to each other, and what each spent in collectives.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "profile/profile.hpp"
#include "views/model/cost.hpp"

namespace eaves::views {

struct MpiActivity {
  // The messages from one world rank to another, as one of the two counted them.
  struct Flow {
    std::int32_t sender;
    std::int32_t receiver;
    std::int64_t messages;
    std::int64_t bytes;
  };

  struct Collective {
    std::string name;
    std::uint32_t rank = 0;
    std::int64_t calls = 0;
    Cost cost;
  };

  // The rows below grow with the ranks, or their square, and are kept only `by_rank`.
  void add(const profile::Profile& profile, bool by_rank);

  bool any = false;  // whether any MPI function ran
  std::int64_t calls = 0;
  Cost cost;  // of the MPI functions, without the callbacks that they ran
  Volume messages;

  std::set<std::int32_t> ranks;  // that were read
  std::vector<Flow> sent;        // a pair is there once for each profile that knows of it
  std::vector<Flow> received;
  std::vector<Collective> collectives;
};

}  // namespace eaves::views
