#include "collect/access_variables.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include "binary/variables.hpp"

namespace eaves::collect {
namespace {

using capture::Sighting;
using profile::Variable;

bool is_system_path(std::string_view path) {
  return path.starts_with("/usr/include/") || path.starts_with("/usr/lib") ||
         path.starts_with("/lib") || path.find("/include/c++/") != std::string_view::npos;
}

// gcc aligns some frames before it sets up the frame pointer, and their unwind tables then tell
// nothing of it: the stack pointer is rounded down, and the return address and rbp are pushed.
Address frame_pointer_of(const Body& body, Address cfa) {
  constexpr std::size_t longest_prologue = 6;
  Address stack = cfa - sizeof(Address);
  for (const Step& step :
       std::span(body.steps).first(std::min(body.steps.size(), longest_prologue))) {
    if (step.is_push) stack -= sizeof(Address);
    const auto instruction = x86::decode(body.bytes_of(step), step.address);
    if (!instruction || instruction->info.mnemonic != ZYDIS_MNEMONIC_AND) continue;
    const x86::Operands operands = instruction->operands();
    if (operands[0].reg.value == ZYDIS_REGISTER_RSP) {
      return (stack & operands[1].imm.value.u) - 2 * sizeof(Address);
    }
  }
  return 0;
}

}  // namespace

bool is_users(const profile::Profile& profile, profile::FunctionId function,
              profile::Location location) {
  const profile::ModuleId module = profile.functions[function].module;
  return location.line != 0 && !is_system_path(profile.files[location.file].path) &&
         (module.index == 0 || !is_system_path(profile.modules[module].path));
}

Variable VariableFinder::variable_of(std::span<const Sighting> sightings) {
  std::vector<Variable> found;
  for (const Sighting& sighting : sightings) {
    if (sighting.kind == Sighting::Kind::none) break;
    found.push_back(identify(sighting));
    if (std::ranges::count(found, found.back().identity(), &Variable::identity) > 1) break;
  }
  if (found.empty()) return {};
  return *std::ranges::max_element(found, {}, [&](const Variable& variable) {
    return std::ranges::count(found, variable.identity(), &Variable::identity);
  });
}

Variable VariableFinder::identify(const Sighting& sighting) {
  if (sighting.kind == Sighting::Kind::elsewhere) return global(sighting.address);
  if (sighting.context.index >= capture_.contexts.size()) return {};
  if (sighting.kind == Sighting::Kind::stack) return local(sighting);
  return {.kind = Variable::Kind::heap,
          .allocated_at = allocation_of(sighting.context),
          .address = sighting.base,
          .bytes = sighting.reach};
}

Variable VariableFinder::global(Address address) {
  const capture::Module* nearest = nullptr;
  for (const capture::Module& module : capture_.modules) {
    if (module.bias <= address && (nearest == nullptr || module.bias >= nearest->bias)) {
      nearest = &module;
    }
  }
  if (nearest == nullptr) return {};
  binary::Variables* variables = catalog_.binary_of(catalog_.mapped_module(*nearest))->variables();
  const auto found = variables ? variables->global_at(address - nearest->bias) : std::nullopt;
  if (!found) return {};
  return {Variable::Kind::global, found->name, {}, found->start + nearest->bias, found->bytes};
}

Variable VariableFinder::local(const Sighting& sighting) {
  const Body& body = *frames_.of(sighting.context).body;
  const capture::Routine& routine = capture_.routines[capture_.contexts[sighting.context].routine];
  binary::Binary* binary = catalog_.binary_of(body.module);
  if (binary == nullptr || !binary->has_dwarf()) return {Variable::Kind::stack};
  const auto found = binary->variables()->local_at(
      {sighting.instruction - bias_of(capture_, routine), sighting.base, sighting.reach,
       frame_pointer_of(body, sighting.base)},
      sighting.address);
  if (!found) return {Variable::Kind::stack};
  return {Variable::Kind::stack, found->name, {}, found->start, found->bytes};
}

// The innermost call on the way to the allocator that the user wrote.
profile::Location VariableFinder::allocation_of(capture::ContextId allocator) {
  const auto [known, is_new] = allocations_.try_emplace(allocator);
  if (!is_new) return known->second;
  const Frame& frame = frames_.of(allocator);
  profile::Location call = frame.site.location;
  for (profile::NodeId id = frame.caller; id; id = profile_.nodes[id].parent) {
    const profile::Node& node = profile_.nodes[id];
    if (node.kind == profile::Node::Kind::loop) continue;
    if (is_users(profile_, node.function, call)) return known->second = call;
    call = node.call_site;
  }
  return {};
}

}  // namespace eaves::collect
