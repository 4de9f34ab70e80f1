#include "views/partners/places.hpp"

#include <filesystem>

#include "base/index.hpp"
#include "views/partners/line_diff.hpp"
#include "views/partners/source_loops.hpp"

namespace eaves::views {
namespace {

// Where one function ran, and what it did there.
struct Sites {
  std::vector<Location> lines;
  std::set<Location> loops;
  std::set<std::pair<CodeId, Location>> calls;  // with the callee
};

eaves::Table<Sites, Code> sites_by_function(const Model& model) {
  eaves::Table<Sites, Code> sites(model.codes.size());
  for (const auto& [key, cost] : model.lines) sites[key.second].lines.push_back(key.first);
  for (const ContextId id : model.contexts.ids()) {
    const Context& context = model[id];
    if (!context.parent) continue;
    Sites& caller = sites[model[model.caller_of(id)].code];
    if (context.kind == profile::Node::Kind::loop) {
      caller.loops.insert(own_location(model[context.code]));
    } else {
      caller.calls.emplace(context.code, context.call_site);
    }
  }
  return sites;
}

// A function has lines in other files too, if it includes them or is a group.
std::map<profile::FileId, FunctionSource> sources_of(const Model& model, CodeId function,
                                                     const Sites& sites, const auto& callee_key) {
  std::map<Location, SourceLine> lines;
  for (const Location location : sites.lines) lines[location];
  for (const Location location : sites.loops) lines[location].has_loop = true;
  for (const auto& [callee, location] : sites.calls) {
    lines[location].calls += 1 + hash_of(callee_key(callee));
  }
  std::erase_if(lines, [](const auto& line) { return !line.first.file || line.first.line == 0; });

  std::map<profile::FileId, FunctionSource> sources;
  const Location start = model[function].location;
  for (const auto& [location, line] : lines) sources[location.file].last = location.line;
  for (auto& [file, source] : sources) {
    if (file == start.file) source.first = start.line;
    const Location top = file == start.file ? start : lines.lower_bound({file, 0})->first;
    for (auto excerpt = model.excerpts.lower_bound(top);
         excerpt != model.excerpts.end() && excerpt->first <= Location{file, source.last};
         ++excerpt) {
      std::string text = without_layout(excerpt->second);
      if (!text.empty()) lines[excerpt->first].text = std::move(text);
    }
  }
  for (auto& [location, line] : lines) {
    line.number = location.line;
    sources[location.file].lines.push_back(std::move(line));
  }
  return sources;
}

// The lines of one binary are their own partners.
std::vector<Both<std::uint32_t>> identical_lines(const FunctionSource& source) {
  std::vector<Both<std::uint32_t>> pairs;
  for (const SourceLine& line : source.lines) pairs.push_back({line.number, line.number});
  return pairs;
}

SharedKey key_of(Location location) {
  return location.line == 0 ? 0 : SharedKey{location.file.index & 0x7fffffff} << 32 | location.line;
}

}  // namespace

Places::Places(const Models& models, const CodePairs& functions) : models_(models) {
  const Both<eaves::Table<Sites, Code>> sites{sites_by_function(*models[0]),
                                              sites_by_function(*models[1])};
  for (const CodeId in_b : models[1]->codes.ids()) {
    const Both<CodeId> pair{functions.partner(1, in_b), in_b};
    if (!pair[0]) continue;
    Both<std::map<profile::FileId, FunctionSource>> sources;
    Both<std::vector<profile::FileId>> files;
    Both<std::vector<std::pair<CodeId, Location>>> calls;
    for (const std::size_t side : {0, 1}) {
      const Sites& own = sites[side][pair[side]];
      sources[side] = sources_of(*models[side], pair[side], own,
                                 [&](CodeId callee) { return functions.key(side, callee); });
      for (const auto& [file, source] : sources[side]) files[side].push_back(file);
      calls[side].assign(own.calls.begin(), own.calls.end());
    }

    // The files that define the two functions belong together, whatever their names.
    const auto file_name = [&](std::size_t side, profile::FileId file) {
      const Model& model = *models[side];
      if (file == model[pair[side]].location.file) return std::string();
      return std::filesystem::path(model.files[file].path).filename().string();
    };
    pair_unique(files, file_name, [&](profile::FileId a, profile::FileId b) {
      const Both<FunctionSource> both{std::move(sources[0][a]), std::move(sources[1][b])};
      for (const auto [line_a, line_b] :
           is_same_build(models, pair) ? identical_lines(both[1]) : paired_lines(both)) {
        lines_[{in_b, {b, line_b}}] = {a, line_a};
      }
    });
    pair_unique(
        calls, [&](std::size_t side, const auto& call) { return functions.key(side, call.first); },
        [&](const auto& a, const auto& b) {
          only_calls_[{in_b, b.first, b.second}] = a.second;
        });
  }
}

SharedKey Places::line(std::size_t side, CodeId function, Location location) const {
  if (side == 0 || location.line == 0) return key_of(location);
  const auto found = lines_.find({function, location});
  return found != lines_.end() ? key_of(found->second) : key_of(location) | only_in_b;
}

SharedKey Places::line(std::size_t side, Location location) const {
  const auto& ran = models_[side]->lines;
  for (auto at = ran.lower_bound({location, CodeId{0}});
       at != ran.end() && at->first.first == location; ++at) {
    const SharedKey key = line(side, at->first.second, location);
    if ((key & only_in_b) == 0) return key;
  }
  return line(side, {}, location);
}

SharedKey Places::call_site(std::size_t side, ContextId id) const {
  const Model& model = *models_[side];
  const Context& context = model[id];
  if (side == 0 || !context.parent) return key_of(context.call_site);
  const CodeId caller = model[model.caller_of(id)].code;
  const auto only = only_calls_.find({caller, context.code, context.call_site});
  return only != only_calls_.end() ? key_of(only->second) : line(side, caller, context.call_site);
}

}  // namespace eaves::views
