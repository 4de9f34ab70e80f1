// Reshapes a result's top-down tree into what other tools' formats share: stacks with self costs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "views/model/model.hpp"

namespace eaves::render {

using views::Metric;
using Amounts = views::PackedCost<Metric::self_and_total>;

// The metrics that the exports have, time first.
std::vector<Metric> exported_metrics();
// "nanoseconds", "bytes" or "count".
std::string_view unit_name(const Metric& metric);

struct Call {
  Id<Call> parent;  // has a lower id
  views::CodeId code;
  views::Location site;  // in the caller; unknown where sites are merged
  bool recursive = false;
  std::int64_t calls = 0;
  Amounts self;  // all that is in none of its children
  Amounts total;
  std::vector<Id<Call>> children;
};
using CallId = Id<Call>;

class CallTree {
 public:
  struct Shape {
    bool loops = false;  // are frames too
    bool sites = false;  // calls from different lines stay apart
  };
  CallTree(const views::Model& model, Shape shape);

  // From the root down to `id`.
  [[nodiscard]] std::vector<CallId> stack_of(CallId id) const;

  eaves::Table<Call> calls;
  std::vector<CallId> roots;
};

// These formats give a function one file, so a line of another file becomes its first.
std::uint32_t line_in(const views::Code& code, views::Location location);

// These give valid UTF-8 on one line. The file is empty where it is unknown.
std::string name_of(const views::Model& model, views::CodeId code);
std::string file_of(const views::Model& model, views::CodeId code);
std::string command_of(const views::Model& model);

// Quotes printable text as a JSON string.
std::string json_string(std::string_view text);

}  // namespace eaves::render
