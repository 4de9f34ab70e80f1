// A Table is what a view produces and a renderer prints: rows under typed columns.
//
// Cells are worked out when they are asked for, so that text pays for the rows that it shows and
// millions of rows can be streamed. A Table must not outlive the Model that it was made from.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "views/model/model.hpp"
#include "views/units.hpp"

namespace eaves::views {

struct Table;

// The monostate is a value that was not measured, or does not apply.
using Cell = std::variant<std::monostate, bool, std::int64_t, double, std::string,
                          std::vector<std::string>, std::shared_ptr<const Table>>;

std::optional<double> number_in(const Cell& cell);

template <typename T>
using PerRow = std::function<T(std::size_t row)>;

enum class Mark : std::uint8_t { none, uncertain, at_least, better, worse };

// Which part of its row's Identity a column names. A comparison shows such a name for both sides.
enum class Names : std::uint8_t { nothing, code, first_position, second_position };

// Says which part of a row's work a figure covers. dots.hpp defines a dot.
enum class Covers : std::uint8_t { other, self, total, dot };

struct Column {
  std::string key;  // in CSV and JSON
  PerRow<Cell> cell;
  Unit unit = Unit::none;  // with any other, it is a measure, and a comparison operates on it

  // Text shows a column that has a priority, unless it is empty or, at 1, holds only zeros. Where
  // the page is narrow, the lowest go first.
  std::string title;
  int priority = 0;
  int place = 0;           // in text, from the left
  bool keeps_end = false;  // it holds names, which text may narrow and cuts at their start

  bool is_difference = false;
  bool is_share = false;  // a percentage of the whole program's figure
  Names names = Names::nothing;
  bool shows_change = false;     // it is text, and a comparison shows both sides where they differ
  bool more_is_better = false;   // as of a rate
  PerRow<std::int64_t> samples;  // that a time, or a figure derived from it, rests on
  PerRow<Mark> mark;
  Covers covers = Covers::other;
  double whole = 0;  // the same figure of the whole program, if the rows are parts of that

  // The figure of several rows together is their sum, or a quotient of two sums, or else unknown.
  bool adds_up = false;
  const Quotient* quotient = nullptr;
  bool has_bar = false;  // on the page

  Column& titled(std::string new_title) { return shown(std::move(new_title), priority); }
  Column& shown(std::string text_title, int text_priority);
};

// The name and the remarks that text prints before a row's figures.
struct Label {
  std::string name;
  std::string detail;       // after the name, as far as there is room
  std::string remark;       // never cut
  char tag = 0;             // the row's letter in a chart
  bool faint = false;       // the row only leads to others
  bool is_startup = false;  // the row only leads to main, or to the function of a thread
  // These two tell text where to shorten.
  bool is_loop = false;  // the name is "loop at PLACE"
  std::string function;  // if the detail starts with "in " and this
  std::string serial;    // before the name, such as "P12"
  // What may tell the row from others with the same name, the most telling first.
  std::vector<std::string> identifiers;
};

// What a row is about, for finding its partner in another result.
struct Identity {
  CodeId code;
  std::optional<std::size_t> parent;        // a row before this one
  std::array<std::uint64_t, 2> position{};  // such as that of a process
  ContextId context;                        // of a row that is one calling context
  const profile::Access* access = nullptr;  // of a row that is one of the Model's accesses
};

struct Table {
  std::size_t size = 0;
  std::vector<Column> columns;

  std::string heading;  // over the labels
  PerRow<Label> label;
  PerRow<std::uint32_t> depth;  // of a tree, whose rows are in preorder
  // Text keeps the heaviest rows, in their order; none is heavier than its parent. Without this, it
  // keeps the first.
  PerRow<double> weight;
  std::size_t top = 20;
  double least_weight = 0;  // of a row that text shows
  std::string legend;       // what Mark::uncertain means here

  PerRow<Identity> identity;

  [[nodiscard]] const Column* find(std::string_view key) const;
  // The rows that text shows.
  [[nodiscard]] std::vector<std::size_t> top_rows() const;
};

// Returns add(key, unit, get), which adds to the table a column whose cells are get(item(row)).
// The column that add() returns is valid until the next one is added.
template <typename Item>
auto column_adder(Table& table, Item item) {
  return [&table, item](std::string key, Unit unit, auto get) -> Column& {
    const auto cell = [item, get](std::size_t row) -> Cell { return std::invoke(get, item(row)); };
    return table.columns.emplace_back(Column{std::move(key), cell, unit});
  };
}

// Says what the columns from number `first` on cover.
void cover_from(Table& table, std::size_t first, Covers covers);

// The given rows of `table`, in the given order.
Table subset(const Table& table, std::vector<std::size_t> rows);
Table rows_where(const Table& table, const PerRow<bool>& keep);

// Makes a Table over a vector of anything, from functions of one element.
template <typename Row>
class TableOf : public Table {
 public:
  explicit TableOf(std::vector<Row> rows)
      : rows_(std::make_shared<const std::vector<Row>>(std::move(rows))) {
    size = rows_->size();
  }

  [[nodiscard]] const std::vector<Row>& rows() const { return *rows_; }

  template <typename Get>
  [[nodiscard]] auto each(Get get) const {
    return [rows = rows_, get](std::size_t row) { return std::invoke(get, (*rows)[row]); };
  }

  // The result is valid until the next add().
  template <typename Get>
  Column& add(std::string key, Unit unit, Get get) {
    columns.push_back({std::move(key), each(get), unit});
    return columns.back();
  }

 private:
  std::shared_ptr<const std::vector<Row>> rows_;
};

}  // namespace eaves::views
