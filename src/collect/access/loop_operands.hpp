// Keeps the addresses and steps of hot code's memory operands. Those of one loop all come from the
// thread and context that were traced most, so that their addresses can be compared.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "collect/layout/body.hpp"
#include "memory/strides.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

class LoopOperands {
 public:
  void add(capture::ContextId context, const Body& body, const Step& step, std::uint32_t number,
           const memory::Strides& strides);
  void end_thread();
  // Stores the operands of the instructions that the profile has in its disassembly.
  void finish(profile::Profile& profile) const;

 private:
  // A loop without its inner ones, or a body's code outside all loops.
  using Region = std::pair<const Body*, SlotId>;
  struct Candidate {
    std::int64_t executions = 0;
    std::vector<profile::MemoryOperand> operands;
  };

  std::map<std::pair<Region, capture::ContextId>, Candidate> of_thread_;
  std::map<Region, Candidate> best_;
};

}  // namespace eaves::collect
