#include "views/reports/blocked.hpp"

#include <algorithm>
#include <map>

#include "profile/ownership.hpp"
#include "views/reports/columns.hpp"

namespace eaves::views {
namespace {

struct BlockedCall {
  CodeId caller;
  CodeId callee;  // the library's function that it called; itself if it made the system call
  std::int64_t ns = 0;
};

// Returns no caller for a context in MPI or OpenMP, or with none of the program above it.
BlockedCall blocked_call_at(const Model& model, ContextId context) {
  BlockedCall call{.callee = model[context].code};
  for (ContextId at = context; at; at = model.caller_of(at)) {
    const profile::Runtime runtime = model.runtime_of(model[model[at].code]);
    if (runtime == profile::Runtime::mpi || runtime == profile::Runtime::openmp) break;
    if (runtime == profile::Runtime::none) return {model[at].code, call.callee};
    call.callee = model[at].code;
  }
  return {};
}

}  // namespace

Section blocked_section(const Model& model) {
  constexpr std::int64_t least_ns = 50'000'000;
  const std::int64_t notable_ns = std::max(model.run.elapsed_ns / 10, least_ns);
  std::map<std::pair<CodeId, CodeId>, std::int64_t> sums;
  // Threads that only stood by are blocked all the time, and that is no news.
  if (model.total.wait_ns - model.idle_ns >= notable_ns) {
    for (const ContextId id : model.contexts.ids()) {
      const Context& context = model[id];
      if (!context.extras || context.function != id) continue;
      const std::int64_t ns = model.self_of(id).wait_ns;
      const BlockedCall call = ns != 0 ? blocked_call_at(model, id) : BlockedCall{};
      if (call.caller) sums[{call.caller, call.callee}] += ns;
    }
  }
  std::vector<BlockedCall> calls;
  for (const auto& [pair, ns] : sums)
    if (ns >= notable_ns) calls.push_back({pair.first, pair.second, ns});
  std::ranges::stable_sort(calls, std::greater{}, &BlockedCall::ns);

  TableOf<BlockedCall> table(std::move(calls));
  table.add("call", Unit::none, [&](const BlockedCall& row) { return model[row.callee].name; })
      .shown("In", 8);
  table.add("time", Unit::seconds, [](const BlockedCall& row) { return seconds(row.ns); })
      .shown("Blocked", 9);
  table.heading = "Function";
  table.label = table.each([&](const BlockedCall& row) { return label_of(model, row.caller); });
  table.top = 3;
  return {"Blocked", "in system calls, summed over all threads", table};
}

}  // namespace eaves::views
