#include "views/advice/subject.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "profile/ownership.hpp"
#include "views/reports/dots.hpp"

namespace eaves::views::advising {
namespace {

std::set<profile::ModuleId> modules_with_fma(const Model& model, const Ownership& ownership) {
  const auto is_fma = [](const profile::Mix& mix) {
    return mix.kind.operation == isa::Operation::fma;
  };
  std::set<profile::ModuleId> modules;
  const auto has_fma = [&](ContextId id) {
    return std::ranges::any_of(model[id].own_mixes, is_fma);
  };
  for (const Code& code : model.codes) {
    if (code.total.flop != 0 && !modules.contains(code.module) &&
        std::ranges::any_of(code.contexts, has_fma) && ownership.is_users(code))
      modules.insert(code.module);
  }
  return modules;
}

analysis::CompilerOptions options_at(const Model& model,
                                     const std::pair<profile::ModuleId, Address>& place) {
  const auto next = model.producers.upper_bound(place);
  if (next == model.producers.begin() || std::prev(next)->first.first != place.first) return {};
  return analysis::CompilerOptions(std::prev(next)->second);
}

void link_loops(const Model& model, Subjects& subjects) {
  std::map<std::tuple<CodeId, Location, Location>, std::vector<Subject*>> by_source;
  for (auto& [id, subject] : subjects) {
    if (!subject.code.is_loop() || subject.code.contexts.empty()) continue;
    const CodeId outer = dot_holding(model, model[subject.code.contexts.front()].parent);
    if (subjects.contains(outer)) subject.outer = &subjects.at(outer);
    if (subject.code.location.line != 0)
      by_source[{outer, subject.code.location, subject.code.library_location}].push_back(&subject);
  }
  for (const auto& [source, loops] : by_source) {
    for (Subject* loop : loops) loop->versions.assign(loops.begin(), loops.end());
  }
}

}  // namespace

bool Subject::is_innermost() const {
  return code.is_loop() && ratio(code.self.instructions, code.total.instructions) > 0.95;
}

std::int64_t Subject::instructions_of(isa::Operation operation) const {
  std::int64_t count = 0;
  for (const profile::Mix& mix : mixes) {
    if (mix.kind.operation == operation) count += mix.instructions;
  }
  return count;
}

std::string Subject::missing_options(std::initializer_list<std::string_view> wanted) const {
  // Without a record of the options, wide vectors or FMA show that some -march was given.
  const auto is_wide = [](const profile::Mix& mix) { return mix.kind.width >= isa::Width::v256; };
  const bool may_be_native =
      !options.are_recorded() && (module_has_fma || std::ranges::any_of(mixes, is_wide));
  std::vector<std::string> missing;
  for (const std::string_view option : wanted) {
    if (!option.empty() && !options.has(option) && !(option == "-march=native" && may_be_native))
      missing.emplace_back(option);
  }
  return join(missing, " ");
}

Subjects subjects_of(const Model& model, const Ownership& ownership, const Verdicts& verdicts) {
  Subjects subjects;
  const auto subject = [&](CodeId id) -> Subject& {
    return subjects.try_emplace(id, Subject{model, id, model[id], dot_of(model[id])}).first->second;
  };
  for (const CodeId id : model.codes.ids()) {
    if (dot_of(model[id]).cpu_ns != 0 && !model[id].is_region()) subject(id);
  }
  for (const auto& [address, instruction] : model.disassembly) {
    Subject& holder = subject(instruction.loop ? instruction.loop : instruction.function);
    if (holder.listing.empty()) holder.options = options_at(model, address);
    holder.listing.push_back({analysis::decode(instruction.bytes, instruction.text),
                              instruction.location, instruction.executions,
                              instruction.is_on_chain});
  }
  for (const Code& code : model.codes) {
    if (code.total.cpu_ns == 0 || !profile::is_math_function(code.bare_name) ||
        ownership.is_users(code))
      continue;
    for (const ContextId id : code.contexts) {
      const Context& context = model[id];
      if (context.parent && context.kind == profile::Node::Kind::called &&
          model.total_of(id).cpu_ns != 0)
        subject(dot_holding(model, context.parent)).math_calls.push_back(id);
    }
  }

  eaves::Table<Subject*, Code> subject_of(model.codes.size());
  for (auto& [id, each] : subjects) subject_of[id] = &each;
  for (const CodeId code : model.codes.ids()) {
    // Only inlined code lies in a dot other than its own.
    if (subject_of[code] == nullptr && !model[code].inlined) continue;
    for (const ContextId id : model[code].contexts) {
      if (Subject* holder = subject_of[dot_holding(model, id)])
        holder->mixes += model[id].own_mixes;
    }
  }
  for (const auto& [key, access] : model.access.rows) {
    if (subjects.contains(key.site)) subjects.at(key.site).accesses.push_back(&access);
  }
  const std::set<profile::ModuleId> fusing = modules_with_fma(model, ownership);
  for (auto& [id, each] : subjects) {
    each.verdict = verdicts.of(id);
    each.is_users = ownership.is_users(each.code);
    each.account = account_of(model, id);
    each.module_has_fma = fusing.contains(each.code.module);
    each.stack = analysis::stack_use_of(each.listing);
  }
  link_loops(model, subjects);
  return subjects;
}

}  // namespace eaves::views::advising
