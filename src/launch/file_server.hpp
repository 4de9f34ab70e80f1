// Makes the engine's capture files while the program runs (capture/file_request.hpp), and keeps
// each of them open. So the program cannot lose them by giving up its rights, nor by removing the
// folder that they lie in.
#pragma once

#include <filesystem>
#include <thread>
#include <utility>
#include <vector>

#include "base/file.hpp"
#include "capture/file_request.hpp"
#include "launch/spilling.hpp"

namespace eaves::launch {

class FileServer {
 public:
  FileServer() = default;
  FileServer(const FileServer&) = delete;
  FileServer& operator=(const FileServer&) = delete;
  ~FileServer() { stop(); }

  // From now on, requests for files in `captures` are queued.
  capture::ServerKey listen(std::filesystem::path captures, std::filesystem::path engine);
  // Keeps open the files that are in `folder` now.
  void hold_files_in(const std::filesystem::path& folder);

  // This starts a thread and raises the limit on descriptors, so call it after the fork.
  void start();
  void stop();

  // The rest is for after stop().
  [[nodiscard]] bool has_removed_files() const;
  // False if there were more files than descriptors to hold them.
  [[nodiscard]] bool holds_all() const { return holds_all_; }
  // Gives each file that was beneath `from` the same name beneath `to`. These names are links to
  // our descriptors, and so serve only this process.
  void link_files(const std::filesystem::path& from, const std::filesystem::path& to) const;

 private:
  void serve();
  Descriptor open_for(const capture::FileRequest& request);
  bool hold(const std::filesystem::path& path, const Descriptor& file);

  std::filesystem::path captures_;
  std::filesystem::path engine_;
  capture::ServerKey key_;
  Descriptor socket_;
  std::thread thread_;
  std::vector<HeldFile> held_;
  Spilling spilling_;
  std::size_t most_held_ = 0;
  bool holds_all_ = true;
};

}  // namespace eaves::launch
