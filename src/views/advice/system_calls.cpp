// The rule on system calls that each do little.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "views/advice/rules.hpp"
#include "views/units.hpp"

namespace eaves::views::advising {

Verdict system_calls(const Subject& subject, const Ownership& ownership) {
  // A call that takes longer spends its time on the data, which fewer calls would have too.
  constexpr double most_ns_of_small_call = 5'000;
  const Model& model = subject.model;
  const Code& function = model[subject.code.function];
  const double kernel_ns = subject.account.demands[Limit::system_calls].ns;
  const std::int64_t calls = subject.code.is_loop() ? subject.code.iterations : function.calls;
  if (subject.account.limit != Limit::system_calls || calls == 0 || subject.code.contexts.empty() ||
      kernel_ns > most_ns_of_small_call * static_cast<double>(calls))
    return {};

  // The finding stands at the user's line that leads to most of the calls.
  ContextId id = std::ranges::max(subject.code.contexts, {},
                                  [&](ContextId each) { return model.total_of(each).cpu_ns; });
  Location site = subject.code.location;
  // The library's frames that run once for each system call go away with it.
  std::int64_t frames_ns = 0;
  const std::int64_t calls_there = model[model[id].function].calls;
  for (; id && !ownership.is_users(model[model[id].code]); id = model[id].parent) {
    const Context& frame = model[id];
    if (frame.kind == profile::Node::Kind::called && frame.code != subject.code.function &&
        std::abs(frame.calls - calls_there) <= calls_there / 10)
      frames_ns += model.elapsed_ns(model.self_of(id));
    if (model[id].kind != profile::Node::Kind::loop) site = model[id].call_site;
  }
  if (!id) return {};
  Finding finding = about(
      subject, subject.is_users ? subject.account.saved_by_scaling(Limit::system_calls, 0) : 1,
      {.rule = "system-calls",
       .finding = "The program makes many small system calls.",
       .evidence = fmt::format("{} of {} took {} each in the kernel.", counted(calls, "call"),
                               function.name,
                               format(kernel_ns / 1e9 / static_cast<double>(calls), Unit::seconds)),
       .suggestion = "Do more in each: buffer input and output, flush less often, and keep answers "
                     "that do not change.",
       .next_view = "top-down"});
  finding.elapsed_ns += frames_ns;
  finding.gain_ns = finding.gain_ns.value_or(0) + static_cast<double>(frames_ns);
  finding.code = model[id].code;
  finding.location = site;
  return finding;
}

}  // namespace eaves::views::advising
