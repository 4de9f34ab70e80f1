// The list of trees that Hatchet's GraphFrame.from_literal() takes.
#include <fmt/core.h>

#include <utility>

#include "render/export/formats.hpp"
#include "render/utf8.hpp"
#include "views/units.hpp"

namespace eaves::render {
namespace {

// Up to the bracket that opens its children.
void open_node(const Export& what, const Call& call) {
  const views::Model& model = what.model;
  const views::Code& code = model[call.code];
  fmt::print(what.out,
             R"({{"frame":{{"name":{},"type":"{}","module":{},"file":{},"line":{}}},"metrics":{{)",
             json_string(name_of(model, call.code)), code.is_loop() ? "loop" : "function",
             json_string(printable(model.module_name(code.module))),
             json_string(file_of(model, call.code)), code.location.line);
  const char* comma = "";
  for (const Metric& metric : what.metrics) {
    const auto text_of = [&](const Amounts& amounts) {
      const std::int64_t amount = amounts.cost().*metric.field;
      return metric.unit == views::Unit::seconds ? fmt::format("{:.9f}", views::seconds(amount))
                                                 : std::to_string(amount);
    };
    fmt::print(what.out, R"json({0}"{1}":{2},"{1} (inc)":{3})json", std::exchange(comma, ","),
               metric.key, text_of(call.self), text_of(call.total));
  }
  if (model.run.counted) fmt::print(what.out, R"(,"calls":{})", call.calls);
  fmt::print(what.out, R"(}},"children":[)");
}

}  // namespace

void write_hatchet(const Export& what) {
  const CallTree tree(what.model, {.loops = what.loops});
  // Without recursion, as a tree may be deeper than our stack.
  struct Level {
    const std::vector<CallId>* siblings;
    std::size_t written = 0;
  };
  std::vector<Level> levels{{&tree.roots}};
  fmt::print(what.out, "[");
  while (!levels.empty()) {
    Level& level = levels.back();
    if (level.written == level.siblings->size()) {
      levels.pop_back();
      fmt::print(what.out, "{}", levels.empty() ? "]\n" : "]}");
      continue;
    }
    fmt::print(what.out, "{}\n", level.written == 0 ? "" : ",");
    const Call& call = tree.calls[(*level.siblings)[level.written++]];
    open_node(what, call);
    levels.push_back({&call.children});
  }
}

}  // namespace eaves::render
