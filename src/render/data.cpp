#include "render/data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "render/utf8.hpp"

namespace eaves::render {
namespace {

using views::Cell;
using views::Column;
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
    std::ranges::copy(text, bytes.end() - text.size());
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

void append_csv_text(Buffer& out, std::string_view text) {
  const bool quoted = text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  const bool is_formula = start != std::string_view::npos &&
                          std::string_view("=+-@").find(text[start]) != std::string_view::npos;
  if (quoted) out += '"';
  if (is_formula || text.starts_with('\t') || text.starts_with('\r')) out += '\'';
  append_text(out, text, [&](Character c) {
    if (c.value == '"') out += '"';
    const bool is_space = c.value == '\t' || c.value == '\r' || c.value == '\n';
    out += is_space ? std::string(c.bytes) : printable(c.bytes);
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
  if (!report.operation.empty()) member("op", report.operation);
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
