#include "engine/system/exec.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "engine/core/descriptors.hpp"
#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"
#include "engine/signals/actions.hpp"
#include "engine/signals/termination.hpp"
#include "engine/system/own_path.hpp"
#include "engine/system/seccomp.hpp"

namespace eaves::engine {
namespace {

using Strings = std::vector<std::string>;
using Verdict = capture::Executable::Verdict;

bool read_strings(Address list, Strings& strings) {
  for (Address address = 0; list != 0; list += sizeof address) {
    if (!safe_read(address, list)) return false;
    if (address == 0) break;
    std::optional<std::string> text = safe_read_text(address);
    if (!text) return false;
    strings.push_back(std::move(*text));
  }
  return true;
}

// Tests access with the process's effective user and groups.
bool may_access(const std::string& path, int mode) {
  return faccessat(AT_FDCWD, path.c_str(), mode, AT_EACCESS) == 0;
}

class Exec {
 public:
  Exec(Engine& engine, Thread& thread, const SystemCall& call)
      : engine_(engine), thread_(thread), call_(call) {}

  // Returns 0 or minus errno. Needs the engine's lock.
  std::int64_t prepare() {
    const bool at = call_.number == SYS_execveat;
    const std::span args = std::span(call_.args).subspan(at ? 1 : 0);
    std::optional<std::string> given = safe_read_text(args[0]);
    Strings arguments;
    Strings environment;
    if (!given || !read_strings(args[1], arguments) || !read_strings(args[2], environment))
      return -EFAULT;
    std::string& path = *given;
    if (path.empty() && !(at && (args[3] & AT_EMPTY_PATH) != 0)) return -ENOENT;
    const int folder = at && !path.starts_with('/') ? static_cast<int>(call_.args[0]) : AT_FDCWD;
    if (folder != AT_FDCWD)
      path = fmt::format("/dev/fd/{}{}{}", folder, path.empty() ? "" : "/", path);

    const bool is_own = names_own_executable(thread_, path);
    capture::Executable program;
    with_spare_descriptors([&] {
      errno = 0;
      program = capture::examine(is_own ? engine_.program : path, arguments);
      return errno != EMFILE;
    });
    program.name = path;
    capture::Settings settings = engine_.settings;
    engine_.clients.notify(&Client::executing, thread_, program, settings);
    if (program.verdict == Verdict::runnable && !can_reach_eaves()) {
      program.verdict = Verdict::native_only;
      program.reason = "it was started where Eaves' own files are out of reach";
    }
    verdict_ = program.verdict;
    if (program.verdict == Verdict::runnable) {
      keep_reachable(program);
      run_engine(program, std::move(settings), environment);
    } else if (program.verdict == Verdict::native_only ||
               (program.error == ENOEXEC && filter_of(thread_) == nullptr)) {
      // The kernel may know an interpreter for the file. That is not tried under a seccomp filter,
      // which would have to be installed first and could not be removed if the exec failed.
      note_ = &engine_.journal.note(
          fmt::format("{} ran natively and is not counted: {}.", path, program.reason));
    } else {
      return -program.error;
    }
    return 0;
  }

  // Returns only on failure.
  std::int64_t perform() {
    finish_recording(engine_, thread_, capture::Ending::replaced);
    std::int64_t result = Stubs::abandoned;
    thread_.at_safe_point = true;
    if (hand_back_signals(engine_, thread_)) result = replace_image();
    thread_.process->limits.install();
    reclaim_signals(engine_, thread_);
    resume_recording(engine_, thread_);
    engine_.threads.leave_safe_point(thread_);
    if (note_ != nullptr) note_->withdrawn = true;
    if (kept_ >= 0) system_call(SYS_close, kept_);
    return result;
  }

 private:
  // After a change of user, the `eaves` that launched the program hands out the files. That does
  // not help after a chroot, where the engine's libraries are missing.
  bool can_reach_eaves() {
    const capture::Settings& settings = engine_.settings;
    if (!may_access(settings.engine, X_OK)) {
      if (errno != EACCES) return false;
      engine_file_ = capture::request_engine(settings.server);
      return engine_file_ &&
             faccessat(engine_file_.get(), "", X_OK, AT_EACCESS | AT_EMPTY_PATH) == 0;
    }
    return may_access(settings.folder, W_OK) || with_spare_descriptors([&] {
             return static_cast<bool>(capture::request_engine(settings.server));
           });
  }

  // A native program gets its limits and filters from the kernel. The next engine gets them in its
  // settings, and needs a few descriptors to start.
  std::int64_t replace_image() {
    if (verdict_ == Verdict::runnable) {
      lift_limit(RLIMIT_NOFILE);
    } else {
      thread_.process->limits.hand_over(verdict_ == Verdict::native_only);
      if (const std::int64_t error = hand_over_filters(filter_of(thread_))) return error;
    }
    return engine_.stubs().system_call(&call_);
  }

  // A path through a descriptor may lead nowhere after the exec. The next engine closes `kept_`.
  void keep_reachable(capture::Executable& program) {
    if (!program.elf.starts_with("/dev/fd/") && !program.elf.starts_with("/proc/self/fd/")) return;
    kept_ = open(program.elf.c_str(), O_RDONLY);
    program.elf = fmt::format("{}{}", kept_descriptor_prefix, kept_);
  }

  void run_engine(const capture::Executable& program, capture::Settings settings,
                  const Strings& environment) {
    Strings& strings = thread_.exec_strings = program.arguments;
    settings.limits = thread_.process->limits.pack();
    settings.seccomp_filters = pack_filters(thread_);
    for (std::string& variable : capture::engine_environment(settings, program, environment))
      strings.push_back(std::move(variable));
    std::vector<const char*>& pointers = thread_.exec_pointers = {};
    for (const std::string& text : strings) pointers.push_back(text.c_str());
    const std::size_t count = program.arguments.size();
    pointers.insert(pointers.begin() + static_cast<std::ptrdiff_t>(count), nullptr);
    pointers.push_back(nullptr);
    call_ = {
        SYS_execve,
        {word(engine_.settings.engine.c_str()), word(pointers.data()), word(&pointers[count + 1])}};
    if (engine_file_) {
      call_ = {SYS_execveat,
               {word(engine_file_.get()), word(""), call_.args[1], call_.args[2], AT_EMPTY_PATH}};
    }
  }

  Engine& engine_;
  Thread& thread_;
  SystemCall call_;
  format::NoteRecord* note_ = nullptr;
  Verdict verdict_ = Verdict::refused;
  Descriptor engine_file_;
  int kept_ = -1;
};

}  // namespace

std::int64_t sys_exec(Engine& engine, Thread& thread, const SystemCall& call) {
  Exec exec(engine, thread, call);
  std::unique_lock locked(engine.lock);
  if (const std::int64_t error = exec.prepare()) return error;
  locked.unlock();
  return exec.perform();
}

}  // namespace eaves::engine
