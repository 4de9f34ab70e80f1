#include "engine/code/routines.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/search.hpp"
#include "x86/plt.hpp"
#include "x86/value_probe.hpp"

namespace eaves::engine {
namespace {

auto first_block_from(const Routine& routine, Address address) {
  return first_from(routine.basic_blocks, address, &Routine::Start::address);
}

// Overlapping basic blocks end together, so those that reach into `range` from below come directly
// before it in the sorted list.
bool has_stale_block_in(const Routine& routine, Range range) {
  auto start = first_block_from(routine, range.begin);
  while (start != routine.basic_blocks.begin() && start[-1].basic_block->range.end > range.begin)
    --start;
  for (; start != routine.basic_blocks.end() && start->address < range.end; ++start)
    if (start->basic_block->is_stale()) return true;
  return false;
}

// If `step` calls or jumps to a PLT stub, returns the longest range that the stub could occupy.
std::optional<Range> plt_stub_of(const Routine& routine, const Step& step) {
  if (step.kind != Step::Kind::call && step.kind != Step::Kind::jump) return std::nullopt;
  const std::optional<Address> target = step.instruction.target();
  if (!target || routine.module == nullptr || !routine.module->has_stub_at(*target))
    return std::nullopt;
  return Range{*target, *target + x86::longest_plt_stub};
}

}  // namespace

bool BasicBlock::is_stale() const {
  return !snapshot.empty() &&
         std::memcmp(snapshot.data(), pointer_to(range.begin), snapshot.size()) != 0;
}

BasicBlock* Routine::basic_block_at(Address address) const {
  const auto start = first_block_from(*this, address);
  return start != basic_blocks.end() && start->address == address ? start->basic_block : nullptr;
}

bool Routine::holds(Address address) const {
  if (bounds) return bounds->holds(address);
  const auto after = first_block_from(*this, address + 1);
  return after != basic_blocks.begin() && address <= after[-1].basic_block->range.end;
}

Module* Routines::add_module(const ElfImage& image, const capture::Module& file) {
  journal_.add(format::ModuleRecord{file.bias, file.size, file.modified_ns, file.is_lineless},
               std::span<const char>(file.path));
  return modules_by_file_[{file.path, file.bias, file.size, file.modified_ns}] =
             &modules_.add(capture::ModuleId{modules_.size()}, image, file, clients_);
}

Module* Routines::earlier_module(const capture::Module& file) const {
  const auto known = modules_by_file_.find({file.path, file.bias, file.size, file.modified_ns});
  return known != modules_by_file_.end() ? known->second : nullptr;
}

BasicBlock* Routines::basic_block_at(Routine& routine, Address address) {
  BasicBlock* basic_block = routine.basic_block_at(address);
  if (basic_block != nullptr) recent_[recent_index(address)] = basic_block;
  return basic_block;
}

bool Routines::is_code(Address address) const {
  return recent_block(address) != nullptr || code_limit(address) != address;
}

void Routines::forget_generated_functions(Range code) {
  auto old = generated_functions_.upper_bound(code.begin);
  while (old != generated_functions_.end() && old->second < code.end)
    old = generated_functions_.erase(old);
}

void Routines::add_generated_function(Range code) {
  forget_generated_functions(code);
  generated_functions_[code.end] = code.begin;
}

std::optional<Range> Routines::function_at(Module* module, Address address) const {
  if (module != nullptr) return module->function_at(address);
  const auto function = generated_functions_.upper_bound(address);
  if (function == generated_functions_.end() || function->second > address) return std::nullopt;
  return Range{function->second, function->first};
}

Routine* Routines::at(Address address) {
  if (const BasicBlock* basic_block = recent_block(address);
      basic_block != nullptr && basic_block->routine->entry == address)
    return basic_block->routine;
  const Mapping* mapping = mappings_.at(address);
  if (mapping == nullptr || !mapping->executable()) return nullptr;
  Module* module = mapping->module;
  const std::optional<Range> bounds = function_at(module, address);
  const Address entry = bounds ? bounds->begin : address;
  Routine*& routine = live_[entry];
  if (routine != nullptr && routine->module == module) return routine;

  journal_.add(format::RoutineRecord{entry, module != nullptr ? module->id() : capture::ModuleId{},
                                     bounds.has_value()});
  routine = &routines_.add(capture::RoutineId{routines_.size()}, module, entry, bounds,
                           module != nullptr ? module->hook_at(entry) : nullptr);
  routine->continues_caller = module != nullptr && module->continues_caller(entry);
  if (bounds && module != nullptr && module->is_lineless()) routine->loopless = {*bounds};
  return routine;
}

bool Routines::stays_in(const Routine& routine, Address target) const {
  if (routine.bounds) return routine.bounds->holds(target);
  if (const BasicBlock* basic_block = recent_block(target)) {
    if (basic_block->routine == &routine) return true;
    if (basic_block->routine->bounds && basic_block->routine->bounds->holds(target)) return false;
  }
  const Mapping* mapping = mappings_.at(target);
  return mapping != nullptr && mapping->module == routine.module &&
         !function_at(routine.module, target);
}

Address Routines::code_limit(Address address) const {
  for (int mappings = 0; mappings < 2; ++mappings) {
    const Mapping* mapping = mappings_.at(address);
    if (mapping == nullptr || !mapping->executable()) break;
    address = mapping->range.end;
  }
  return address;
}

bool Routines::is_changeable(Range range) const {
  for (Address address = range.begin; address < range.end;) {
    const Mapping* mapping = mappings_.at(address);
    if (mapping == nullptr) return false;
    if (mapping->changeable()) return true;
    address = mapping->range.end;
  }
  return false;
}

bool Routines::is_fixed_code(Range range) const {
  return code_limit(range.begin) >= range.end && !is_changeable(range);
}

Steps Routines::read_basic_block(const Routine& routine, Address start, Reading reading) {
  Address limit = start;
  bool changeable = false;
  std::size_t count = 0;
  std::uint32_t skipped = 0;
  for (Address address = start; count == 0 || steps_[count - 1].kind == Step::Kind::plain;) {
    if (limit - address < ZYDIS_MAX_INSTRUCTION_LENGTH) {
      limit = code_limit(address);
      changeable = is_changeable({address, limit});
    }
    // In changeable code a store ends the basic block, because it may rewrite the very next
    // instruction, and bytes are checked only at the start of a block.
    if ((count != 0 && changeable && steps_[count - 1].may_write_code()) ||
        (address != start && routine.bounds && !routine.bounds->holds(address)))
      break;
    const bool skims = reading == Reading::skimmed && !changeable && routine.module != nullptr;
    if (const auto form =
            skims ? simple_forms_.find({pointer_to(address), limit - address}) : std::nullopt) {
      address += form->length;
      skipped += form->length;
      continue;
    }
    Step& step = count < steps_.size() ? steps_[count] : steps_.emplace_back();
    if (!read_step(address, limit, step)) break;
    step.skipped = std::exchange(skipped, 0);
    if (skims && step.is_simple()) simple_forms_.add(step.instruction, step.bytes());
    if (step.is_flop && routine.module != nullptr && routine.module->watches_flops()) {
      step.is_flop = false;  // it needs no context of its own
      if (!x86::value_probe_of(step.instruction)) step.kind = Step::Kind::watched_flop;
    }
    if (!changeable && switches_stacks(step, routine.entry)) step.kind = Step::Kind::stack_switch;
    if (const auto stub = plt_stub_of(routine, step); stub && !is_changeable(*stub))
      include_plt_stub(step, code_limit(stub->begin));
    address = step.end();
    ++count;
  }
  return skipped == 0 ? Steps(steps_).first(count) : read_basic_block(routine, start);
}

// Makes sure that a change to the block's code, which is `bytes` now, will be noticed.
void Routines::watch_block(BasicBlock& basic_block, const Step& last, Bytes bytes) {
  Routine& routine = *basic_block.routine;
  if (is_changeable(basic_block.range)) {
    basic_block.snapshot.assign(bytes.begin(), bytes.end());
    routine.changeable = true;
  }
  index_pages(routine, basic_block.range);
  if (const auto stub = plt_stub_of(routine, last)) index_pages(routine, *stub);
}

Bytes Routines::bytes_of(Steps steps) {
  bytes_.clear();
  for (const Step& step : steps)
    for (const Bytes part : {step.skipped_bytes(), step.bytes()})
      bytes_.insert(bytes_.end(), part.begin(), part.end());
  return bytes_;
}

BasicBlock* Routines::add_basic_block(Routine& routine, Steps steps) {
  const Range range{steps.front().address() - steps.front().skipped, steps.back().end()};
  if (routine.changeable && has_stale_block_in(routine, range)) return nullptr;

  const Bytes bytes = bytes_of(steps);
  const Step& last = steps.back();
  journal_.add(
      format::BasicBlockRecord{range.begin, routine.id, last.stub_instructions, last.info().length},
      bytes);
  BasicBlock& basic_block = basic_blocks_.add(&routine, range, last.address());
  routine.basic_blocks.insert(first_block_from(routine, range.begin), {range.begin, &basic_block});
  routine.has_return |= last.kind == Step::Kind::ret;
  basic_block.fingerprint = fingerprint_of(steps, routine.module == nullptr);
  watch_block(basic_block, last, bytes);
  return recent_[recent_index(range.begin)] = &basic_block;
}

bool Routines::imply(Routine& routine, Routine::Edge edge) {
  if (!routine.bounds || edge.to <= edge.from) return false;
  const auto known = first_from(routine.implied, edge.from, &Routine::Edge::from);
  if (known != routine.implied.end() && known->from == edge.from) return known->to == edge.to;
  journal_.add(format::ImpliedRecord{edge.from, edge.to, routine.id});
  routine.implied.insert(known, edge);
  return true;
}

void Routines::index_pages(Routine& routine, Range range) {
  for (Address page = align_down(range.begin); page < range.end; page += page_bytes) {
    if (std::find(routine.pages.rbegin(), routine.pages.rend(), page) != routine.pages.rend())
      continue;
    routine.pages.push_back(page);
    std::vector<Routine*>& there = on_page_[page];
    if (there.size() == there.capacity())
      std::erase_if(there, [](const Routine* other) { return other->retired.load(); });
    there.push_back(&routine);
  }
}

const flow::StaticLoops& Routines::nest_of(const Routine& routine) {
  if (const auto known = nests_.find(&routine); known != nests_.end()) return known->second;
  const Address end =
      routine.bounds ? std::min(routine.bounds->end, code_limit(routine.entry)) : routine.entry;
  const ByteRange code{{pointer_to(routine.entry), end - routine.entry}, routine.entry};
  return nests_.emplace(&routine, flow::Sweep(code, skimmer_)).first->second;
}

std::vector<Routine*> Routines::take_overlapping(Range range) {
  std::vector<Routine*> found;
  auto page = on_page_.lower_bound(range.begin);
  for (; page != on_page_.end() && page->first < range.end; page = on_page_.erase(page))
    found.insert(found.end(), page->second.begin(), page->second.end());
  return found;
}

bool Routines::fits(const BasicBlock& basic_block) {
  const Routine& routine = *basic_block.routine;
  const Mapping* mapping = mappings_.at(basic_block.range.begin);
  if (mapping == nullptr || mapping->module != routine.module) return false;
  const Steps steps = read_basic_block(routine, basic_block.range.begin, Reading::skimmed);
  return !steps.empty() && steps.back().end() == basic_block.range.end &&
         fingerprint_of(steps, routine.module == nullptr) == basic_block.fingerprint;
}

Routine* Routines::find_revivable(Address address) {
  const Mapping* mapping = retired_.empty() ? nullptr : mappings_.at(address);
  if (mapping == nullptr || !mapping->executable()) return nullptr;
  const std::optional<Range> bounds = function_at(mapping->module, address);
  const Routine here{
      .module = mapping->module, .entry = bounds ? bounds->begin : address, .bounds = bounds};
  const auto at_entry = retired_.find(here.entry);
  if (at_entry == retired_.end() || live_.contains(here.entry)) return nullptr;
  const Steps steps = read_basic_block(here, here.entry, Reading::skimmed);
  if (steps.empty()) return nullptr;
  const auto alike = at_entry->second.find(fingerprint_of(steps, here.module == nullptr));
  if (alike == at_entry->second.end()) return nullptr;

  const auto end_of = [](const Routine& routine) {
    return routine.bounds ? routine.bounds->end : 0;
  };
  const auto found = std::ranges::find_if(alike->second, [&](const Routine* routine) {
    return routine->module == here.module && end_of(*routine) == end_of(here) &&
           std::ranges::all_of(routine->basic_blocks, [&](const Routine::Start& start) {
             return fits(*start.basic_block);
           });
  });
  return found != alike->second.end() ? *found : nullptr;
}

bool Routines::renew(BasicBlock& basic_block, Steps steps) {
  watch_block(basic_block, steps.back(), bytes_of(steps));
  return fingerprint_of(steps, basic_block.routine->module == nullptr) == basic_block.fingerprint;
}

void Routines::revive(Routine& routine) {
  routine.pages.clear();
  routine.changeable = false;
  for (const auto& [address, basic_block] : routine.basic_blocks) {
    basic_block->code = nullptr;
    // Another thread may have rewritten the block just now. Translating it will find that out.
    const Steps steps = read_basic_block(routine, address, Reading::skimmed);
    if (!steps.empty() && steps.back().end() == basic_block->range.end) renew(*basic_block, steps);
  }
  std::erase(retired_[routine.entry][routine.basic_block_at(routine.entry)->fingerprint], &routine);
  live_[routine.entry] = &routine;
  ++routine.revivals;
  routine.is_translated_again = true;
  routine.retired = false;
}

void Routines::forget(Routine& routine) {
  // Routines that begin alike are tried one by one, so only the latest few are kept for that.
  constexpr std::size_t most_alike = 16;
  if (const BasicBlock* first = routine.basic_block_at(routine.entry)) {
    std::vector<Routine*>& alike = retired_[routine.entry][first->fingerprint];
    if (alike.size() == most_alike) alike.pop_back();
    alike.insert(alike.begin(), &routine);
  }
  const auto found = live_.find(routine.entry);
  if (found != live_.end() && found->second == &routine) live_.erase(found);
}

}  // namespace eaves::engine
