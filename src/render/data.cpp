#include "render/data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include "base/error.hpp"
#include "render/utf8.hpp"

namespace eaves::render {
namespace {

using views::Cell;
using views::Column;
using views::Mark;
using views::Table;

constexpr std::size_t buffer_bytes = 1 << 16;

// Appends inline, which std::string does not; a large report is made of millions of small pieces.
struct Buffer {
  fmt::memory_buffer bytes;

  Buffer& operator+=(char c) {
    bytes.push_back(c);
    return *this;
  }
  Buffer& operator+=(std::string_view text) {
    bytes.resize(size() + text.size());
    text.copy(bytes.end() - text.size(), text.size());
    return *this;
  }
  [[nodiscard]] const char* data() const { return bytes.data(); }
  [[nodiscard]] std::size_t size() const { return bytes.size(); }
};

void flush(Buffer& buffer, std::FILE* out) {
  if (std::fwrite(buffer.data(), 1, buffer.size(), out) != buffer.size()) {
    fail_with_errno("cannot write the report");
  }
  buffer.bytes.clear();
}

bool needs_care(char c) {
  return static_cast<unsigned char>(c - ' ') >= 0x7f - ' ' || c == '"' || c == '\\';
}

// Copies `text`, with `special(character)` in place of all but the harmless ASCII ones.
template <typename Special>
void append_text(Buffer& out, std::string_view text, Special special) {
  while (true) {
    const auto plain =
        std::ranges::find_if(text, [](char c) { return needs_care(c); }) - text.begin();
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) return;
    special(take_character(text));
  }
}

struct Json {
  Buffer& out;

  void operator()(std::monostate) const { out += "null"; }
  void operator()(bool value) const { out += value ? "true" : "false"; }
  void operator()(std::int64_t value) const { append_number(value); }
  void operator()(double value) const {
    if (!std::isfinite(value)) return (*this)(std::monostate{});
    append_number(value);
  }
  void operator()(const std::string& text) const {
    out += '"';
    append_text(out, text, [&](Character c) {
      if (c.value < ' ' || (c.value >= 0x7f && c.value < 0xa0)) {
        out += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(c.value));
        return;
      }
      if (c.value == '"' || c.value == '\\') out += '\\';
      out += c.bytes;
    });
    out += '"';
  }
  void operator()(const std::vector<std::string>& list) const {
    out += '[';
    for (const std::string& text : list) {
      if (&text != list.data()) out += ", ";
      (*this)(text);
    }
    out += ']';
  }
  void operator()(const std::shared_ptr<const Table>& table) const {
    out += '[';
    for (std::size_t row = 0; row < table->size; ++row) {
      if (row != 0) out += ", ";
      append_row(*table, row);
    }
    out += ']';
  }

  void append_row(const Table& table, std::size_t row) const {
    out += '{';
    for (const Column& column : table.columns) {
      if (&column != table.columns.data()) out += ", ";
      out += '"';
      out += column.key;
      out += "\": ";
      std::visit(*this, column.cell(row));
    }
    out += '}';
  }

  void append_number(auto value) const {
    std::array<char, 32> digits;
    out += std::string_view(digits.begin(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  }
};

class ColumnarJson {
 public:
  std::string document(const Table& table) && {
    Buffer out;
    append_table(out += "{\"table\":", table);
    Json{out += ",\"strings\":"}(strings_);
    out += '}';
    return {out.data(), out.size()};
  }

 private:
  struct Lists {
    Buffer cells;
    Buffer uncertain;
  };

  // Row by row, since that is how the figures lie in memory.
  std::vector<Lists> lists_of(const Table& table) {
    std::vector<Lists> lists(table.columns.size());
    const auto next = [](Buffer& list) -> Buffer& { return list.size() ? list += ',' : list; };
    for (std::size_t row = 0; row < table.size; ++row) {
      for (std::size_t index = 0; index < lists.size(); ++index) {
        const Column& column = table.columns[index];
        if (column.quotient) continue;  // the page divides
        append_cell(next(lists[index].cells), column.cell(row));
        if (!column.mark) continue;
        const Mark mark = column.mark(row);
        Json{next(lists[index].uncertain)}(mark ==
                                           (column.adds_up ? Mark::at_least : Mark::uncertain));
      }
    }
    return lists;
  }

  // These are the fields of Column in web/src/data/table.ts.
  static void append_traits(Buffer& out, const Column& column) {
    // In the order of Unit.
    static constexpr std::array units{"none",   "count",   "bytes", "seconds",
                                      "number", "percent", "ratio"};
    out += fmt::format(R"("key":"{}","unit":"{}")", column.key,
                       units.at(static_cast<std::size_t>(column.unit)));
    if (column.unit == views::Unit::none) return;
    if (!column.title.empty()) Json{out += R"(,"title":)"}(column.title);
    if (column.covers == views::Covers::self) out += R"(,"extent":"self")";
    if (column.covers == views::Covers::total) out += R"(,"extent":"total")";
    if (column.more_is_better) out += R"(,"moreIsBetter":true)";
    if (column.adds_up) out += R"(,"addsUp":true)";
    if (column.has_bar) out += R"(,"hasBar":true)";
    if (const views::Quotient* quotient = column.quotient)
      out += fmt::format(R"(,"quotient":["{}","{}"])", quotient->dividend, quotient->divisor);
  }

  void append_table(Buffer& out, const Table& table) {
    std::vector<Lists> lists = lists_of(table);
    out += fmt::format(R"({{"size":{},"columns":[)", table.size);
    for (std::size_t index = 0; index < lists.size(); ++index) {
      const Column& column = table.columns[index];
      append_traits(out += index == 0 ? "{" : ",{", column);
      const Lists own = std::move(lists[index]);  // Freeing it early lowers the peak of memory.
      const auto append_list = [&](std::string_view name, const Buffer& list) {
        ((out += name) += std::string_view(list.data(), list.size())) += ']';
      };
      append_list(R"(,"cells":[)", own.cells);
      if (column.mark) append_list(R"(,"uncertain":[)", own.uncertain);
      out += '}';
    }
    out += "]}";
  }

  void append_cell(Buffer& out, const Cell& cell) {
    if (const auto* text = std::get_if<std::string>(&cell)) {
      const auto [at, is_new] = indices_.try_emplace(*text, std::ssize(strings_));
      if (is_new) strings_.push_back(*text);
      Json{out += '"'}(at->second);
      out += '"';
    } else if (const auto* table = std::get_if<std::shared_ptr<const Table>>(&cell)) {
      append_table(out, **table);
    } else {
      std::visit(Json{out}, cell);
    }
  }

  std::vector<std::string> strings_;
  std::unordered_map<std::string, std::int64_t> indices_;
};

void append_csv_text(Buffer& out, std::string_view text) {
  const bool quoted = std::ranges::any_of(text, [](char c) {
    return c == ',' || c == ';' || c == '"' || c == '\t' || c == '\r' || c == '\n';
  });
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  const bool is_formula = start != std::string_view::npos &&
                          std::string_view("=+-@").find(text[start]) != std::string_view::npos;
  if (quoted) out += '"';
  if (is_formula || text.starts_with('\t') || text.starts_with('\r')) out += '\'';
  append_text(out, text, [&](Character c) {
    if (c.value == '"') {
      out += R"("")";
    } else if (c.value == '\t' || c.value == '\r' || c.value == '\n') {
      out += c.bytes;
    } else {
      out += printable(c.bytes);
    }
  });
  if (quoted) out += '"';
}

void append_csv(Buffer& out, const Cell& cell) {
  if (std::holds_alternative<std::monostate>(cell)) return;
  if (const auto* text = std::get_if<std::string>(&cell)) return append_csv_text(out, *text);
  if (views::number_in(cell)) return std::visit(Json{out}, cell);
  Buffer json;
  std::visit(Json{json}, cell);
  append_csv_text(out, {json.data(), json.size()});
}

}  // namespace

void write_json(const views::Report& report, std::FILE* out) {
  Buffer buffer;
  const Json json{buffer};
  const auto member = [&](std::string_view key, const auto& value) {
    buffer += fmt::format("{}\"{}\": ", buffer.size() == 0 ? "{" : ", ", key);
    json(value);
  };
  member("view", report.view);
  if (!report.operation.empty()) {
    member("op", report.operation);
    member("differences", report.differences);
  }
  if (report.gate) {
    buffer += fmt::format(R"(, "gate": {{"passed": {}, "rows": )", report.gate->passed);
    json(std::make_shared<const Table>(report.gate->objections));
    buffer += '}';
  }
  member("complete", report.complete);
  member("notes", report.notes);
  buffer += ", \"rows\": [";
  for (std::size_t row = 0; row < report.rows.size; ++row) {
    buffer += row == 0 ? "\n" : ",\n";
    json.append_row(report.rows, row);
    if (buffer.size() > buffer_bytes) flush(buffer, out);
  }
  flush(buffer += "\n]}\n", out);
}

std::string columnar_json(const Table& table) { return ColumnarJson().document(table); }

void write_csv(const Table& table, std::FILE* out) {
  Buffer buffer;
  const auto append_line = [&](auto append_field) {
    for (const Column& column : table.columns) {
      if (&column != table.columns.data()) buffer += ',';
      append_field(column);
    }
    buffer += '\n';
  };
  append_line([&](const Column& column) { buffer += column.key; });
  for (std::size_t row = 0; row < table.size; ++row) {
    append_line([&](const Column& column) { append_csv(buffer, column.cell(row)); });
    if (buffer.size() > buffer_bytes) flush(buffer, out);
  }
  flush(buffer, out);
}

}  // namespace eaves::render
