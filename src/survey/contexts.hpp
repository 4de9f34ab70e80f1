// Converts the sample store's contexts into those of a Capture, as the engine would record them.
//
// A stack says less than the engine knows, and the code fills some of that in: a function that has
// left by a tail call, and the function that opened the OpenMP region of a worker thread. The code
// also shows where a walk went astray, since every true caller stands at a call.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string_view>
#include <tuple>

#include "capture/capture.hpp"
#include "survey/outline.hpp"
#include "survey/sample_store.hpp"

namespace eaves::survey {

class Contexts {
 public:
  // This object has to outlive the basic blocks of `capture`, which point into its files.
  Contexts(const SampleStore& sample_store, capture::Capture& capture)
      : samples_(sample_store), capture_(capture) {}

  // Adds the sample store's new modules to the capture. Call this before of().
  void add_modules();

  // The context that ran `instruction`; none if the sample store is damaged.
  capture::ContextId of(Ref context, Address instruction);

  // Call this once of() has seen every cell. From then on, of() puts the body of an OpenMP region
  // beneath its opener also for other threads, provided that it has only one.
  void adopt_workers();

  // Adds the edges of all routines to the capture, and returns a transfer along each.
  std::vector<capture::Transfer> add_edges();

 private:
  struct Source {
    Source(const capture::Module& module, x86::Skimmer& skimmer)
        : file(module.path, module.size, module.modified_ns), outliner(file, skimmer) {}
    CodeFile file;
    Outliner outliner;
  };

  capture::RoutineId routine_at(const SampleStore::Context& context, Address instruction);
  capture::RoutineId routine_at(capture::ModuleId module, Address address, Address otherwise);
  Source& source_of(capture::ModuleId module);

  capture::ContextId enter(const SampleStore::Context& context, capture::RoutineId routine);
  capture::ContextId enter_by_call(capture::ContextId caller, Address site,
                                   capture::RoutineId routine);
  capture::ContextId enter_by_jump(capture::ContextId caller, capture::RoutineId routine);
  capture::ContextId enter_region(capture::ContextId caller, capture::RoutineId routine);
  // Returns the address of a direct jump from one routine to the other, or 0.
  Address direct_jump(capture::RoutineId from, capture::RoutineId to);
  capture::RoutineId body_for(capture::RoutineId opener, capture::RoutineId routine);
  capture::ContextId intern(const capture::Context& context);
  [[nodiscard]] const capture::Routine& routine_of(capture::ContextId context) const;
  [[nodiscard]] bool is_in_openmp_runtime(const capture::Routine& routine) const;

  const SampleStore& samples_;
  capture::Capture& capture_;
  std::unique_ptr<x86::Skimmer> skimmer_ = std::make_unique<x86::Skimmer>();
  std::map<Ref, capture::ModuleId> modules_;
  std::map<std::tuple<std::string, std::uint64_t, std::int64_t>, capture::ModuleId> by_identity_;
  Table<std::unique_ptr<Source>, capture::Module> sources_;
  std::map<std::pair<capture::ModuleId, Address>, capture::RoutineId> routines_;
  Table<Outline, capture::Routine> outlines_;
  std::map<std::pair<Ref, capture::RoutineId>, capture::ContextId> entered_;
  std::map<std::tuple<capture::ContextId, capture::RoutineId, capture::Origin, Address>,
           capture::ContextId>
      contexts_;
  std::map<capture::RoutineId, std::set<capture::ContextId>> regions_;  // by what runs in them
  bool adopts_workers_ = false;
};

}  // namespace eaves::survey
