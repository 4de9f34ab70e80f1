// --access and the options that go with it.
#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "capture/launch.hpp"
#include "cli/command.hpp"
#include "launch/program.hpp"
#include "profile/profile.hpp"

namespace eaves::cli {

struct AccessOptions {
  std::string mode = "off";
  std::string loop;
  std::string caches;
  bool no_stack_variables = false;
  bool no_heap_variables = false;

  Options options();

  [[nodiscard]] bool asks_for_more() const { return mode == "bursts" || mode == "exact"; }

  // Fails if the options contradict each other, or if the caches are not known.
  [[nodiscard]] capture::Tracing settings() const;

  // Spares exact mode all but the functions that --loop can mean, if those can be found beforehand.
  void confine(capture::Tracing& tracing, const launch::Program& program) const;

  // A plain run models only the part of L3 that was found to keep a program's data.
  void fit_last_level(capture::Tracing& tracing, const machine::Constants& constants) const;

  // Notes --cache in the profile, and narrows it to --loop. If that matches nothing, the profile
  // stays whole, and this says why.
  [[nodiscard]] std::optional<Error> narrow(profile::Profile& profile,
                                            const capture::Tracing& tracing) const;
};

}  // namespace eaves::cli
