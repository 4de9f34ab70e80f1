#include "engine/dispatch/cold_paths.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/dispatch/navigate.hpp"
#include "engine/dispatch/stop.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

// One call or tail call of a cold path.
struct Hop {
  Move move;
  Address target;
  const Context* callee;  // in which it was counted; null if that is not certain
  Address slot;           // of a call's return address
};

struct ColdPath {
  Context* base;          // the innermost context that is not cold
  ShadowEntry* base_top;  // the shadow stack without the entries of the hops
  std::vector<Hop> hops;  // outermost first
};

template <typename Test>
const Link* find_outgoing(const Context& source, Test test) {
  const Link* link = source.outgoing;
  while (link != nullptr && !test(*link)) link = link->next_outgoing;
  return link;
}

void add_tail_calls(std::vector<Hop>& hops, const Context& innermost) {
  // In a long chain, a context may have been reached by another way than through its parent.
  const bool is_certain = !Contexts::ends_long_chain(innermost);
  for (const Context* tail = &innermost; tail->origin == capture::Origin::jump;
       tail = tail->parent) {
    const Link* link = find_outgoing(*tail->parent, [&](const Link& out) {
      return out.context == tail && out.from == tail->site;
    });
    hops.push_back({{tail->site, Move::Kind::jump, true},
                    link != nullptr ? link->target : tail->routine->entry,
                    is_certain && link != nullptr ? tail : nullptr,
                    0});
  }
}

// Returns nothing if the shadow stack does not fit the contexts, as when a stack has been moved.
std::optional<ColdPath> read_cold_path(Thread& thread, Address stack) {
  ColdPath path{thread.context, thread.shadow_top};
  while (path.base->cold) {
    add_tail_calls(path.hops, *path.base);
    const Context& head = path.base->called();
    // Code without bounds may have popped its return address, to learn where it lies.
    while (head.routine->bounds && path.base_top->slot < stack) ++path.base_top;
    const ShadowEntry entry = *path.base_top;
    const Link* call =
        entry.call == 0 ? nullptr : find_outgoing(*entry.context, [&](const Link& out) {
          return out.counter == entry.call;
        });
    // An interpreter's call has an entry without a link, and its tail call that of an earlier call.
    if (head.is_extension && entry.context != nullptr &&
        (call == nullptr || call->context != &head)) {
      path.hops.push_back({Move::to_extension(), head.routine->entry, &head, entry.slot});
      path.base = thread.engine->clients.ask(&Client::find_opener, thread);
      break;
    }
    ++path.base_top;
    if (call == nullptr || (call->context != &head && !call->context->routine->retired))
      return std::nullopt;
    path.hops.push_back({{call->from, Move::Kind::call, call->is_direct, call->length},
                         call->target,
                         call->context,
                         entry.slot});
    path.base = entry.context;
    stack = entry.slot + 1;
  }
  std::ranges::reverse(path.hops);
  return path;
}

// Makes the hops again, of which the first `kept` get contexts whatever the budget. Returns false,
// and leaves the thread as it is, if the code of one of them is gone.
bool retrace(Engine& engine, Thread& thread, const ColdPath& path, std::size_t kept) {
  std::vector<const Link*> links;
  Context* context = path.base;
  for (const Hop& hop : path.hops) {
    const Link* link = link_again(thread, *context, hop.move, hop.target, links.size() < kept);
    if (link == nullptr) return false;
    context = links.emplace_back(link)->context;
  }
  thread.context = context;
  thread.shadow_top = path.base_top;
  for (std::size_t i = 0; i < links.size(); ++i) {
    const Hop& hop = path.hops[i];
    const Link& link = *links[i];
    if (link.pushes_shadow_entry) *--thread.shadow_top = {hop.slot, link.source, link.counter};
    if (hop.callee != nullptr && hop.callee != link.context &&
        hop.callee->routine == link.context->routine && hop.target == hop.callee->routine->entry)
      move_call(engine, thread, *hop.callee, *link.context);
  }
  return true;
}

// Adds the path to the thread's samples, and returns how many of its hops are hot. A path with a
// share p of all cold work takes about 1 / (500 p^3) samples to get there: 2 at 10%, 2,000 at 1%.
std::size_t hot_hops(Thread& thread, const ColdPath& path) {
  constexpr std::size_t window = 32;
  constexpr std::size_t longest = 256;
  std::vector<std::uint64_t> sample;
  std::uint64_t hash = path.base->id.index;
  for (const Hop& hop : std::span(path.hops).first(std::min(path.hops.size(), longest))) {
    constexpr std::uint64_t odd = 0x9e37'79b9'7f4a'7c15;
    sample.push_back(hash = (std::rotl(hash * odd, 29) ^ hop.move.from) * odd + hop.target);
  }
  std::size_t best = 0;
  std::size_t second = 0;
  for (const std::vector<std::uint64_t>& earlier : thread.path_samples) {
    const std::size_t common = std::ranges::mismatch(sample, earlier).in1 - sample.begin();
    second = std::max(second, std::min(best, common));
    best = std::max(best, common);
  }
  if (thread.path_samples.size() == window) thread.path_samples.pop_front();
  thread.path_samples.push_back(std::move(sample));
  return second == longest ? path.hops.size() : second;
}

}  // namespace

void keep_path(Engine& engine, Thread& thread, Address stack) {
  if (!thread.context->cold) return;
  const std::optional<ColdPath> path = read_cold_path(thread, stack);
  if (path && retrace(engine, thread, *path, path->hops.size())) return;
  thread.context = &engine.contexts.root(*thread.context->routine, capture::Origin::overflow,
                                         thread.context->zone);
}

bool keep_path_of_moved_frame(Engine& engine, Thread& thread) {
  if (!may_have_moved_frame(thread) || !thread.context->routine->bounds) return false;
  const std::optional<ColdPath> path = read_cold_path(thread, thread.shadow_top->slot);
  return path && retrace(engine, thread, *path, path->hops.size());
}

void keep_hot_path(Engine& engine, Thread& thread) {
  // A sample costs about as much as a thousand units of fuel. The amount varies, so that samples do
  // not keep step with a loop.
  constexpr std::uint64_t mean_fuel = 1 << 17;
  thread.fuel = mean_fuel / 2 + thread.fuel_random() % mean_fuel;
  const std::optional<ColdPath> path = read_cold_path(thread, thread.regs[rsp]);
  if (const std::size_t hot = path ? hot_hops(thread, *path) : 0)
    retrace(engine, thread, *path, hot);
}

bool needs_path(const Registers& system_call) {
  switch (static_cast<std::uint32_t>(system_call[rax])) {
    case SYS_fork:
    case SYS_vfork:
    case SYS_clone:
    case SYS_clone3:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_pause:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_epoll_wait:
    case SYS_epoll_pwait: return true;
    case SYS_futex: {
      const auto operation = system_call[rsi] & FUTEX_CMD_MASK;
      return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
    }
    default: return false;
  }
}

}  // namespace eaves::engine
