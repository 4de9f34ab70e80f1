#include "views/model/lookup.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "base/ratio.hpp"
#include "profile/names.hpp"
#include "profile/ownership.hpp"
#include "views/model/nearest.hpp"

namespace eaves::views {
namespace {

constexpr std::string_view loop_prefix = "loop at ";

bool answers_exactly(const Code& code, std::string_view name) {
  if (code.is_loop()) return code.name == name || code.name.substr(loop_prefix.size()) == name;
  return code.name == name || code.bare_name == name || code.bare_name + code.parameters == name ||
         std::ranges::find(code.aliases, name) != code.aliases.end();
}

bool is_at(const Model& model, Location at, std::string_view name) {
  return at.file && profile::ends_with_part(
                        fmt::format("{}:{}", model.files[at.file].path, at.line), "/", name);
}

// Whether it is a loop in a library's header to which the user's line `name` leads.
bool is_called_from(const Model& model, const Code& code, std::string_view name) {
  const auto is_in_library = [&](Location at) {
    return at.file && profile::is_library_source(model.files[at.file].path);
  };
  if (!code.is_loop() || !is_in_library(code.location)) return false;
  return std::ranges::any_of(code.contexts, [&](ContextId id) {
    while (id && (model[id].call_site.line == 0 || is_in_library(model[id].call_site))) {
      id = model[id].parent;
    }
    return id && is_at(model, model[id].call_site, name);
  });
}

bool answers_loosely(const Model& model, const Code& code, std::string_view name) {
  if (code.is_loop())
    return is_at(model, code.location, name) || is_at(model, code.library_location, name);
  const auto answers = [&](const std::string& own) {
    return profile::answers_to(own, name, code.function_kind);
  };
  return answers(code.bare_name) || std::ranges::any_of(code.aliases, answers);
}

template <typename Predicate>
std::vector<CodeId> codes_where(const Model& model, Predicate matches) {
  std::vector<CodeId> found;
  for (const CodeId id : model.codes.ids()) {
    if (!model[id].contexts.empty() && matches(id)) found.push_back(id);
  }
  return found;
}

}  // namespace

std::string id_of(const Model& model, CodeId code) {
  return (model[code].is_loop() ? 'L' : 'F') + std::to_string(code.index);
}

std::string id_of(ContextId context) { return 'C' + std::to_string(context.index); }

std::vector<CodeId> codes_named(const Model& model, std::string_view name) {
  auto found = codes_where(model, [&](CodeId id) { return answers_exactly(model[id], name); });
  if (found.empty()) {
    found = codes_where(model, [&](CodeId id) { return answers_loosely(model, model[id], name); });
  }
  if (found.empty())
    found = codes_where(model, [&](CodeId id) { return id_of(model, id) == name; });
  if (name.find(':') != std::string_view::npos && name.find("::") == std::string_view::npos) {
    for (const CodeId id : codes_where(
             model, [&](CodeId each) { return is_called_from(model, model[each], name); })) {
      if (std::ranges::find(found, id) == found.end()) found.push_back(id);
    }
  }
  if (found.empty()) {
    std::vector<std::string> names;
    for (const CodeId id : codes_within(model, "")) names.push_back(handle_of(model, id));
    if (name.starts_with(loop_prefix)) name.remove_prefix(loop_prefix.size());
    const std::string suggestion = suggest(name, names);
    fail("no function or loop '{}' ran; {}", name,
         suggestion.empty() ? "--view bottom-up lists those that did" : suggestion);
  }
  std::ranges::stable_sort(
      found, is_hotter, [&](CodeId id) -> auto& { return model[id].total; });
  return found;
}

std::vector<CodeId> codes_within(const Model& model, std::string_view name) {
  eaves::Table<std::uint8_t, Code> named(model.codes.size(), name.empty());
  if (!name.empty()) {
    for (const CodeId id : codes_named(model, name)) named[id] = true;
  }
  return codes_where(model, [&](CodeId id) { return named[id] || named[model[id].function]; });
}

std::string handle_of(const Model& model, CodeId code) {
  constexpr std::size_t longest_to_type = 60;
  const std::string& name = model[code].name;
  if (name.size() > longest_to_type) return id_of(model, code);
  return model[code].is_loop() ? name.substr(loop_prefix.size()) : name;
}

double weight_of(const Model& model, const Cost& cost) {
  const Cost& all = model.total;
  constexpr double waiting_factor = 0.1;  // or an idle pool of threads would crowd out the work
  return std::max({ratio(cost.cpu_ns, all.cpu_ns),
                   cost.flop == 0 ? 0 : notable_weight + ratio(cost.flop, all.flop),
                   ratio(cost.instructions, all.instructions),
                   waiting_factor * ratio(cost.wait_ns, all.cpu_ns + all.wait_ns)});
}

bool is_hotter(const Cost& a, const Cost& b) {
  return std::tie(a.cpu_ns, a.flop, a.instructions) > std::tie(b.cpu_ns, b.flop, b.instructions);
}

std::vector<CodeId> hottest_self_first(const Model& model, std::vector<CodeId> codes) {
  std::ranges::stable_sort(
      codes, is_hotter, [&](CodeId id) -> auto& { return model[id].self; });
  return codes;
}

}  // namespace eaves::views
