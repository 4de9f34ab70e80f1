// One run of a program under the engine, from its launch to its Profile.
//
//   Collection collection = Collection::create(result / "0.pending");
//   collection.run(program);
//   store(collection.read());
//   collection.discard();
//
// The captures lie in a private folder on local storage, because they hold hot mapped counters. A
// symbolic link in the result leads there, so that a later `eaves` can finish the work of one that
// was killed: it calls reopen() in place of create() and run().
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <utility>

#include "capture/capture.hpp"
#include "capture/launch.hpp"
#include "launch/capture_folder.hpp"
#include "launch/file_server.hpp"
#include "launch/program.hpp"
#include "launch/supervisor.hpp"
#include "profile/profile.hpp"
#include "survey/read_survey.hpp"

namespace eaves::launch {

class Collection {
 public:
  // `link` must not exist yet. Without one, nobody can finish the collection later.
  static Collection create(const std::filesystem::path& link = {});

  // Takes over a collection whose `eaves` is gone. Fails, saying why, if that is still at work, or
  // if the captures are on another machine, were removed, or belong to another user.
  static Collection reopen(const std::filesystem::path& link);

  // Opens a collection whose program is still running, to read what it has done so far.
  static Collection visit(const std::filesystem::path& link);

  Collection(Collection&&) = default;
  Collection& operator=(Collection&&) = delete;
  // Removes the captures, unless a link leads to them and the program was started.
  ~Collection();

  // `started` is called once the program has been forked, and may start threads.
  void when_started(std::function<void()> started) { when_started_ = std::move(started); }

  // To measure only a part of the run (selection.hpp), call this before run().
  void select(bool start_paused, const std::vector<std::string>& only);

  // Lifts the budget on calling contexts. Call it before run().
  void keep_all_contexts() { keeps_all_contexts_ = true; }

  // To log events, call this before run().
  void allow_events(std::uint64_t budget_bytes) { event_bytes_ = budget_bytes; }

  // Shows CPython's own C functions in place of Python's. Call it before run().
  void hide_python_frames() { python_frames_ = false; }

  // Runs the program to its end, and returns its wait status. Meanwhile the program owns the
  // terminal, and signals sent to us are passed on to it. Call this while there is only one thread.
  int run(const Program& program, const capture::Tracing& tracing = {});

  // The same, but the program runs natively and is only sampled.
  int survey(const Program& program);

  // After reopen(): fails unless this version of Eaves can read the captures.
  void check_revision() const;

  // All but `machine` and `roofs` is filled in. Damaged captures give notes, not failure.
  [[nodiscard]] profile::Profile read();

  // The rank and size that MPI gave the program, if it used MPI. A survey never knows them.
  [[nodiscard]] std::optional<capture::MpiWorld> mpi_world() const;

  // After read(): the bytes of the file of events (trace/recording.hpp), if there are any.
  [[nodiscard]] const std::string& events() const { return events_; }

  // Whether a later `eaves` can still finish the collection if this one fails.
  [[nodiscard]] bool is_kept() const { return worth_keeping_; }

  // How long read() waited for processes that outlived the program.
  [[nodiscard]] std::chrono::nanoseconds lingering() const { return lingering_; }

  // Removes the captures and the link. Call it once the profile is safely stored.
  void discard();

 private:
  explicit Collection(CaptureFolder folder) : folder_(std::move(folder)) {}

  int launch(const Program& program, const Command& command, const std::function<void()>& started);
  void recover_removed_files();

  CaptureFolder folder_;
  std::unique_ptr<FileServer> files_ = std::make_unique<FileServer>();
  std::unique_ptr<survey::Reading> reading_;  // of a survey that we have run
  std::chrono::nanoseconds lingering_{};
  std::function<void()> when_started_ = [] {};
  bool is_visit_ = false;
  std::uint64_t event_bytes_ = 0;
  std::string events_;
  bool worth_keeping_ = false;
  bool start_paused_ = false;
  bool python_frames_ = true;
  bool keeps_all_contexts_ = false;
  bool has_lost_files_ = false;
};

}  // namespace eaves::launch
