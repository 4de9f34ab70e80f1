// A progress line for work whose length is not known beforehand.
#pragma once

#include <future>
#include <string_view>

namespace eaves::cli {

// While it lives, and once a second has passed, the last line of the terminal names the activity
// and the time so far. Nothing is written if stderr is no terminal, or from the background.
// It may start a thread, and nothing else should write to the terminal meanwhile.
class Busy {
 public:
  explicit Busy(std::string_view activity);
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() { end(); }

  // Wipes the line early.
  void end();

 private:
  std::promise<void> ended_;
  std::future<void> drawing_;
};

}  // namespace eaves::cli
