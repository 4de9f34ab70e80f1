#include "collect/attribution/soft_float.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>

#include "collect/layout/work_table.hpp"

namespace eaves::collect {
namespace {

using isa::FlopRule;
using profile::NodeId;

// The operations in one call of the function, if it is a routine of software floating point.
std::optional<int> operations_of(const profile::Function& function) {
  static const std::unordered_map<std::string_view, int> routines{
      {"__addtf3", 1},
      {"__subtf3", 1},
      {"__multf3", 1},
      {"__divtf3", 1},
      // Of libquadmath and the C library.
      {"sqrtq", 1},
      {"sqrtf128", 1},
      {"__sqrtf128", 1},
      {"__ieee754_sqrtf128", 1},
      {"fmaq", 2},
      {"fmaf128", 2},
      {"__fmaf128", 2},
      // Comparisons and conversions, which are no FLOPs in hardware either.
      {"__eqtf2", 0},
      {"__netf2", 0},
      {"__lttf2", 0},
      {"__letf2", 0},
      {"__gttf2", 0},
      {"__getf2", 0},
      {"__cmptf2", 0},
      {"__unordtf2", 0},
      {"__extendhftf2", 0},
      {"__extendsftf2", 0},
      {"__extenddftf2", 0},
      {"__extendxftf2", 0},
      {"__trunctfhf2", 0},
      {"__trunctfsf2", 0},
      {"__trunctfdf2", 0},
      {"__trunctfxf2", 0},
      {"__fixtfsi", 0},
      {"__fixtfdi", 0},
      {"__fixtfti", 0},
      {"__fixunstfsi", 0},
      {"__fixunstfdi", 0},
      {"__fixunstfti", 0},
      {"__floatsitf", 0},
      {"__floatditf", 0},
      {"__floattitf", 0},
      {"__floatunsitf", 0},
      {"__floatunditf", 0},
      {"__floatuntitf", 0},
      // Conversions of half precision raise their exceptions in the same way.
      {"__extendhfsf2", 0},
      {"__extendhfdf2", 0},
      {"__extendhfxf2", 0},
      {"__truncsfhf2", 0},
      {"__truncdfhf2", 0},
      {"__truncxfhf2", 0},
      {"__sfp_handle_exceptions", 0}};
  if (const auto found = routines.find(function.name); found != routines.end())
    return found->second;
  return {};
}

// Whether this is libgcc's __sfp_handle_exceptions, which stripped programs and libraries have
// without its symbol. It is a short leaf that tests each exception's bit in its argument in turn.
bool raises_exceptions(const Body& body) {
  constexpr std::size_t most_instructions = 40;
  constexpr std::uint8_t inexact = 0x20;  // the last, which it tests in another way
  if (body.steps.size() > most_instructions) return false;
  std::uint8_t bit = 1;
  for (const Step& step : body.steps) {
    const std::array<std::uint8_t, 4> test_dil{0x40, 0xf6, 0xc7, bit};
    if (std::ranges::equal(body.bytes_of(step), test_dil)) bit *= 2;
    const isa::Class kind = step.work->kind;
    const bool is_its_division = kind == isa::Class{isa::Operation::divide, isa::Precision::single};
    if (step.flow == x86::Flow::call ||
        (isa::is_flop(kind.operation, FlopRule::standard) && !is_its_division))
      return false;
  }
  return bit >= inexact;
}

struct Place {
  bool is_inside = false;   // a routine, or beneath one
  bool is_counted = false;  // as an operation, here or above
  int operations = 0;       // for each call
};

// Empty if the program has no such routine.
Table<Place, profile::Node> places_in(profile::Profile& profile, const Bodies& bodies) {
  Table<std::optional<int>, profile::Function> routines;
  for (const profile::Function& function : profile.functions) routines.add(operations_of(function));
  std::set<profile::FunctionId> raisers;
  for (const auto& body : bodies.all()) {
    if (!body || !body->function || !raises_exceptions(*body)) continue;
    routines[body->function] = 0;
    raisers.insert(body->function);
  }
  bool has_unknown_routines = false;
  Table<Place, profile::Node> places;
  if (std::ranges::none_of(routines, &std::optional<int>::has_value)) return places;
  for (const profile::Node& node : profile.nodes) {
    const Place above = node.parent ? places[node.parent] : Place{};
    const std::optional<int> routine = routines[node.function];
    has_unknown_routines |= !above.is_inside && raisers.contains(node.function);
    // One routine may be built on others, as compiler-rt subtracts by adding.
    const bool is_call = node.kind == profile::Node::Kind::called && !above.is_counted;
    const int operations = is_call ? routine.value_or(0) : 0;
    places.add(
        {above.is_inside || routine.has_value(), above.is_counted || operations != 0, operations});
  }
  if (has_unknown_routines) {
    profile.run.notes.emplace_back(
        "Software floating point ran in routines without symbols, whose quad operations are not "
        "counted.");
  }
  return places;
}

// Lines are summed over all contexts, so the FLOPs to remove are taken from the function's lines in
// order, until none remain.
void take_from_lines(std::map<profile::FunctionId, profile::Line> taken,
                     profile::Profile& profile) {
  for (profile::Line& line : profile.lines) {
    const auto rest = taken.find(line.function);
    if (rest == taken.end()) continue;
    for (const auto flop : {&profile::Line::flop, &profile::Line::advisor_flop}) {
      const std::int64_t part = std::min(line.*flop, rest->second.*flop);
      line.*flop -= part;
      rest->second.*flop -= part;
    }
  }
}

}  // namespace

void count_soft_float(profile::Profile& profile, const Bodies& bodies) {
  const Table<Place, profile::Node> places = places_in(profile, bodies);
  if (places.empty()) return;

  std::map<NodeId, std::vector<profile::Mix>> inside;
  std::map<profile::FunctionId, profile::Line> taken;
  for (auto [node, mix] : profile.mixes) {
    if (!places[node].is_inside) continue;
    if (isa::is_flop(mix.kind.operation, FlopRule::advisor)) {
      profile::Line& line = taken[profile.nodes[node].function];
      line.advisor_flop += mix.operations;
      if (isa::is_flop(mix.kind.operation, FlopRule::standard)) line.flop += mix.operations;
      mix = {{isa::Operation::other}, mix.instructions, mix.instructions};
    }
    add_mix(inside[node], mix);
  }
  for (const profile::Tally& tally : profile.tallies) {
    if (const std::int64_t operations = tally.calls * places[tally.node].operations)
      add_mix(inside[tally.node], {{isa::Operation::quad}, 0, operations});
  }

  std::erase_if(profile.mixes, [&](const auto& row) { return places[row.node].is_inside; });
  for (const auto& [node, mixes] : inside) {
    for (const profile::Mix& mix : mixes) profile.mixes.push_back({node, mix});
  }
  take_from_lines(std::move(taken), profile);
}

}  // namespace eaves::collect
