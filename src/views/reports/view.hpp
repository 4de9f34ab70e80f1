// Lists the views by name. docs/contributing.md says how to add one.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "views/model/model.hpp"
#include "views/report.hpp"

namespace eaves::views {

struct Request {
  std::string of;                  // the name of a function or loop; may be empty
  std::optional<std::size_t> top;  // how many rows text shows
};

struct View {
  std::string_view name;
  std::string_view purpose;
  Report (*make)(const Model& model, const Request& request);
  bool takes_name = true;     // --of
  bool comparable = false;    // its rows have an identity
  bool needs_source = false;  // lines and excerpts
  bool needs_members = false;
  EventNeeds events;
  // The keys by which a comparison tells how much a row changed, the most telling first.
  std::array<std::string_view, 4> measures{};
};

std::span<const View> all_views();

// Fails with the nearest names.
const View& view_named(std::string_view name);

// The view's report, with the result's notes.
Report make_report(const View& view, const Model& model, const Request& request = {});

Report summary(const Model& model, const Request& request);
Report bottom_up(const Model& model, const Request& request);
Report top_down(const Model& model, const Request& request);
Report analytics(const Model& model, const Request& request);
Report lines(const Model& model, const Request& request);
Report roofline(const Model& model, const Request& request);
Report bottlenecks(const Model& model, const Request& request);
Report access(const Model& model, const Request& request);
Report locality(const Model& model, const Request& request);
Report dependencies(const Model& model, const Request& request);
Report balance(const Model& model, const Request& request);
Report callers(const Model& model, const Request& request);
Report messages(const Model& model, const Request& request);
Report collectives(const Model& model, const Request& request);
Report waits(const Model& model, const Request& request);
Report efficiency(const Model& model, const Request& request);
Report critical_path(const Model& model, const Request& request);
Report timeline(const Model& model, const Request& request);
Report advice(const Model& model, const Request& request);

// The loops and functions that the summary lists as the hottest.
TableOf<CodeId> hottest_dots(const Model& model, const Request& request);
// The lines of the user's own Python files that cost most, with all that they call.
Table hottest_python_lines(const Model& model);

// What `eaves count` prints.
Report flop_count(const Model& model);

}  // namespace eaves::views
