#include "collect/access/access_rows.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <tuple>

namespace eaves::collect {
namespace {

using memory::Pattern;
using profile::Access;
using Group = std::vector<const Operand*>;

// How far the operand's address moves in most iterations of the machine loop, if it is mostly
// regular.
std::optional<std::int64_t> step_of(const Operand& operand) {
  if (operand.is_gather || 2 * operand.strides.irregular > operand.strides.steps()) return {};
  return operand.strides.common.front().bytes;
}

bool is_vector(const Operand* operand) { return operand->element_bytes < operand->bytes; }

std::vector<memory::Copy> copies_of(const Group& group) {
  std::vector<memory::Copy> copies;
  for (const Operand* operand : group) copies.push_back({operand->anchor, operand->bytes});
  return copies;
}

// The fields of a structure can lie just as the copies of an unrolled access do. Only their columns
// tell them apart, and those count only if each has the same, evenly spaced copies.
std::optional<std::int64_t> unrolling_by_column(const Group& group, std::int64_t step) {
  std::map<std::uint32_t, Group> columns;
  for (const Operand* operand : group) columns[operand->column].push_back(operand);
  const std::int64_t copies = std::ssize(columns.begin()->second);
  const bool agree = std::ranges::all_of(columns, [&](const auto& column) {
    return std::ssize(column.second) == copies &&
           memory::unrolling_of(copies_of(column.second), step) == copies;
  });
  return agree ? std::optional(copies) : std::nullopt;
}

// `kin` holds all vector operands in the group's loop that have the same variable and step.
std::int64_t source_stride(const Group& group, const Group& kin, std::int64_t step,
                           std::int64_t element_bytes) {
  if (step == 0) return 0;
  const std::int64_t unit = step < 0 ? -element_bytes : element_bytes;
  const std::vector<memory::Copy> copies = copies_of(group);
  if (std::ranges::any_of(group, is_vector)) {
    if (memory::is_dense(copies, step) || memory::is_dense(copies_of(kin), step)) return unit;
  } else if (const auto unrolling = unrolling_by_column(group, step)) {
    return step / *unrolling;
  }
  return step / memory::unrolling_of(copies, step);
}

void add_shares(Access& row, const Operand& operand, std::optional<std::int64_t> step) {
  const auto add = [&](Pattern pattern, std::int64_t steps) {
    const double share = static_cast<double>(steps) / static_cast<double>(operand.strides.steps());
    row.count_of(pattern) +=
        static_cast<std::int64_t>(share * static_cast<double>(operand.executions));
  };
  row.count += operand.executions;
  if (operand.is_gather) {
    row.count_of(Pattern::gather) += operand.executions;
    return;
  }
  const std::int64_t shrink = step && row.stride_bytes != 0 ? *step / row.stride_bytes : 1;
  for (const auto& [bytes, count] : operand.strides.common) {
    const std::int64_t stride = bytes == step                        ? row.stride_bytes
                                : shrink != 0 && bytes % shrink == 0 ? bytes / shrink
                                                                     : bytes;
    add(memory::pattern_of(stride, row.element_bytes), count);
  }
  add(Pattern::constant, operand.strides.other);
  add(Pattern::irregular, operand.strides.irregular);
}

struct Draft {
  Access row;
  const Operand* first;
};

Draft draft_of(const Group& group, const Group& kin) {
  const Operand& first = *group.front();
  const std::optional<std::int64_t> step = step_of(first);
  Access row{.site = first.site,
             .function = first.function,
             .location = first.location,
             .direction = first.direction,
             .pattern = first.is_gather ? Pattern::gather : Pattern::irregular,
             .variable = first.variable};
  // A scalar knows its size; a vector that is merely moved does not know its elements'.
  const auto scalar = std::ranges::find_if_not(group, is_vector);
  row.element_bytes = (scalar != group.end() ? **scalar : first).element_bytes;
  if (step) {
    row.stride_bytes = source_stride(group, kin, *step, row.element_bytes);
    row.pattern = memory::pattern_of(row.stride_bytes, row.element_bytes);
  }
  for (const Operand* operand : group) add_shares(row, *operand, step);
  return {row, &first};
}

std::vector<Draft> merge_copies(std::span<const Operand> operands) {
  const auto kin_key = [](const Operand& operand) {
    const std::optional<std::int64_t> step = step_of(operand);
    return std::tuple(operand.site, operand.direction, operand.variable.identity(),
                      step ? operand.variable.address : 0, step, operand.is_gather);
  };
  using KinKey = decltype(kin_key(operands.front()));
  std::map<KinKey, Group> kin;
  std::map<std::tuple<KinKey, profile::NodeId, profile::Location>, Group> groups;
  for (const Operand& operand : operands) {
    if (is_vector(&operand)) kin[kin_key(operand)].push_back(&operand);
    groups[{kin_key(operand), operand.node, operand.location}].push_back(&operand);
  }
  std::vector<Draft> drafts;
  drafts.reserve(groups.size());
  for (const auto& [key, group] : groups) drafts.push_back(draft_of(group, kin[std::get<0>(key)]));
  return drafts;
}

// Whether `part` does some iterations of the loop that `main` does most of: as straight code before
// or after it, or as a second loop for the remainder.
bool is_remainder(const Draft& part, const Draft& main) {
  if (part.row.direction != main.row.direction || part.row.location.line == 0) return false;
  if (part.first->depth < main.first->depth) return true;
  return part.row.site != main.row.site && part.first->site_location == main.first->site_location &&
         part.row.pattern == main.row.pattern &&
         (part.row.pattern != Pattern::constant || part.row.stride_bytes == main.row.stride_bytes);
}

}  // namespace

std::vector<Access> source_accesses(std::span<const Operand> operands) {
  if (operands.empty()) return {};
  std::vector<Draft> drafts = merge_copies(operands);
  std::ranges::stable_sort(drafts, std::greater{}, [](const Draft& draft) {
    return std::pair(draft.first->depth, draft.row.count);
  });

  std::map<std::pair<profile::FunctionId, profile::Location>, std::vector<Draft>> lines;
  for (const Draft& draft : drafts) {
    std::vector<Draft>& kept = lines[{draft.row.function, draft.row.location}];
    Access* main = nullptr;
    for (Draft& other : kept) {
      if (!is_remainder(draft, other) ||
          other.row.variable.identity() != draft.row.variable.identity()) {
        continue;
      }
      if (main == nullptr || other.row.variable.address == draft.row.variable.address) {
        main = &other.row;
      }
    }
    if (main == nullptr) {
      kept.push_back(draft);
    } else {
      main->count += draft.row.count;
      main->count_of(main->pattern) += draft.row.count;
    }
  }

  std::vector<Access> rows;
  for (const auto& [line, kept] : lines) {
    for (const Draft& draft : kept) rows.push_back(draft.row);
  }
  std::ranges::stable_sort(rows, {}, [](const Access& row) { return row.variable.address; });
  // Rows of one block that differ only in the copy of an inlined function are one after all.
  std::map<Access::Key, std::pair<std::uint32_t, Address>> twins;
  for (Access& row : rows) {
    auto& [twin, address] = twins.try_emplace(row.key(), 0, row.variable.address).first->second;
    if (std::exchange(address, row.variable.address) != row.variable.address) ++twin;
    row.twin = twin;
  }
  return rows;
}

}  // namespace eaves::collect
