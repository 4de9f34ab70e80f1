#include "survey/contexts.hpp"

#include <algorithm>
#include <filesystem>

#include "profile/ownership.hpp"

namespace eaves::survey {
namespace {

using capture::ContextId;
using capture::ModuleId;
using capture::Origin;
using capture::RoutineId;

// The dynamic linker's first instructions have no unwind entry to say that the stack ends there.
constexpr Address start_up_bytes = 64;

Origin origin_of(Ref root) {
  switch (static_cast<Root>(root)) {
    case Root::thread: return Origin::thread;
    case Root::signal: return Origin::signal;
    case Root::overflow: return Origin::overflow;
    default: return Origin::unknown;
  }
}

}  // namespace

void Contexts::add_modules() {
  for (Ref ref = samples_.header().modules;
       const auto* module = samples_.find<SampleStore::Module>(ref); ref = module->next) {
    if (module->path_size > samples_.size() - ref - sizeof *module) break;
    if (!modules_.emplace(ref, ModuleId{}).second) break;
  }
  for (auto& [ref, id] : modules_) {
    if (id) continue;
    const SampleStore::Module& module = *samples_.find<SampleStore::Module>(ref);
    std::error_code error;
    std::string path(module.path());
    const std::string real = path.starts_with('/') ? std::filesystem::canonical(path, error) : "";
    if (!real.empty()) path = real;
    ModuleId& shared = by_identity_[{path, module.size, module.modified_ns}];
    if (!shared) shared = capture_.modules.add({path, 0, module.size, module.modified_ns});
    id = shared;
  }
  sources_.resize(capture_.modules.size());
}

Contexts::Source& Contexts::source_of(ModuleId module) {
  if (!sources_[module])
    sources_[module] = std::make_unique<Source>(capture_.modules[module], *skimmer_);
  return *sources_[module];
}

RoutineId Contexts::routine_at(const SampleStore::Context& context, Address instruction) {
  const auto module = modules_.find(context.module);
  if (module == modules_.end()) return routine_at({}, 0, 0);
  const auto known = routines_.find({module->second, context.routine});
  if (context.routine != 0 && known != routines_.end()) return known->second;
  return routine_at(module->second, instruction, context.routine);
}

// `otherwise` is the entry if the file cannot tell.
RoutineId Contexts::routine_at(ModuleId module, Address address, Address otherwise) {
  CodeFile::Extent extent = module ? source_of(module).file.extent_of(address) : CodeFile::Extent{};
  if (extent.start == extent.end) extent = {otherwise, otherwise};
  RoutineId& id = routines_[{module, extent.start}];
  if (!id) {
    Outline outline = module ? source_of(module).outliner.outline(extent) : Outline{};
    const std::string mpi_name = module ? source_of(module).file.mpi_name(extent.start) : "";
    id = capture_.routines.add(
        {module, extent.start, extent.is_function, outline.basic_blocks, mpi_name, module});
    outlines_.add(std::move(outline));
  }
  return id;
}

ContextId Contexts::of(Ref context, Address instruction) {
  // Walk outwards to the first frame whose context is known, and then enter the others in turn.
  std::vector<std::pair<Ref, RoutineId>> path;
  ContextId id;
  for (Ref ref = context; const auto* record = samples_.find<SampleStore::Context>(ref);
       ref = record->caller) {
    if (record->caller >= ref) return {};
    const std::pair key(ref, routine_at(*record, instruction));
    if (const auto known = entered_.find(key); known != entered_.end()) {
      id = known->second;
      break;
    }
    path.push_back(key);
    instruction = record->site;
  }
  for (auto key = path.rbegin(); key != path.rend(); ++key) {
    const SampleStore::Context& record = *samples_.find<SampleStore::Context>(key->first);
    id = id ? enter_by_call(id, record.site, key->second) : enter(record, key->second);
    entered_[*key] = id;
  }
  return id;
}

ContextId Contexts::enter(const SampleStore::Context& context, RoutineId routine) {
  Origin origin = origin_of(context.caller);
  const capture::Routine& code = capture_.routines[routine];
  if (origin == Origin::unknown && code.module && context.routine == 0) {
    const Address start = source_of(code.module).file.entry_point();
    if (start != 0 && start - code.entry < start_up_bytes) origin = Origin::thread;
  }
  return intern({{}, routine, origin, 0});
}

ContextId Contexts::enter_by_call(ContextId caller, Address site, RoutineId routine) {
  const RoutineId calling = capture_.contexts[caller].routine;
  const auto call = outlines_[calling].calls.find(site);
  if (call == outlines_[calling].calls.end()) {
    // No call is at this site, so the unwinder went astray, unless the code could not be read.
    if (!outlines_[calling].basic_blocks.empty()) return intern({{}, routine, Origin::unknown, 0});
    return intern({caller, routine, Origin::call, site});
  }
  const Address target = call->second;
  if (target == 0) {
    const ContextId region = enter_region(caller, routine);
    return region ? region : intern({caller, routine, Origin::call, site});
  }

  const ModuleId module = capture_.routines[calling].module;
  const RoutineId called =
      source_of(module).file.is_stub(target) ? routine : routine_at(module, target, target);
  const ContextId context = intern({caller, called, Origin::call, site});
  return called == routine ? context : enter_by_jump(context, routine);
}

ContextId Contexts::enter_by_jump(ContextId caller, RoutineId routine) {
  const RoutineId from = capture_.contexts[caller].routine;
  const CodeFile& file = source_of(capture_.routines[from].module).file;
  Address site = direct_jump(from, routine);
  for (const flow::Jump& exit : outlines_[from].exits) {
    if (site == 0 && (exit.to == 0 || file.is_stub(exit.to))) site = exit.from;
  }
  return intern({caller, routine, Origin::jump, site});
}

Address Contexts::direct_jump(RoutineId from, RoutineId to) {
  const capture::Routine& callee = capture_.routines[to];
  if (callee.module != capture_.routines[from].module) return 0;
  CodeFile& file = source_of(callee.module).file;
  for (const flow::Jump& exit : outlines_[from].exits) {
    if (exit.to != 0 && file.extent_of(exit.to).start == callee.entry) return exit.from;
  }
  return 0;
}

// A region's body is a function whose address the runtime's caller takes. It is `routine`, or has
// left by a jump to it.
RoutineId Contexts::body_for(RoutineId opener, RoutineId routine) {
  const ModuleId module = capture_.routines[opener].module;
  if (module != capture_.routines[routine].module) return {};
  const std::set<Address> constants = outlines_[opener].constants();
  if (constants.contains(capture_.routines[routine].entry)) return routine;
  for (const Address constant : constants) {
    const std::optional<UnwindEntry> entry = source_of(module).file.unwind_entry(constant);
    if (!entry || entry->start != constant) continue;
    const RoutineId body = routine_at(module, constant, constant);
    if (direct_jump(body, routine) != 0) return body;
  }
  return {};
}

ContextId Contexts::enter_region(ContextId caller, RoutineId routine) {
  if (!is_in_openmp_runtime(routine_of(caller))) return {};
  if (is_in_openmp_runtime(capture_.routines[routine])) return {};
  ContextId opener = capture_.contexts[caller].parent;
  while (opener && is_in_openmp_runtime(routine_of(opener))) {
    caller = std::exchange(opener, capture_.contexts[opener].parent);
  }
  std::set<ContextId>& known = regions_[routine];
  const RoutineId body =
      opener ? body_for(capture_.contexts[opener].routine, routine) : RoutineId{};
  if (!body) return adopts_workers_ && known.size() == 1 ? *known.begin() : ContextId{};
  const ContextId region = intern({caller, body, Origin::region, 0});
  return *known.insert(body == routine ? region : enter_by_jump(region, routine)).first;
}

void Contexts::adopt_workers() {
  adopts_workers_ = true;
  entered_.clear();
}

bool Contexts::is_in_openmp_runtime(const capture::Routine& routine) const {
  return routine.module && profile::runtime_of("", {capture_.modules[routine.module].path}) ==
                               profile::Runtime::openmp;
}

const capture::Routine& Contexts::routine_of(ContextId context) const {
  return capture_.routines[capture_.contexts[context].routine];
}

ContextId Contexts::intern(const capture::Context& context) {
  ContextId& id = contexts_[{context.parent, context.routine, context.origin, context.site}];
  if (!id) id = capture_.contexts.add(context);
  return id;
}

std::vector<capture::Transfer> Contexts::add_edges() {
  std::vector<capture::Transfer> transfers;
  std::set<RoutineId> described;
  for (const ContextId id : capture_.contexts.ids()) {
    const RoutineId routine = capture_.contexts[id].routine;
    if (!described.insert(routine).second) continue;
    for (capture::Edge edge : outlines_[routine].edges) {
      edge.routine = routine;
      transfers.push_back({id, capture_.edges.add(edge), 1});
    }
  }
  return transfers;
}

}  // namespace eaves::survey
