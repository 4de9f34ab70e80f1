#include "render/export/call_tree.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "render/utf8.hpp"
#include "views/units.hpp"

namespace eaves::render {

std::vector<Metric> exported_metrics() {
  std::vector<Metric> chosen(views::metrics.begin(), views::metrics.end());
  std::erase_if(chosen, [](const Metric& metric) { return !metric.has(Metric::self_and_total); });
  return chosen;
}

std::string_view unit_name(const Metric& metric) {
  if (metric.unit == views::Unit::seconds) return "nanoseconds";
  return metric.unit == views::Unit::bytes ? "bytes" : "count";
}

CallTree::CallTree(const views::Model& model, Shape shape) {
  eaves::Table<CallId, views::Context> places;
  std::map<std::tuple<CallId, views::CodeId, views::Location>, CallId> known;
  for (const views::ContextId context_id : model.contexts.ids()) {
    const views::Context& context = model[context_id];
    const CallId parent = context.parent ? places[context.parent] : CallId{};
    const views::Code& code = model[context.code];
    if (code.is_loop() && !shape.loops) {
      places.add(parent);
      continue;
    }
    views::Location site;
    if (shape.sites) site = code.is_loop() ? code.location : context.call_site;
    CallId& id = known[{parent, context.code, site}];
    if (!id) {
      id = calls.add({parent, context.code, site, context.recursive});
      (parent ? calls[parent].children : roots).push_back(id);
    }
    places.add(id);

    const Amounts total(model.total_of(context_id));
    calls[id].calls += context.calls;
    calls[id].total += total;
    calls[id].self += total;
    if (parent) calls[parent].self -= total;
  }
}

std::vector<CallId> CallTree::stack_of(CallId id) const {
  std::vector<CallId> stack;
  for (; id; id = calls[id].parent) stack.push_back(id);
  std::ranges::reverse(stack);
  return stack;
}

std::uint32_t line_in(const views::Code& code, views::Location location) {
  const views::Location own = code.location;
  return location.file == own.file && location.line != 0 ? location.line : own.line;
}

std::string name_of(const views::Model& model, views::CodeId code) {
  return printable(model[code].name);
}

std::string file_of(const views::Model& model, views::CodeId code) {
  const profile::FileId file = model[code].location.file;
  return file ? printable(model.files[file].path) : "";
}

std::string command_of(const views::Model& model) {
  return printable(views::shell_command(model.run.command));
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

}  // namespace eaves::render
