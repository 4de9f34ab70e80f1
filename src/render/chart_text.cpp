// A log-log roofline in Braille characters, each of which is a grid of two by four points.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "render/text.hpp"
#include "render/utf8.hpp"

namespace eaves::render {
namespace {

using machine::Roof;

constexpr int rows = 18;
constexpr int axis_width = 9;
constexpr int widest_plot = 100;
// These limits are powers of ten. Dots beyond them are drawn on the edge.
constexpr double least_intensity = -4;
constexpr double most_intensity = 3;
constexpr double most_decades_high = 6;

// An axis maps powers of ten onto `cells` characters.
struct Axis {
  double low;
  double high;
  int cells;

  [[nodiscard]] double position(double power) const { return (power - low) / (high - low) * cells; }
  [[nodiscard]] int cell(double power) const {
    return static_cast<int>(std::clamp(position(power), 0.0, cells - 0.5));
  }
};

class Canvas {
 public:
  Canvas(Axis x, Axis y) : x_(x), y_(y), cells_(rows * x.cells) {}

  // The line y = slope * x + height, as far as it lies within the two values of x. A faint one is
  // dotted, so that it stays in the background without colour too.
  void draw_line(double slope, double height, double from, double to, Style style) {
    static constexpr std::array<std::array<int, 2>, 4> bits{{{64, 128}, {4, 32}, {2, 16}, {1, 8}}};
    for (int point = 0; point < 2 * x_.cells; point += style == Style::faint ? 4 : 1) {
      const double x = x_.low + (point + 0.5) / 2 / x_.cells * (x_.high - x_.low);
      const double y = y_.position(slope * x + height);
      if (x < from || x > to || y < 0 || y >= rows) continue;
      Cell& cell = at(point / 2, static_cast<int>(y));
      cell.points |= bits[static_cast<int>(y * 4) % 4][point % 2];
      cell.style = style;
    }
  }

  // Returns whether the place was free of other text.
  bool write(int column, int row, std::string_view text, Style style) {
    const int end = column + static_cast<int>(text.size());
    if (column < 0 || end > x_.cells || row < 0 || row >= rows) return false;
    for (int i = column; i < end; ++i) {
      if (at(i, row).letter) return false;
    }
    for (int i = column; i < end; ++i) at(i, row) = {0, text[i - column], style};
    return true;
  }

  [[nodiscard]] std::string row_text(int row, const Terminal& terminal) {
    std::string out;
    std::string run;
    Style style = Style::plain;
    for (int column = 0; column < x_.cells; ++column) {
      const Cell& cell = at(column, row);
      if (cell.style != style)
        out += terminal.paint(std::exchange(style, cell.style), std::exchange(run, {}));
      if (cell.letter || !cell.points) {
        run += cell.letter ? cell.letter : ' ';
      } else {  // U+2800 and the points
        run += {'\xe2', static_cast<char>(0xa0 | cell.points >> 6),
                static_cast<char>(0x80 | (cell.points & 0x3f))};
      }
    }
    return out + terminal.paint(style, run.erase(run.find_last_not_of(' ') + 1));
  }

 private:
  struct Cell {
    int points = 0;
    char letter = 0;
    Style style = Style::plain;
  };

  Cell& at(int column, int row) { return cells_[row * x_.cells + column]; }

  Axis x_;
  Axis y_;
  std::vector<Cell> cells_;
};

std::vector<Roof> highest_first(const views::Chart& chart, Roof::Kind kind) {
  std::vector<Roof> roofs = chart.roofs;
  std::erase_if(roofs,
                [&](const Roof& roof) { return roof.kind != kind || !std::isfinite(roof.value); });
  std::ranges::stable_sort(roofs, std::greater{}, &Roof::value);
  return roofs;
}

double power_of(double value) { return std::log10(value); }

// Chooses axes that hold every dot and every bend of the roofs.
std::pair<Axis, Axis> axes_for(const views::Chart& chart, const std::vector<Roof>& memory,
                               const std::vector<Roof>& compute, int columns) {
  const double peak = power_of(compute.front().value);
  Axis x{peak - power_of(memory.front().value) - 1, peak - power_of(memory.back().value) + 1,
         columns};
  Axis y{power_of(compute.back().value) - 1, peak + 0.25, rows};
  for (const views::Chart::Dot& dot : chart.dots) {
    x.low = std::min(x.low, std::max(power_of(dot.intensity) - 0.3, least_intensity));
    x.high = std::max(x.high, std::min(power_of(dot.intensity) + 0.3, most_intensity));
    y.low = std::min(y.low, std::max(power_of(dot.gflops) - 0.2, peak - most_decades_high));
    y.high = std::max(y.high, power_of(dot.gflops) + 0.1);
  }
  return {x, y};
}

std::string value_text(double value) { return views::format(value, views::Unit::number); }

void draw_dots(Canvas& canvas, const views::Chart& chart, Axis x, Axis y) {
  for (const views::Chart::Dot& dot : chart.dots) {
    // If a more important dot has taken the place, this one is drawn beside it.
    for (const int shift : {0, 1, -1, 2, -2, 3, -3}) {
      if (canvas.write(x.cell(power_of(dot.intensity)) + shift, y.cell(power_of(dot.gflops)),
                       {&dot.tag, 1}, Style::accent)) {
        break;
      }
    }
  }
}

// Labels go on their lines, at the first place that is free.
void label_memory(Canvas& canvas, const Roof& roof, double peak, Axis x, Axis y) {
  const std::string label = fmt::format(" {} {} GB/s ", roof.limit.name(), value_text(roof.value));
  const double height = power_of(roof.value);
  const int first_row = y.cell(x.low + height);
  for (int row = first_row + 1; row < y.cell(peak); ++row) {
    const double power = y.low + (row + 0.5) / rows * (y.high - y.low) - height;
    const int column = std::max(0, x.cell(power) - static_cast<int>(label.size()) / 2);
    if (canvas.write(column, row, label, Style::memory)) return;
  }
}

std::string tick_text(double power) { return fmt::format("{:g}", std::pow(10, power)); }

std::string x_axis_text(Axis x, const Terminal& terminal) {
  std::vector<std::string> marks(x.cells, "─");
  std::string ticks;
  for (int power = static_cast<int>(std::ceil(x.low)); power < x.high; ++power) {
    marks[x.cell(power)] = "┬";
    const std::string tick = tick_text(power);
    const std::size_t start = axis_width + x.cell(power) - tick.size() / 2;
    if (start > ticks.size() && start + tick.size() <= terminal.width) {
      ticks.append(start - ticks.size(), ' ').append(tick);
    }
  }
  const std::string unit = "FLOP/byte";
  return terminal.paint(Style::faint,
                        std::string(axis_width - 1, ' ') + "└" + views::join(marks, "")) +
         '\n' + terminal.paint(Style::faint, ticks) + '\n' +
         std::string(axis_width + x.cells - unit.size(), ' ') + terminal.paint(Style::faint, unit) +
         '\n';
}

}  // namespace

std::string chart_text(const views::Chart& chart, const Terminal& terminal) {
  const std::vector<Roof> memory = highest_first(chart, Roof::Kind::memory);
  const std::vector<Roof> compute = highest_first(chart, Roof::Kind::compute);
  if (memory.empty() || compute.empty()) return "";
  const int columns = std::min(static_cast<int>(terminal.width) - axis_width - 1, widest_plot);
  const auto [x, y] = axes_for(chart, memory, compute, columns);
  const double peak = power_of(compute.front().value);

  // Of compute roofs that would share a row, only the highest is drawn.
  std::vector<const Roof*> drawn;
  for (const Roof& roof : compute) {
    if (drawn.empty() || y.cell(power_of(roof.value)) < y.cell(power_of(drawn.back()->value)) - 1) {
      drawn.push_back(&roof);
    }
  }

  Canvas canvas(x, y);
  for (const Roof* roof : drawn) {
    const double height = power_of(roof->value);
    canvas.draw_line(0, height, height - power_of(memory.front().value), x.high,
                     roof == drawn.front() ? Style::compute : Style::faint);
  }
  for (const Roof& roof : memory) {
    canvas.draw_line(1, power_of(roof.value), x.low, peak - power_of(roof.value), Style::memory);
  }
  draw_dots(canvas, chart, x, y);
  for (const Roof* roof : drawn) {
    const std::string label = fmt::format(" {} {} ", roof->limit.name(), value_text(roof->value));
    int column = columns - static_cast<int>(label.size());
    while (column >= 0 &&
           !canvas.write(column, y.cell(power_of(roof->value)), label, Style::compute))
      --column;
  }
  for (const Roof& roof : memory) label_memory(canvas, roof, peak, x, y);

  std::vector<std::string> ticks(rows);
  for (int power = static_cast<int>(std::ceil(y.low)); power < y.high; ++power) {
    ticks[y.cell(power)] = tick_text(power);
  }
  std::string out = terminal.paint(Style::faint, "  GFLOP/s") + '\n';
  for (int row = rows; row-- > 0;) {
    out += terminal.paint(Style::faint, fmt::format("{:>{}} {}", ticks[row], axis_width - 2,
                                                    ticks[row].empty() ? "│" : "┤"));
    out += canvas.row_text(row, terminal) + '\n';
  }
  return out + x_axis_text(x, terminal);
}

}  // namespace eaves::render
