#include "engine/system/own_path.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <charconv>

#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"
#include "engine/system/calls.hpp"

namespace eaves::engine {
namespace {

// Which argument is a path that the call follows, or whose link it reads.
std::optional<std::size_t> path_argument(const SystemCall& call) {
  const auto unless = [&](std::size_t flags, std::uint64_t flag, std::size_t path) {
    return (call.args[flags] & flag) != 0 ? std::nullopt : std::optional(path);
  };
  switch (call.number) {
    case SYS_readlink:
    case SYS_stat: return 0;
    case SYS_readlinkat:
    case SYS_openat2: return 1;
    case SYS_open: return unless(1, O_NOFOLLOW, 0);
    case SYS_openat: return unless(2, O_NOFOLLOW, 1);
    case SYS_newfstatat: return unless(3, AT_SYMLINK_NOFOLLOW, 1);
    case SYS_statx: return unless(2, AT_SYMLINK_NOFOLLOW, 1);
    default: return std::nullopt;
  }
}

}  // namespace

bool names_own_executable(const Thread& thread, std::string_view path) {
  constexpr std::string_view head = "/proc/";
  constexpr std::string_view tail = "/exe";
  if (!path.starts_with(head) || !path.substr(head.size()).ends_with(tail)) return false;
  const std::string_view who = path.substr(head.size(), path.size() - head.size() - tail.size());
  std::int32_t pid = 0;
  return who == "self" || who == "thread-self" ||
         (std::from_chars(who.begin(), who.end(), pid).ptr == who.end() && pid == thread.pid);
}

std::optional<std::int64_t> answer_for_own_path(Engine& engine, Thread& thread, SystemCall call) {
  const std::optional<std::size_t> path = path_argument(call);
  if (!path) return std::nullopt;
  // A short path may end just before an unmapped page; what has been copied by then is enough.
  std::array<char, 32> start{};
  safe_copy(start.data(), pointer_to(call.args[*path]), start.size() - 1);
  if (!names_own_executable(thread, start.data())) return std::nullopt;

  const std::string& program = engine.program;
  if (call.number != SYS_readlink && call.number != SYS_readlinkat) {
    call.args[*path] = word(program.c_str());
    return pass_on(engine, thread, call);
  }
  const auto room = static_cast<int>(call.args[*path + 2]);
  if (room <= 0) return -EINVAL;
  const std::size_t size = std::min<std::size_t>(program.size(), room);
  return safe_copy(pointer_to(call.args[*path + 1]), program.data(), size) ? size : -EFAULT;
}

}  // namespace eaves::engine
