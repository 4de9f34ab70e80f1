// From the captures of all process images of one launch to their Profile.
//
// The images are gone through twice. The first pass learns which code ran (traces.hpp). From that,
// each routine is decoded and laid out once (body.hpp). The second pass hangs each context in the
// tree (frames.hpp) and adds up its counts (counter.hpp). Only one thread's counts are held at a
// time.
#pragma once

#include <functional>
#include <vector>

#include "capture/capture.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

// Reads one image, and may be called twice. Fails with Error if that is damaged.
using ImageReader = std::function<capture::Capture()>;

// `run` is kept, but for further notes, and for `complete` if an image is not.
profile::Profile build_profile(profile::Run run, const std::vector<ImageReader>& images);

}  // namespace eaves::collect
