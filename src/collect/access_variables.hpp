// Says which of the programmer's variables the addresses of one process image lay in.
#pragma once

#include <span>
#include <unordered_map>

#include "capture/watched.hpp"
#include "collect/frames.hpp"

namespace eaves::collect {

class VariableFinder {
 public:
  VariableFinder(const capture::Capture& capture, Frames& frames, Catalog& catalog,
                 const profile::Profile& profile)
      : capture_(capture), frames_(frames), catalog_(catalog), profile_(profile) {}

  // What most of them were; of equals, the first.
  profile::Variable variable_of(std::span<const capture::Sighting> sightings);

 private:
  profile::Variable identify(const capture::Sighting& sighting);
  profile::Variable global(Address address);
  profile::Variable local(const capture::Sighting& sighting);
  profile::Location allocation_of(capture::ContextId allocator);

  const capture::Capture& capture_;
  Frames& frames_;
  Catalog& catalog_;
  const profile::Profile& profile_;
  std::unordered_map<capture::ContextId, profile::Location> allocations_;
};

// Whether the code at `location` in `function` is the user's own, and not a system header's or a
// system library's.
bool is_users(const profile::Profile& profile, profile::FunctionId function,
              profile::Location location);

}  // namespace eaves::collect
