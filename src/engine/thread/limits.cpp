#include "engine/thread/limits.hpp"

#include <fmt/core.h>
#include <linux/capability.h>

#include <algorithm>
#include <cerrno>
#include <span>
#include <sstream>

#include "engine/core/own_memory.hpp"

namespace eaves::engine {
namespace {

bool may_raise_hard_limits() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  system_call(SYS_capget, &header, sets.data());
  return (sets[0].effective & CAP_TO_MASK(CAP_SYS_RESOURCE)) != 0;
}

}  // namespace

void Limits::start(const std::string& packed) {
  std::istringstream numbers(packed);
  for (Limit& limit : limits_) {
    limit.own = kernel_limit(limit.resource);
    if (!packed.empty()) numbers >> limit.own.rlim_cur >> limit.own.rlim_max;
  }
  install();
}

std::string Limits::pack() {
  std::string packed;
  for (const Limit& limit : limits_) {
    const rlimit own = get(limit.resource);
    packed += fmt::format("{} {} ", own.rlim_cur, own.rlim_max);
  }
  return packed;
}

bool Limits::manages(std::uint64_t resource) {
  return std::ranges::count(Limits().limits_, static_cast<int>(resource), &Limit::resource) != 0;
}

std::int64_t Limits::install(Limit& limit, rlimit own) {
  const rlim_t hard = std::max(own.rlim_max, kernel_limit(limit.resource).rlim_max);
  const rlimit installed{limit.resource == RLIMIT_NOFILE ? own.rlim_cur : hard, hard};
  const std::int64_t result = set_kernel_limit(limit.resource, installed);
  if (result == 0) limit = {limit.resource, own, installed};
  return result;
}

void Limits::install() {
  for (Limit& limit : limits_) install(limit, limit.own);
}

// Another process may have changed the limit with prlimit(2).
Limits::Limit& Limits::refreshed(int resource) {
  Limit& limit = *std::ranges::find(limits_, resource, &Limit::resource);
  const rlimit now = kernel_limit(resource);
  if (now.rlim_cur != limit.installed.rlim_cur || now.rlim_max != limit.installed.rlim_max)
    install(limit, now);
  return limit;
}

rlimit Limits::get(int resource) { return refreshed(resource).own; }

std::int64_t Limits::set(int resource, rlimit wanted) {
  Limit& limit = refreshed(resource);
  if (wanted.rlim_cur > wanted.rlim_max) return -EINVAL;
  if (wanted.rlim_max > limit.own.rlim_max && !may_raise_hard_limits()) return -EPERM;
  return install(limit, wanted);
}

bool Limits::limits_memory() const {
  return std::ranges::any_of(limits_, [](const Limit& limit) {
    return limit.resource != RLIMIT_NOFILE && limit.own.rlim_cur != RLIM_INFINITY;
  });
}

std::int64_t Limits::request_memory(const SystemCall& call) const {
  if (!limits_memory()) return call();
  const MemoryUse engine = own_memory();
  const std::span on_memory = std::span(limits_).first(2);
  for (const Limit& limit : on_memory) {
    const bool is_data = limit.resource == RLIMIT_DATA;
    // If the soft limit on data is 0, the kernel checks mappings against the hard limit.
    const rlim_t own = is_data && limit.own.rlim_cur == 0 ? limit.own.rlim_max : limit.own.rlim_cur;
    const rlim_t hard = limit.installed.rlim_max;
    const rlim_t extra = is_data ? engine.data_bytes : engine.mapped_bytes;
    set_kernel_limit(limit.resource, {own + std::min(extra, hard - own), hard});
  }
  const std::int64_t result = call();
  for (const Limit& limit : on_memory) set_kernel_limit(limit.resource, limit.installed);
  return result;
}

void Limits::hand_over(bool with_hard_limits) const {
  for (const Limit& limit : limits_) {
    set_kernel_limit(limit.resource, {limit.own.rlim_cur,
                                      (with_hard_limits ? limit.own : limit.installed).rlim_max});
  }
}

}  // namespace eaves::engine
