// Gives the modules, files, functions, loops and nodes of each Profile their place in a Model.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>

#include "base/index.hpp"
#include "views/model/grouping.hpp"
#include "views/model/model.hpp"

namespace eaves::views {

// From the ids of one Profile to those of the Model.
struct Placement {
  eaves::Table<profile::ModuleId, profile::Module> modules;
  eaves::Table<profile::FileId, profile::File> files;
  eaves::Table<CodeId, profile::Function> functions;
  eaves::Table<CodeId, profile::Loop> loops;
  eaves::Table<ContextId, profile::Node> contexts;
  // The node lies inside a group that was entered above it, so its calls are not the group's.
  eaves::Table<std::uint8_t, profile::Node> folded;

  profile::ModuleId operator()(profile::ModuleId id) const { return id ? modules[id] : id; }
  Location operator()(Location at) const { return {at.file ? files[at.file] : at.file, at.line}; }
};

class TreeMerger {
 public:
  TreeMerger(Model& model, Grouping grouping) : model_(model), grouping_(std::move(grouping)) {}

  Placement place(const profile::Profile& profile);

  // Adds the parameters to the names of overloads. Call it after the last place().
  void name_overloads();
  // Completes the marks of lower bounds, after the last profile.
  void spread_marks();

 private:
  struct ContextKey {
    ContextId parent;
    CodeId code;
    Location call_site;
    profile::Node::Kind kind;

    bool operator==(const ContextKey&) const = default;
  };

  CodeId place(const profile::Function& function, const Placement& placement);
  CodeId place(const profile::Loop& loop, const Placement& placement);
  void place_nodes(const eaves::Table<profile::Node>& nodes, Placement& placement);
  void add_marks(ContextId id, const profile::Node& node);
  ContextId context_for(const ContextKey& key);

  // Says how many profiles have a context.
  struct Presence {
    std::uint32_t profiles = 0;
    std::uint32_t latest = 0;
  };

  Model& model_;
  eaves::Table<Presence, Context> presence_;
  std::uint32_t profiles_ = 0;
  Grouping grouping_;
  std::unordered_map<std::string, profile::ModuleId> modules_;
  std::unordered_map<std::string, profile::FileId> files_;
  std::unordered_map<std::string, CodeId> functions_;
  std::map<std::tuple<profile::ModuleId, Address, CodeId>, CodeId> loops_;
  Index<Context> contexts_;
};

}  // namespace eaves::views
