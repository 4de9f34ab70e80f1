// A Subject is what the rules of advice look at: a dot of the roofline (views/reports/dots.hpp)
// that took time, with all that the result knows about it.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analysis/compiler_options.hpp"
#include "analysis/stack_use.hpp"
#include "base/ratio.hpp"
#include "views/advice/ownership.hpp"
#include "views/dependences/verdicts.hpp"
#include "views/limits/accounts.hpp"
#include "views/model/model.hpp"

namespace eaves::views::advising {

struct Subject {
  const Model& model;
  CodeId id;
  const Code& code;
  const TimedCost& dot;

  bool is_users = false;
  bool module_has_fma = false;  // in the user's code
  Account account;
  const LoopVerdict* verdict = nullptr;  // of a loop, in a result that was watched
  Mixes mixes;
  analysis::Listing listing;  // only of hot code
  analysis::StackUse stack;
  analysis::CompilerOptions options;
  std::vector<ContextId> math_calls;  // its calls of scalar functions of the maths library
  std::vector<const profile::Access*> accesses;

  // A loop has the dot around it, if that is a subject. Its versions are the machine loops in that
  // dot which were made of the same source loop, itself among them.
  const Subject* outer = nullptr;
  std::vector<const Subject*> versions;

  // Whether this is a loop whose inner loops and calls, if any, run next to nothing.
  [[nodiscard]] bool is_innermost() const;
  [[nodiscard]] double mean_trips() const { return ratio(code.iterations, code.calls); }
  [[nodiscard]] std::int64_t instructions_of(isa::Operation operation) const;
  // Those of the compiler's options that the build did not use yet, between spaces.
  [[nodiscard]] std::string missing_options(std::initializer_list<std::string_view> wanted) const;
};

using Subjects = std::map<CodeId, Subject>;
Subjects subjects_of(const Model& model, const Ownership& ownership, const Verdicts& verdicts);

}  // namespace eaves::views::advising
