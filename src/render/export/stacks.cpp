// The formats that list whole stacks: folded stacks, and speedscope's JSON.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "render/export/formats.hpp"

namespace eaves::render {
namespace {

std::string speedscope_frame(const views::Model& model, views::CodeId code) {
  std::string frame = R"({"name":)" + json_string(name_of(model, code));
  if (const views::Location at = model[code].location; at.file) {
    frame += fmt::format(R"(,"file":{},"line":{})", json_string(file_of(model, code)), at.line);
  }
  return frame + '}';
}

void write_speedscope_profile(const Export& what, const CallTree& tree, const Metric& metric) {
  fmt::print(what.out, R"({{"type":"sampled","name":"{}","unit":"{}","samples":[)", metric.key,
             metric.unit == views::Unit::count ? "none" : unit_name(metric));
  std::string weights;
  std::int64_t sum = 0;
  // Depth first, because speedscope's first view joins only neighbours.
  for (std::vector<CallId> ahead(tree.roots.rbegin(), tree.roots.rend()); !ahead.empty();) {
    const CallId id = ahead.back();
    const Call& call = tree.calls[id];
    ahead.pop_back();
    ahead.insert(ahead.end(), call.children.rbegin(), call.children.rend());
    const std::int64_t amount = call.self.cost().*metric.field;
    if (amount == 0) continue;
    std::string stack;
    for (const CallId frame : tree.stack_of(id)) {
      stack += (stack.empty() ? "" : ",") + std::to_string(tree.calls[frame].code.index);
    }
    const char* comma = weights.empty() ? "" : ",";
    fmt::print(what.out, "{}\n[{}]", comma, stack);
    weights += comma + std::to_string(amount);
    sum += amount;
  }
  fmt::print(what.out, "],\n\"weights\":[{}],\"startValue\":0,\"endValue\":{}}}", weights, sum);
}

}  // namespace

void write_folded(const Export& what) {
  eaves::Table<std::string, views::Code> names;
  for (const views::CodeId id : what.model.codes.ids()) {
    std::ranges::replace(names.emplace_back(name_of(what.model, id)), ';', ',');
  }
  const CallTree tree(what.model, {.loops = what.loops});
  for (const CallId id : tree.calls.ids()) {
    const std::int64_t amount = tree.calls[id].self.cost().*what.metrics.front().field;
    if (amount == 0) continue;
    std::string stack;
    for (const CallId frame : tree.stack_of(id)) (stack += names[tree.calls[frame].code]) += ';';
    stack.pop_back();
    fmt::print(what.out, "{} {}\n", stack, amount);
  }
}

void write_speedscope(const Export& what) {
  fmt::print(what.out,
             R"({{"$schema":"https://www.speedscope.app/file-format-schema.json",)"
             R"("exporter":"eaves","name":{},"shared":{{"frames":[)",
             json_string(command_of(what.model)));
  for (const views::CodeId id : what.model.codes.ids()) {
    fmt::print(what.out, "{}\n{}", id.index == 0 ? "" : ",", speedscope_frame(what.model, id));
  }
  const CallTree tree(what.model, {.loops = what.loops});
  const char* before = "]},\n\"profiles\":[";
  for (const Metric& metric : what.metrics) {
    fmt::print(what.out, "{}\n", std::exchange(before, ","));
    write_speedscope_profile(what, tree, metric);
  }
  fmt::print(what.out, "]}}\n");
}

}  // namespace eaves::render
