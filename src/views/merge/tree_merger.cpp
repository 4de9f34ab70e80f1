#include "views/merge/tree_merger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "base/words.hpp"
#include "profile/names.hpp"
#include "profile/ownership.hpp"

namespace eaves::views {
namespace {

using profile::Node;
using profile::NodeId;

// Returns the id stored under `key`. The first look-up of a key calls `make` to create it.
template <typename Map, typename Make>
auto intern(Map& known, const typename Map::key_type& key, Make make) {
  const auto [at, is_new] = known.try_emplace(key);
  if (is_new) at->second = make();
  return at->second;
}

// Depth first and without recursion, as a tree may be deeper than our stack.
template <typename Enter, typename Leave>
void walk(const eaves::Table<Node>& nodes, Enter enter, Leave leave) {
  eaves::Table<NodeId, Node> first_child(nodes.size());
  eaves::Table<NodeId, Node> next_sibling(nodes.size());
  NodeId at;
  for (auto index = static_cast<std::uint32_t>(nodes.size()); index-- > 0;) {
    const NodeId id{index};
    next_sibling[id] = std::exchange(nodes[id].parent ? first_child[nodes[id].parent] : at, id);
  }
  while (at) {
    enter(at);
    NodeId next = first_child[at];
    for (; at && !next; at = nodes[at].parent) {
      leave(at);
      next = next_sibling[at];
    }
    at = next;
  }
}

}  // namespace

Placement TreeMerger::place(const profile::Profile& profile) {
  Placement placement;
  for (const profile::Module& module : profile.modules) {
    placement.modules.add(intern(modules_, module.path + '\0' + module.build_id,
                                 [&] { return model_.modules.add(module); }));
  }
  for (const profile::File& file : profile.files) {
    const profile::FileId id = intern(files_, file.path, [&] { return model_.files.add(file); });
    model_.files[id].text = std::max(model_.files[id].text, file.text);
    placement.files.add(id);
  }
  if (model_.codes.empty()) model_.codes.reserve(profile.functions.size() + profile.loops.size());
  for (const profile::Function& function : profile.functions) {
    placement.functions.add(place(function, placement));
  }
  for (const profile::Loop& loop : profile.loops) placement.loops.add(place(loop, placement));
  place_nodes(profile.nodes, placement);
  return placement;
}

CodeId TreeMerger::place(const profile::Function& function, const Placement& placement) {
  const profile::ModuleId module = placement(function.module);
  const Location location = placement(function.location);
  const auto add = [&](Code code) {
    code.name = code.bare_name;
    code.function = {static_cast<std::uint32_t>(model_.codes.size())};
    return model_.codes.add(std::move(code));
  };
  const std::string key =
      fmt::format("{} {} {} {}{} {}", module.index, location.file.index, location.line,
                  function.name, function.parameters, function.aliases);
  if (const auto known = functions_.find(key); known != functions_.end()) return known->second;

  Code code{.function_kind = function.kind,
            .bare_name = function.name,
            .parameters = function.parameters,
            .module = module,
            .location = location,
            .aliases = profile::split_aliases(function.aliases),
            .is_python = function.is_python};
  const std::string group(grouping_.group_of(model_, code));
  const CodeId id =
      group.empty() ? add(std::move(code)) : intern(functions_, "group " + group, [&] {
        return add({.kind = Code::Kind::group, .bare_name = group});
      });
  return functions_[key] = id;
}

CodeId TreeMerger::place(const profile::Loop& loop, const Placement& placement) {
  const CodeId function = placement.functions[loop.function];
  const profile::ModuleId module = placement(loop.module);
  return intern(loops_, {module, loop.offset, function}, [&] {
    const Location location = placement(loop.location);
    std::string where = model_.place(location);
    if (where.empty()) where = fmt::format("{}+{:#x}", model_.module_name(module), loop.offset);
    return model_.codes.add({.kind = Code::Kind::loop,
                             .name = "loop at " + where,
                             .bare_name = "loop at " + where,
                             .function = function,
                             .module = module,
                             .location = location,
                             .offset = loop.offset,
                             .library_location = placement(loop.library_location)});
  });
}

void TreeMerger::place_nodes(const eaves::Table<Node>& nodes, Placement& placement) {
  ++profiles_;
  placement.contexts.resize(nodes.size());
  placement.folded.resize(nodes.size());
  if (!grouping_.major) {
    model_.contexts.reserve(nodes.size());
    contexts_.reserve(nodes.size());
  }
  const std::size_t known_contexts = model_.contexts.size();

  eaves::Table<CodeId, Node> codes(nodes.size());
  for (const NodeId id : nodes.ids()) {
    const Node& node = nodes[id];
    const bool is_loop = node.kind == Node::Kind::loop;
    const CodeId code = is_loop ? placement.loops[node.loop] : placement.functions[node.function];
    const CodeId above = node.parent ? codes[node.parent] : CodeId{};
    const ContextId parent = node.parent ? placement.contexts[node.parent] : ContextId{};

    ContextKey key{parent, code, placement(node.call_site), node.kind};
    if (model_[code].kind == Code::Kind::group) key = {parent, code, {}, Node::Kind::called};
    const bool folded =
        above && model_[above].kind == Code::Kind::group && (is_loop || above == code);
    placement.folded[id] = folded;
    placement.contexts[id] = folded ? parent : context_for(key);
    codes[id] = folded ? above : code;
    add_marks(placement.contexts[id], node);
  }
  if (model_.contexts.size() == known_contexts) return;

  eaves::Table<std::uint32_t, Code> on_path(model_.codes.size());
  const auto enter = [&](NodeId id) {
    if (on_path[codes[id]]++ > 0 && !placement.folded[id])
      model_[placement.contexts[id]].recursive = true;
  };
  walk(nodes, enter, [&](NodeId id) { --on_path[codes[id]]; });
}

void TreeMerger::add_marks(ContextId id, const Node& node) {
  model_[id].is_partial |= node.is_partial;
  model_[id].lacks_callees |= node.lacks_callees;
  if (id.index >= presence_.size()) presence_.resize(model_.contexts.size());
  Presence& presence = presence_[id];
  if (std::exchange(presence.latest, profiles_) != profiles_) ++presence.profiles;
}

// A path that one rank has kept may lie among the cold calls of another, which has no node for it.
void TreeMerger::spread_marks() {
  eaves::Table<std::uint8_t, Context> has_cold_row(model_.contexts.size());
  for (const Context& context : model_.contexts) {
    const Code& code = model_[context.code];
    if (context.parent && !code.is_named() && code.bare_name == profile::cold_row.name)
      has_cold_row[context.parent] = 1;
  }
  for (const ContextId id : model_.contexts.ids()) {
    Context& context = model_[id];
    if (const ContextId parent = context.parent) {
      const bool may_be_cold = model_[parent].lacks_callees || has_cold_row[parent] != 0;
      context.is_partial = context.is_partial || model_[parent].is_partial ||
                           (may_be_cold && presence_[id].profiles < presence_[parent].profiles);
    }
    model_.has_lower_bounds |= context.is_partial || context.lacks_callees;
    if (context.lacks_callees && !context.recursive) model_[context.code].lacks_callees = true;
  }
}

ContextId TreeMerger::context_for(const ContextKey& key) {
  const auto matches = [&](ContextId id) {
    const Context& known = model_[id];
    return key == ContextKey{known.parent, known.code, known.call_site, known.kind};
  };
  const std::uint32_t hash = hash_of(key.parent.index, key.code.index, key.call_site.line);
  return contexts_.intern(hash, matches, [&] {
    const ContextId id = model_.contexts.add(
        {.parent = key.parent, .code = key.code, .kind = key.kind, .call_site = key.call_site});
    Context& context = model_[id];
    if (key.parent) context.depth = model_[key.parent].depth + 1;
    context.function = key.kind == Node::Kind::loop ? model_[key.parent].function : id;
    if (key.kind == Node::Kind::loop) context.loop = id;
    if (key.kind == Node::Kind::inlined) context.loop = model_[key.parent].loop;

    Code& code = model_[key.code];
    code.contexts.push_back(id);
    (key.kind == Node::Kind::inlined ? code.inlined : code.called) = true;
    return id;
  });
}

void TreeMerger::name_overloads() {
  struct Seen {
    std::string_view parameters;
    bool overloaded = false;
  };
  std::unordered_map<std::string_view, Seen> seen;
  for (const Code& code : model_.codes) {
    if (code.parameters.empty() || code.contexts.empty()) continue;
    Seen& first = seen.try_emplace(code.bare_name, Seen{code.parameters}).first->second;
    if (first.parameters != code.parameters) first.overloaded = true;
  }
  for (Code& code : model_.codes) {
    const auto found = seen.find(code.bare_name);
    if (found != seen.end() && found->second.overloaded) code.name += code.parameters;
    // Most further names in an installed library are old spellings, as cfree is of free.
    if (!code.aliases.empty() && code.module &&
        !profile::is_installed(model_.modules[code.module].path)) {
      constexpr std::size_t most_aliases = 3;
      code.name += " = " + first_few(code.aliases, most_aliases, " = ");
    }
  }
}

}  // namespace eaves::views
