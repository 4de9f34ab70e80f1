// Samples a natively running program and its children into a new sample store: by perf_event where
// the kernel allows that, and otherwise by preloading eaves-sampler.so.
//
//   Sampling sampling(path, executable, sampler);
//   start the program with sampling.environment(own), then call sampling.begin()
//   wait for the program, then call sampling.end()
#pragma once

#include <filesystem>
#include <functional>
#include <future>
#include <string>
#include <vector>

#include "capture/launch.hpp"
#include "survey/event_ring.hpp"
#include "survey/sample_store.hpp"

namespace eaves::survey {

// Fails if neither perf_event nor the preloaded sampler can serve the program.
void check_can_sample(const capture::Executable& program);

class Sampling {
 public:
  // `find_sampler` gives the library's path.
  Sampling(std::filesystem::path path, const capture::Executable& program,
           const std::function<std::string()>& find_sampler);
  Sampling(const Sampling&) = delete;
  Sampling& operator=(const Sampling&) = delete;
  ~Sampling();

  [[nodiscard]] std::vector<std::string> environment(std::vector<std::string> variables) const;

  // This may start a thread, so call it after the fork.
  void begin();
  void end();

 private:
  void create_sample_store();
  void read_events();
  void stop_reading();

  std::filesystem::path path_;
  Descriptor file_;
  SampleStore samples_;
  std::string preloaded_;
  std::vector<EventRing> rings_;
  Descriptor stop_;
  std::future<void> reader_;
  std::int64_t user_ns_ = 0;  // what our earlier children have used
  std::int64_t system_ns_ = 0;
};

}  // namespace eaves::survey
