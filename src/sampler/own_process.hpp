// The thread that a signal has interrupted, as the unwinder's Target. All of this is safe in a
// signal handler: it takes no lock, and the stack is probed before it is read.
#pragma once

#include <link.h>

#include <array>
#include <climits>

#include "sampler/loaded_objects.hpp"
#include "survey/unwind.hpp"

namespace eaves::sampler {

// One for each thread.
class OwnProcess final : public survey::Target {
 public:
  // Call this once, first. Returns false if the C library is not one that we can work with.
  static bool prepare(survey::SampleStore& opened);

  // Call this before each walk.
  void forget_stack() {
    readable_page_ = 0;
    objects_.distrust();
  }

  Code code_at(Address address) override;
  std::optional<std::uint64_t> word_at(Address address) override;

 private:
  // A library that is loaded where another was closed may differ from it only in its name.
  struct Known {
    const link_map* map;
    std::uint64_t name_hash;
    survey::Ref module;
  };

  survey::Ref module_of(const link_map& map, Address start);
  const char* absolute(const char* path);

  Address readable_page_ = 0;
  LoadedObjects objects_;
  std::array<Known, 61> known_;
  std::array<char, PATH_MAX> path_;
};

}  // namespace eaves::sampler
