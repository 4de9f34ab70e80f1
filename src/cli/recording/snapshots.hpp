// Leaves a recent state of a running program in its result. The captures lie on the node's local
// storage, so without this, a job that is killed on nodes that are then wiped would lose
// everything.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "store/folder.hpp"

namespace eaves::cli {

// Each snapshot is written by an `eaves` of its own, which is started with this option. So its
// memory goes back to the program each time, and it can be stopped at any moment.
inline constexpr std::string_view snapshot_option = "--write-snapshot";
// What that `eaves` does with the words after the option.
void write_snapshot(std::span<const std::string> words);

class Snapshots {
 public:
  // Reads EAVES_SNAPSHOT_SECONDS, and fails if that is no number.
  Snapshots();
  Snapshots(const Snapshots&) = delete;
  Snapshots& operator=(const Snapshots&) = delete;
  ~Snapshots() { stop(); }

  // This starts a thread, so call it once the program has been forked.
  void start(const store::Folder& folder, std::uint32_t rank);
  // Gives up a snapshot that is being written.
  void stop();

 private:
  using Seconds = std::chrono::duration<double>;

  void repeat();
  void take(std::unique_lock<std::mutex>& lock);

  std::vector<std::string> command_;
  Seconds shortest_interval_;
  bool is_interval_fixed_;
  std::thread thread_;
  std::mutex mutex_;
  std::condition_variable stopped_;
  bool is_stopped_ = false;
  pid_t writer_ = 0;
};

}  // namespace eaves::cli
