#include "render/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "render/names.hpp"
#include "render/utf8.hpp"
#include "views/distinctions.hpp"

namespace eaves::render {
namespace {

constexpr std::size_t least_detail_width = 10;
constexpr std::size_t widest_folded_name = 32;
constexpr std::size_t widest_whole_loop = 26;  // that is not cut for the sake of its function
constexpr std::string_view before_place = "loop at ";
constexpr std::string_view before_function = "in ";

std::string concatenated(const std::vector<std::string_view>& pieces, std::size_t skipped = 0) {
  return fmt::to_string(fmt::join(std::span(pieces).subspan(skipped), ""));
}

// A row that is too deep to indent has its depth in place of the outer levels.
std::string lead_text(const PrintedLabel& printed) {
  if (printed.hidden_levels == 0) return concatenated(printed.branches);
  const std::size_t depth = printed.hidden_levels + printed.branches.size();
  const std::size_t replaced = std::min<std::size_t>(4, printed.branches.size() - 1);
  return fmt::format("{:<{}}", cut_end(fmt::format("[{}]", depth), 2 * replaced), 2 * replaced) +
         concatenated(printed.branches, replaced);
}

std::string mark_text(const PrintedLabel& printed) {
  return printed.mark.empty() ? "" : " ‹" + printed.mark + "›";
}

// Shortens a detail that is "in FUNCTION" and a tail, of which the tail gives way last.
std::string function_detail(const views::Label& label, std::size_t width) {
  std::string tail = label.detail.substr(before_function.size() + label.function.size());
  if (width < least_detail_width + width_of(tail)) tail.clear();
  const std::size_t room = width - before_function.size() - width_of(tail);
  return std::string(before_function) + shorten_name(label.function, room) + tail;
}

struct FittedLabel {
  std::string name;
  std::string detail;  // with the space before it
};

FittedLabel fitted(const PrintedLabel& printed, std::size_t width) {
  const views::Label& label = printed.label;
  const std::size_t room =
      width - std::min(width, printed.lead_width() + width_of(mark_text(printed)));
  // A loop's function says more than the whole name of its file.
  const bool shares_room = label.is_loop && !label.function.empty() &&
                           room > 2 * least_detail_width &&
                           width_of(label.name) > std::min(room, widest_whole_loop);
  const std::size_t kept = shares_room ? std::min(1 + width_of(label.detail), room / 2) : 0;
  std::string_view name = label.name;
  if (shares_room && width_of(name) > room - kept && name.starts_with(before_place))
    name.remove_prefix(before_place.size());
  FittedLabel text{shorten_name(name, room - kept, label.is_loop)};
  const std::size_t rest = room - std::min(room, width_of(text.name) + 1);
  if (label.detail.empty() || rest < std::min(width_of(label.detail), least_detail_width))
    return text;
  if (width_of(label.detail) <= rest) {
    text.detail = ' ' + label.detail;
  } else if (!label.function.empty()) {
    text.detail = ' ' + function_detail(label, rest);
  } else {
    text.detail = ' ' + cut_end(shorten_places(label.detail, rest), rest);
  }
  return text;
}

// For each row the index of its parent, and for a root the number of rows.
std::vector<std::size_t> parents_of(const std::vector<PrintedLabel>& labels) {
  std::vector<std::size_t> parents;
  std::vector<std::size_t> path;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    while (!path.empty() && labels[path.back()].depth >= labels[i].depth) path.pop_back();
    parents.push_back(path.empty() ? labels.size() : path.back());
    path.push_back(i);
  }
  return parents;
}

// Takes rows out of a tree. What lay beneath them moves up.
void splice_out(std::vector<PrintedLabel>& labels, const std::vector<bool>& is_dropped) {
  const std::vector<std::size_t> parents = parents_of(labels);
  std::vector<std::size_t> depth_below(labels.size() + 1);
  std::vector<PrintedLabel> kept;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    depth_below[i] = depth_below[parents[i]] + (is_dropped[i] ? 0 : 1);
    if (is_dropped[i]) continue;
    kept.emplace_back(std::move(labels[i])).depth = depth_below[parents[i]];
  }
  labels = std::move(kept);
}

}  // namespace

std::size_t PrintedLabel::lead_width() const {
  return (label.tag ? 2 : 0) + 2 * branches.size() +
         (label.serial.empty() ? 0 : label.serial.size() + 1);
}

std::size_t PrintedLabel::name_width() const {
  return lead_width() + width_of(label.name) + width_of(mark_text(*this));
}

std::size_t PrintedLabel::full_width() const {
  return name_width() + (label.detail.empty() ? 0 : 1 + width_of(label.detail));
}

std::vector<PrintedLabel> labels_of(const views::Table& table) {
  std::vector<PrintedLabel> labels;
  for (const std::size_t row : table.top_rows()) {
    views::Label label = table.label(row);
    for (std::string* part : {&label.name, &label.detail, &label.function})
      *part = printable(*part);
    labels.push_back({std::move(label), row, table.depth ? table.depth(row) : 0});
  }
  // A row stays if it leads to nothing, or to a loop of its own.
  const std::vector<std::size_t> parents = parents_of(labels);
  std::vector<bool> is_dropped(labels.size() + 1);
  for (const std::size_t parent : parents)
    is_dropped[parent] = parent < labels.size() && labels[parent].label.is_startup;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i].label.is_loop) is_dropped[parents[i]] = false;
  }
  splice_out(labels, is_dropped);
  return labels;
}

void fold_chains(std::vector<PrintedLabel>& labels, const views::PerRow<bool>& repeats_parent) {
  const std::size_t size = labels.size();
  const std::vector<std::size_t> parents = parents_of(labels);
  std::vector<std::size_t> children(size + 1);
  for (const std::size_t parent : parents) ++children[parent];
  // The function that holds a loop is not folded unless the loop is.
  std::vector<bool> is_foldable(size + 1);
  for (std::size_t i = size; i-- > 1;) {
    is_foldable[i] = parents[i] == i - 1 && children[i - 1] == 1 && children[i] == 1 &&
                     (is_foldable[i + 1] || !labels[i + 1].label.is_loop) && repeats_parent(i);
  }
  std::vector<bool> is_dropped(size);
  for (std::size_t first = 1, end = 1; first < size; first = ++end) {
    while (is_foldable[end]) ++end;
    if (end - first < 2) continue;
    std::vector<std::string> names;
    for (std::size_t i = first; i < end; ++i) {
      const views::Label& label = labels[i].label;
      names.push_back(shorten_name(label.name, widest_folded_name, label.is_loop));
      is_dropped[i] = true;
    }
    labels[first - 1].folded = "via " + views::join(names, " > ");
  }
  splice_out(labels, is_dropped);
}

// Works from the last row up, since a row's branch depends on whether a sibling follows.
void draw_tree(std::vector<PrintedLabel>& labels, std::size_t most_levels) {
  std::vector<bool> continues;  // by depth
  for (std::size_t i = labels.size(); i-- > 0;) {
    PrintedLabel& label = labels[i];
    const std::size_t depth = label.depth;
    const bool has_children = continues.size() > depth + 1;
    continues.resize(depth + 1);
    label.branches.clear();
    label.stems.clear();
    label.hidden_levels = depth > most_levels ? depth - most_levels : 0;
    for (std::size_t level = label.hidden_levels + 1; level <= depth; ++level) {
      label.stems.emplace_back(continues[level] ? "│ " : "  ");
      label.branches.push_back(level < depth ? label.stems.back() : continues[level] ? "├ " : "└ ");
    }
    label.stems.emplace_back(has_children ? "│ " : "  ");
    continues[depth] = true;
  }
}

void mark_lookalikes(std::vector<PrintedLabel>& labels, std::size_t width,
                     const views::PerRow<std::string>& cells) {
  const std::vector<std::size_t> parents = parents_of(labels);
  std::vector<std::string> looks;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    labels[i].mark.clear();
    // A mark takes room, so rows count as alike if they would be so without that room.
    const FittedLabel text = fitted(labels[i], width - std::min<std::size_t>(width, 6));
    looks.push_back(fmt::format("{}\n{}{}\n{}", parents[i], text.name, text.detail, cells(i)));
  }
  const std::vector<std::string> marks = views::tell_apart(looks, [&](std::size_t i) {
    const views::Label& label = labels[i].label;
    views::Words identifiers{label.name, label.function, label.detail};
    for (const std::string& each : label.identifiers) identifiers.push_back(printable(each));
    return identifiers;
  });
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::size_t room = width - std::min(width, labels[i].lead_width() + 4);
    labels[i].mark = cut_start(marks[i], room * 2 / 3);
  }
}

std::string label_text(const PrintedLabel& printed, std::size_t width, const Terminal& terminal) {
  const views::Label& label = printed.label;
  const auto [name, detail] = fitted(printed, width);
  const std::string mark = mark_text(printed);
  const std::size_t used = printed.lead_width() + width_of(name + detail + mark);
  return (label.tag ? terminal.paint(Style::accent, {&label.tag, 1}) + ' ' : "") +
         terminal.paint(Style::faint, lead_text(printed)) +
         (label.serial.empty() ? "" : label.serial + ' ') +
         terminal.paint(label.faint ? Style::faint : Style::plain, name) +
         terminal.paint(Style::faint, detail) + mark +
         std::string(width - std::min(width, used), ' ');
}

std::string stem_text(const PrintedLabel& printed) {
  return printed.stems.empty() ? "  " : concatenated(printed.stems);
}

}  // namespace eaves::render
