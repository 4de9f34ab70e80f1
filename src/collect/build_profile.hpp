// Builds one Profile from the captures of all process images of a launch.
//
// Each image is read twice. The first pass learns which code ran (coverage.hpp). From that,
// each routine is decoded and laid out once (body.hpp). The second pass maps each context to a node
// of the tree (frames.hpp) and adds up its counts (counter.hpp). Only one thread's counts are held
// at a time.
#pragma once

#include <functional>
#include <vector>

#include "capture/capture.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

struct EventRequest;

// Reads one image, and may be called twice. Fails with Error if that is damaged.
using ImageReader = std::function<capture::Capture()>;

// The profile gets `run`, with further notes, and is marked incomplete if any image is. `only`
// names the functions and regions beneath which work is kept; without any, all is (selection.hpp).
profile::Profile build_profile(profile::Run run, const std::vector<ImageReader>& images,
                               std::vector<std::string> only = {}, EventRequest* events = nullptr);

}  // namespace eaves::collect
