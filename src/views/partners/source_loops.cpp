#include "views/partners/source_loops.hpp"

#include <algorithm>

namespace eaves::views {
namespace {

// The lines of its own function that ran in each loop. Those of inlined functions are left out, as
// different loops can share them.
eaves::Table<std::set<Location>, Code> lines_by_loop(const Model& model) {
  eaves::Table<std::set<Location>, Code> lines(model.codes.size());
  for (const auto& [address, instruction] : model.disassembly) {
    if (instruction.loop && instruction.function == model[instruction.loop].function) {
      lines[instruction.loop].insert(instruction.location);
    }
  }
  for (const Context& context : model.contexts) {
    if (context.parent && model[context.parent].kind == profile::Node::Kind::loop) {
      lines[model[context.parent].code].insert(context.call_site);
    }
  }
  return lines;
}

void finish_nests(const Model& model, Instance& instance) {
  std::vector<SourceLoop>& loops = instance.loops;
  for (std::size_t i = loops.size(); i-- > 0;) {
    SourceLoop& loop = loops[i];
    std::ranges::stable_sort(loop.copies, {}, [&](CodeId id) {
      return std::pair(-work_of(model, id), model[id].offset);
    });
    loop.all_lines.insert(loop.own_lines.begin(), loop.own_lines.end());
    if (!loop.outer) continue;
    SourceLoop& outer = loops[*loop.outer];
    outer.height = std::max(outer.height, loop.height + 1);
    outer.all_lines.insert(loop.all_lines.begin(), loop.all_lines.end());
    outer.all_lines.insert(loop.line);
  }
  // Peeling an outer loop leaves copies of its inner loops outside it.
  std::map<std::pair<SharedKey, std::uint32_t>, double> work_at;
  for (const SourceLoop& loop : loops) {
    for (const CodeId copy : loop.copies) {
      work_at[{loop.line, loop.height}] += work_of(model, copy);
      if (!loop.outer) instance.work += work_of(model, copy);
    }
  }
  for (SourceLoop& loop : loops) {
    if (loop.line == 0) continue;
    loop.share = work_of(model, loop.copies.front()) / work_at[{loop.line, loop.height}];
  }
}

}  // namespace

double work_of(const Model& model, CodeId loop) {
  const Cost& total = model[loop].total;
  return 1 + static_cast<double>(model.run.counted ? total.instructions : total.cpu_ns);
}

eaves::Table<Instances, Code> source_loops(std::size_t side, const Model& model,
                                           const CodePairs& functions, const Places& places) {
  const auto lines = lines_by_loop(model);
  eaves::Table<Instances, Code> instances(model.codes.size());
  eaves::Table<std::pair<Instance*, std::size_t>, Code> homes(model.codes.size());
  std::map<std::tuple<Instance*, std::optional<std::size_t>, SharedKey>, std::size_t> known;
  for (const ContextId id : model.contexts.ids()) {
    const Context& context = model[id];
    if (context.kind != profile::Node::Kind::loop || homes[context.code].first) continue;
    const Code& code = model[context.code];
    InliningPath path;
    for (ContextId at = context.function; model[at].kind == profile::Node::Kind::inlined;) {
      path.push_back(places.call_site(side, at));
      at = model.caller_of(at);
      path.push_back(functions.key(side, model[at].code));
    }
    Instance& instance = instances[code.function][path];

    SourceLoop fresh{.line = places.line(side, code.function, own_location(code))};
    if (const auto [home, outer] = homes[model[context.parent].code]; home == &instance) {
      fresh.outer = outer;
      fresh.depth = instance.loops[outer].depth + 1;
    }
    std::size_t index = instance.loops.size();
    if (fresh.line != 0) {
      index = known.try_emplace({&instance, fresh.outer, fresh.line}, index).first->second;
    }
    if (index == instance.loops.size()) instance.loops.push_back(std::move(fresh));
    homes[context.code] = {&instance, index};

    SourceLoop& loop = instance.loops[index];
    loop.copies.push_back(context.code);
    // Compilers attribute stray instructions to the first line of the function.
    for (const Location location : lines[context.code]) {
      if (location.line == 0 || location == own_location(code)) continue;
      if (location == model[code.function].location) continue;
      loop.own_lines.insert(places.line(side, code.function, location));
    }
  }
  for (Instances& of_function : instances) {
    for (auto& [path, instance] : of_function) finish_nests(model, instance);
  }
  return instances;
}

}  // namespace eaves::views
