#include "engine/system/memory_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "engine/engine.hpp"
#include "engine/system/memory.hpp"
#include "engine/translate/invalidation.hpp"

namespace eaves::engine {
namespace {

// Until the program has opened such a file, its writes cost nothing extra.
std::atomic<bool> has_opened_memory_file = false;
bool has_warned_of_foreign_code = false;

bool may_open_for_writing(const SystemCall& call) {
  switch (call.number) {
    case SYS_open: return (call.args[1] & O_ACCMODE) != O_RDONLY;
    case SYS_openat: return (call.args[2] & O_ACCMODE) != O_RDONLY;
    case SYS_creat:
    case SYS_openat2: return true;
    default: return false;
  }
}

// Returns the process or thread whose memory file `fd` is, or 0. fstatfs comes after the cheap
// tests, since on a network file system it asks the server.
int owner_of_memory(Engine& engine, int fd) {
  struct stat status {};
  struct statfs system {};
  if (failed(system_call(SYS_fstat, fd, &status)) ||
      status.st_mode != (S_IFREG | S_IRUSR | S_IWUSR) || status.st_size != 0 ||
      failed(system_call(SYS_fstatfs, fd, &system)) || system.f_type != PROC_SUPER_MAGIC)
    return 0;
  const Locked locked(engine.lock);
  const std::filesystem::path path = path_of_descriptor(fd);
  if (path.filename() != "mem") return 0;
  return static_cast<int>(std::strtol(path.parent_path().filename().c_str(), nullptr, 10));
}

// Needs the engine's lock. Forked processes have their code at the same addresses as this one.
void warn_of_foreign_write(Engine& engine, int process, Address address) {
  if (!engine.routines.is_code(address) || std::exchange(has_warned_of_foreign_code, true)) return;
  engine.journal.note(fmt::format(
      "{} rewrote code in process {}, which Eaves cannot follow: what had run there before went "
      "on running as it was.",
      engine.program, process));
}

void after_write(Engine& engine, const Thread& thread, const SystemCall& call, Address bytes) {
  const auto fd = static_cast<int>(call.args[0]);
  const int owner = owner_of_memory(engine, fd);
  if (owner == 0) return;
  const bool has_offset = call.number != SYS_write && call.number != SYS_writev &&
                          static_cast<std::int64_t>(call.args[3]) != -1;
  const Address begin = has_offset ? call.args[3] : system_call(SYS_lseek, fd, 0, SEEK_CUR) - bytes;

  const Locked locked(engine.lock);
  // Pids differ between namespaces, so the code is retired even if the memory seems another's.
  retire_code_in(engine, {align_down(begin), align_up(begin + bytes)});
  if (system_call(SYS_tgkill, thread.pid, owner, 0) != 0)
    warn_of_foreign_write(engine, owner, begin);
}

}  // namespace

void check_memory_file(Engine& engine, const Thread& thread, const SystemCall& call,
                       std::int64_t result) {
  if (call.number == SYS_ptrace &&
      (call.args[0] == PTRACE_POKETEXT || call.args[0] == PTRACE_POKEDATA)) {
    const Locked locked(engine.lock);
    return warn_of_foreign_write(engine, static_cast<int>(call.args[1]), call.args[2]);
  }
  if (!has_opened_memory_file) {
    if (may_open_for_writing(call) && owner_of_memory(engine, static_cast<int>(result)) != 0)
      has_opened_memory_file = true;
    return;
  }
  switch (call.number) {
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2: return after_write(engine, thread, call, result);
    default: return;
  }
}

}  // namespace eaves::engine
