// Says which of the programmer's variables the addresses of one process image lay in.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "capture/memory_trace.hpp"
#include "collect/attribution/frames.hpp"

namespace eaves::collect {

class VariableFinder {
 public:
  VariableFinder(const capture::Capture& capture, Frames& frames, Catalog& catalog,
                 const profile::Profile& profile)
      : capture_(capture), frames_(frames), catalog_(catalog), profile_(profile) {}

  // The variable that most of the samples lay in. A tie goes to the first.
  profile::Variable variable_of(std::span<const capture::AddressSample> address_samples);

 private:
  profile::Variable identify(const capture::AddressSample& address_sample);
  profile::Variable global(Address address);
  profile::Variable local(const capture::AddressSample& address_sample);
  std::optional<profile::Variable> thread_local_variable(
      const capture::AddressSample& address_sample);
  binary::Variables* module_with_thread_storage(std::uint64_t number);
  const profile::Variable& block_from(capture::ContextId allocator);

  const capture::Capture& capture_;
  Frames& frames_;
  Catalog& catalog_;
  const profile::Profile& profile_;
  std::unordered_map<capture::ContextId, profile::Variable> allocations_;
  std::optional<std::vector<binary::Variables*>> thread_storage_;  // by module number, less one
};

}  // namespace eaves::collect
