// The left part of a table in text: the names of its rows, and the lines of a tree.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "render/terminal.hpp"
#include "views/table.hpp"

namespace eaves::render {

struct PrintedLabel {
  views::Label label;  // with printable text
  std::size_t row = 0;
  std::size_t depth = 0;
  // Two columns for each level of the tree: before the row, and before a remark beneath it.
  std::vector<std::string_view> branches;
  std::vector<std::string_view> stems;
  std::size_t hidden_levels = 0;
  std::string mark;    // tells the row from others that look alike
  std::string folded;  // names the rows between this one and its child

  [[nodiscard]] std::size_t lead_width() const;
  [[nodiscard]] std::size_t name_width() const;
  [[nodiscard]] std::size_t full_width() const;
};

// The rows that text shows. A tree begins at main.
std::vector<PrintedLabel> labels_of(const views::Table& table);

// Folds each chain of only children that `repeats_parent` into the row above it. It is given an
// index into `labels`.
void fold_chains(std::vector<PrintedLabel>& labels, const views::PerRow<bool>& repeats_parent);

// Sets the branches and stems, for at most `most_levels` of indentation.
void draw_tree(std::vector<PrintedLabel>& labels, std::size_t most_levels);

// Gives marks to siblings that would look alike at this width, together with their `cells`.
void mark_lookalikes(std::vector<PrintedLabel>& labels, std::size_t width,
                     const views::PerRow<std::string>& cells);

std::string label_text(const PrintedLabel& printed, std::size_t width, const Terminal& terminal);
// What stands before a remark beneath the row.
std::string stem_text(const PrintedLabel& printed);

}  // namespace eaves::render
