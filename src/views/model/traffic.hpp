// Sums the messages between the ranks of an MPI job, and the cost of their MPI calls.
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

  // Flows and collectives grow with the ranks, or with their square, so they are kept only if
  // `by_rank` is set.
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
