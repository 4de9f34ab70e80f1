// From a book to a Profile, by way of a Capture, so that a survey's functions, loops and lines are
// named by the same code as those of a counted run.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "capture/capture.hpp"
#include "profile/profile.hpp"

namespace eaves::survey {

using ProfileBuilder = std::function<profile::Profile(const capture::Capture&)>;

// Fails if the book cannot be opened.
profile::Profile read_survey(const std::filesystem::path& path, const ProfileBuilder& build);

// A root that stands for no code, made if there is none of that name.
profile::NodeId stand_in(profile::Profile& profile, std::string_view name);

}  // namespace eaves::survey
