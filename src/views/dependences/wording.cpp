#include "views/dependences/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/ratio.hpp"
#include "views/dependences/pragmas.hpp"
#include "views/units.hpp"

namespace eaves::views {

std::string describe(const SourceDependence& dependence) {
  constexpr std::array<std::string_view, 8> reductions{
      "", "sum", "product", "minimum", "maximum", "bitwise and", "bitwise or", "bitwise xor"};
  const std::string name = !dependence.name.empty() ? dependence.name
                           : dependence.in_register ? "a register"
                                                    : "unnamed memory";
  if (dependence.combiner != dependence::Combiner::none) {
    return fmt::format("{} into {}{}", reductions[static_cast<std::size_t>(dependence.combiner)],
                       dependence.role == dependence::Role::bins ? "elements of " : "", name);
  }
  return fmt::format("{} on {} at distance {}",
                     dependence::type_names[static_cast<std::size_t>(dependence.type)], name,
                     exact(dependence.distance));
}

std::string describe_ends(const Model& model, const SourceDependence& dependence) {
  const auto end = [&](Location location, CodeId function, bool reads) {
    const std::string place = model.place(location);
    return fmt::format("{} {}", reads ? "read" : "written",
                       place.empty() ? "in " + model[function].name : "at " + place);
  };
  return fmt::format("{}, then {}",
                     end(dependence.source.location, dependence.source_function,
                         dependence.type == dependence::Type::write_after_read),
                     end(dependence.sink.location, dependence.sink_function,
                         dependence.type == dependence::Type::read_after_write));
}

std::string describe_doubt(const LoopVerdict& verdict) {
  using enum dependence::Doubt;
  switch (verdict.watch.doubt) {
    case none: break;
    case few_iterations:
      return verdict.watch.iterations >= verdict.iterations
                 ? "It never ran two iterations in a row."
                 : "Too few of its iterations were watched in a row.";
    case shadow_full: return "It touches more memory than the shadow memory holds.";
    case distant_accesses:
      return "Two of its accesses may meet further apart than was watched in a row.";
    case unwatched_path: return "One of its stores or calls ran only while it was not watched.";
    case interrupted: return "It recurses, or runs code that could not be traced.";
    case system_calls: return "It makes system calls, whose effects are not watched.";
    case registers:
      return "It uses x87, MMX, tile or unclassified instructions, which are not followed.";
  }
  return "";
}

std::string describe_obstacle(const LoopVerdict& verdict) {
  const auto first = [&](auto matches) {
    return describe(*std::ranges::find_if(verdict.dependences, matches));
  };
  switch (verdict.obstacle) {
    case Obstacle::none: break;
    case Obstacle::dependence:
      return fmt::format(
          "It has a true dependence: {}.{}",
          first([](const SourceDependence& each) { return !each.is_forward; }),
          verdict.watch.obstacles.skips_vectors ? " Its vector version rightly never runs." : "");
    case Obstacle::early_exit: return "When it ends depends on the data that it reads.";
    case Obstacle::call: return "It calls a function that was not inlined.";
    case Obstacle::run_time_check:
      return "It has a vector version, but the compiler's run-time check never lets that run.";
    case Obstacle::reduction:
      return fmt::format("Its {} would have to be reordered.",
                         first([](const SourceDependence& each) {
                           return each.is_float || each.role == dependence::Role::bins;
                         }));
    case Obstacle::control_flow:
      return "Its iterations take different branches, depending on the data.";
    case Obstacle::aliasing:
      if (verdict.independence == Independence::dependent)
        return "Each iteration has to read one element again, because the loop's store passes over "
               "it.";
      return "Nothing in this run forbids vectors, but the compiler had to allow for pointers that "
             "overlap.";
    case Obstacle::unseen:
      return "This run shows no obstacle; the compiler's options or its cost model may be the "
             "cause.";
  }
  return "";
}

std::string describe_watching(const LoopVerdict& verdict) {
  const profile::LoopWatch& watch = verdict.watch;
  const std::string text =
      watch.iterations >= verdict.iterations
          ? fmt::format("all {} watched", counted(verdict.iterations, "iteration"))
          : fmt::format("{} of {} watched, up to {} in a row", exact(watch.iterations),
                        counted(verdict.iterations, "iteration"), exact(watch.window));
  return watch.outgrew_shadow
             ? text + fmt::format("; the shadow memory held only {} at a time", exact(watch.window))
             : text;
}

std::optional<double> vector_efficiency_of(const Model& model, const LoopVerdict& verdict) {
  isa::Width widest = isa::Width::scalar;
  for (const machine::Roof& roof : model.roofs) widest = std::max(widest, roof.limit.width);
  const dependence::VectorUse& use = verdict.watch.vector_use;
  if (use.instructions == 0 || widest == isa::Width::scalar) return {};
  const std::int64_t bytes = widest == isa::Width::v512 ? 64 : widest == isa::Width::v256 ? 32 : 16;
  return 100 * ratio(use.bytes, use.instructions * bytes);
}

Facts brief_verdicts(const Model& model, std::span<const CodeId> codes) {
  const Verdicts verdicts(model);
  std::vector<const LoopVerdict*> listed;
  Facts facts;
  for (const CodeId id : codes) {
    const LoopVerdict* verdict = verdicts.of(id);
    if (verdict == nullptr || verdict->independence == Independence::unknown ||
        std::ranges::count(listed, verdict) != 0)
      continue;
    listed.push_back(verdict);
    std::vector<std::string> details;
    if (!verdict->dependences.empty()) details.push_back(describe(verdict->dependences.front()));
    if (verdict->is_innermost)
      details.emplace_back(verdict->is_vectorised() ? "vectorised" : "not vectorised");
    facts.push_back(
        {std::string(independence_names[static_cast<std::size_t>(verdict->independence)]),
         model[id].name, join(details, "; ")});
  }
  return facts;
}

Facts verdict_facts(const Model& model, const LoopVerdict& verdict, std::size_t most_listed) {
  Facts facts{
      {"Verdict", std::string(independence_names[static_cast<std::size_t>(verdict.independence)]),
       describe_watching(verdict)},
      {"Why unknown", describe_doubt(verdict)}};
  for (const SourceDependence& each :
       std::span(verdict.dependences).first(std::min(verdict.dependences.size(), most_listed))) {
    const bool is_scratch = each.role == dependence::Role::scratch;
    facts.push_back({each.role >= dependence::Role::bins ? "Reduction"
                     : is_scratch                        ? "Scratch"
                                                         : "Dependence",
                     describe(each), describe_ends(model, each)});
  }
  if (verdict.safe_lanes) {
    facts.push_back({"Safe lanes", verdict.limits_lanes ? exact(*verdict.safe_lanes) : "any",
                     verdict.is_parallel() ? "threads are safe" : "threads are not safe"});
  }
  facts.push_back({"Inductions", join(verdict.inductions, ", ")});
  facts.push_back({"Private", join(verdict.temporaries, ", ")});
  const dependence::VectorUse& use = verdict.watch.vector_use;
  if (const std::optional<double> efficiency = vector_efficiency_of(model, verdict);
      efficiency && verdict.is_innermost) {
    facts.push_back(
        {"Vector use", format(*efficiency, Unit::percent) + " of the widest vectors",
         use.vector_instructions == 0
             ? "scalar"
             : fmt::format("{:.3g} lanes on average", ratio(use.lanes, use.instructions))});
  }
  facts.push_back({"Scalar because", describe_obstacle(verdict)});
  if (!verdict.is_vectorised()) facts.push_back({"For vectors", simd_pragma(model, verdict)});
  facts.push_back({"For threads", parallel_pragma(model, verdict)});
  std::erase_if(facts, [](const Fact& fact) { return fact.value.empty(); });
  return facts;
}

}  // namespace eaves::views
