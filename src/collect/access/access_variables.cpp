#include "collect/access/access_variables.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "binary/dwarf/variables.hpp"
#include "profile/names.hpp"
#include "profile/ownership.hpp"

namespace eaves::collect {
namespace {

using capture::AddressSample;
using profile::Variable;

// A deep recursion would give a path of any length.
constexpr int most_allocation_callers = 16;

// gcc aligns some frames before it sets up the frame pointer, and their unwind tables then tell
// nothing of it: the stack pointer is rounded down, and the return address and rbp are pushed.
Address frame_pointer_of(const Body& body, Address cfa) {
  constexpr std::size_t longest_prologue = 6;
  Address stack = cfa - sizeof(Address);
  for (const Step& step :
       std::span(body.steps).first(std::min(body.steps.size(), longest_prologue))) {
    const auto instruction = x86::decode(body.bytes_of(step), step.address);
    if (!instruction) continue;
    if (instruction->info.mnemonic == ZYDIS_MNEMONIC_PUSH) stack -= sizeof(Address);
    if (instruction->info.mnemonic != ZYDIS_MNEMONIC_AND) continue;
    const x86::Operands operands = instruction->operands();
    if (operands[0].reg.value == ZYDIS_REGISTER_RSP) {
      return (stack & operands[1].imm.value.u) - 2 * sizeof(Address);
    }
  }
  return 0;
}

}  // namespace

Variable VariableFinder::variable_of(std::span<const AddressSample> address_samples) {
  std::vector<Variable> found;
  for (const AddressSample& address_sample : address_samples) {
    if (address_sample.kind == AddressSample::Kind::none) break;
    found.push_back(identify(address_sample));
    if (std::ranges::count(found, found.back().identity(), &Variable::identity) > 1) break;
  }
  if (found.empty()) return {};
  return *std::ranges::max_element(found, {}, [&](const Variable& variable) {
    return std::ranges::count(found, variable.identity(), &Variable::identity);
  });
}

Variable VariableFinder::identify(const AddressSample& address_sample) {
  if (auto variable = thread_local_variable(address_sample)) return *variable;
  if (address_sample.kind == AddressSample::Kind::elsewhere) return global(address_sample.address);
  if (address_sample.context.index >= capture_.contexts.size()) return {};
  if (address_sample.kind == AddressSample::Kind::stack) return local(address_sample);
  Variable block = block_from(address_sample.context);
  block.address = address_sample.base;
  block.bytes = address_sample.reach;
  return block;
}

std::optional<Variable> VariableFinder::thread_local_variable(const AddressSample& address_sample) {
  const auto [block, number] = address_sample.storage;
  binary::Variables* module = number != 0 ? module_with_thread_storage(number) : nullptr;
  if (module == nullptr) return {};
  // The block of a library from dlopen() is on the heap. Its size tells if another library has
  // taken over the number of one that was closed.
  const GElf_Phdr segment = module->thread_storage().value_or(GElf_Phdr{});
  if (address_sample.kind == AddressSample::Kind::heap &&
      block - address_sample.base <= segment.p_align &&
      address_sample.reach - segment.p_memsz > segment.p_align) {
    return {};
  }
  const auto found = module->thread_local_at(address_sample.address - block);
  if (!found) return {};
  return Variable{Variable::Kind::per_thread, found->name, {}, block + found->start, found->bytes};
}

// The dynamic linker numbers the modules that have thread-local storage as it loads them. Counting
// stops where that order is lost: at a module that cannot be read, or that took another's place.
binary::Variables* VariableFinder::module_with_thread_storage(std::uint64_t number) {
  if (!thread_storage_) {
    thread_storage_.emplace();
    std::map<Address, std::string_view> paths;  // by bias
    for (const capture::Module& module : capture_.modules) {
      const auto [earlier, is_new] = paths.try_emplace(module.bias, module.path);
      if (!is_new && earlier->second == module.path) continue;
      binary::Variables* variables =
          catalog_.binary_of(catalog_.mapped_module(module))->variables();
      if (!is_new || variables == nullptr) break;
      if (variables->thread_storage()) thread_storage_->push_back(variables);
    }
  }
  return number <= thread_storage_->size() ? (*thread_storage_)[number - 1] : nullptr;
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

Variable VariableFinder::local(const AddressSample& address_sample) {
  const Body& body = *frames_.of(address_sample.context).body;
  binary::Binary* binary = catalog_.binary_of(body.module);
  if (binary == nullptr || !binary->has_dwarf()) return {Variable::Kind::stack};
  const auto found = binary->variables()->local_at(
      {frames_.in_file(address_sample.context, address_sample.instruction), address_sample.base,
       address_sample.reach, frame_pointer_of(body, address_sample.base)},
      address_sample.address);
  if (!found) return {Variable::Kind::stack};
  return {Variable::Kind::stack, found->name, {}, found->start, found->bytes};
}

// A block is known by the calls that the user wrote on the way to the allocator.
const Variable& VariableFinder::block_from(capture::ContextId allocator) {
  const auto [known, is_new] = allocations_.try_emplace(allocator, Variable{Variable::Kind::heap});
  Variable& block = known->second;
  if (!is_new) return block;
  const Frame& frame = frames_.of(allocator);
  profile::Location call = frame.site.location;
  int callers = 0;
  for (profile::NodeId id = frame.caller; id && callers < most_allocation_callers;
       id = profile_.nodes[id].parent) {
    const profile::Node& node = profile_.nodes[id];
    if (node.kind == profile::Node::Kind::loop) continue;
    const profile::Location at = std::exchange(call, node.call_site);
    if (!profile::is_users(profile_, node.function, at)) continue;
    if (block.allocated_at.line == 0) {
      block.allocated_at = at;
    } else {
      if (callers++ != 0) block.callers += Variable::caller_separator;
      block.callers += profile::place_of(profile_.files, at);
    }
  }
  return block;
}

}  // namespace eaves::collect
