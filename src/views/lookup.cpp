#include "views/lookup.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "profile/names.hpp"
#include "views/nearest.hpp"

namespace eaves::views {
namespace {

constexpr std::string_view loop_prefix = "loop at ";

bool answers_exactly(const Code& code, std::string_view name) {
  if (code.is_loop()) return code.name == name || code.name.substr(loop_prefix.size()) == name;
  return code.bare_name == name || code.bare_name + code.parameters == name;
}

bool answers_loosely(const Model& model, const Code& code, std::string_view name) {
  if (code.is_loop()) {
    const Location at = code.location;
    return at.file && profile::ends_with_part(
                          fmt::format("{}:{}", model.files[at.file].path, at.line), "/", name);
  }
  return profile::answers_to(code.bare_name, name);
}

template <typename Predicate>
std::vector<CodeId> codes_where(const Model& model, Predicate matches) {
  std::vector<CodeId> found;
  for (const CodeId id : model.codes.ids()) {
    if (!model[id].contexts.empty() && matches(id)) found.push_back(id);
  }
  return found;
}

double share(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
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
  return std::max({share(cost.cpu_ns, all.cpu_ns),
                   cost.flop == 0 ? 0 : notable_weight + share(cost.flop, all.flop),
                   share(cost.instructions, all.instructions),
                   waiting_factor * share(cost.wait_ns, all.cpu_ns + all.wait_ns)});
}

bool is_hotter(const Cost& a, const Cost& b) {
  return std::tie(a.cpu_ns, a.flop, a.instructions) > std::tie(b.cpu_ns, b.flop, b.instructions);
}

}  // namespace eaves::views
