// Converts a sample store to a Profile by way of a Capture, so that a survey's functions, loops and
// lines are named by the same code as those of a counted run.
#pragma once

#include <filesystem>
#include <functional>
#include <future>
#include <string_view>
#include <vector>

#include "capture/capture.hpp"
#include "profile/names.hpp"
#include "profile/profile.hpp"
#include "survey/contexts.hpp"

namespace eaves::survey {

using ProfileBuilder = std::function<profile::Profile(const capture::Capture&)>;

class Reading {
 public:
  // Fails if the sample store cannot be opened.
  explicit Reading(const std::filesystem::path& path);
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading();

  // Starts a thread that recovers the control flow of sampled functions, so that few are left when
  // the program ends. It polls less and less often, since most functions are met early.
  void follow();

  // Call it once.
  profile::Profile finish(const ProfileBuilder& build);

 private:
  // Returns the cells.
  std::vector<SampleStore::Cell> catch_up();
  void stop_following();

  SampleStore samples_;
  capture::Capture capture_{.ending = capture::Ending::exited, .is_counted = false};
  Contexts contexts_{samples_, capture_};
  std::promise<void> ended_;
  std::future<void> follower_;
};

// The root node of a row without code, which is added if the profile lacks it.
profile::NodeId stand_in(profile::Profile& profile, const profile::StandIn& row);

}  // namespace eaves::survey
