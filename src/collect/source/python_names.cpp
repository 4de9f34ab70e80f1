#include "collect/source/python_names.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace eaves::collect {
namespace {

struct Statement {
  std::size_t indent;
  std::string_view text;
};

// Returns the lines up to `last` that are not blank, a comment, or within triple quotes.
std::vector<Statement> statements_of(std::string_view source, std::uint32_t last) {
  std::vector<Statement> statements;
  std::string_view open_quotes;
  for (std::uint32_t number = 1; number <= last && !source.empty(); ++number) {
    const std::string_view line = source.substr(0, source.find('\n'));
    source.remove_prefix(std::min(line.size() + 1, source.size()));
    const std::size_t indent = line.find_first_not_of(" \t\r\f");
    if (indent == line.npos || (open_quotes.empty() && line[indent] == '#')) continue;
    // The bracket that ends a long signature may stand as far left as the `def`.
    if (open_quotes.empty() && line[indent] != ')')
      statements.push_back({indent, line.substr(indent)});
    for (std::size_t at = 0; at < line.size(); ++at) {
      const std::string_view three = line.substr(at, 3);
      if (open_quotes.empty() ? three != R"(""")" && three != "'''" : three != open_quotes)
        continue;
      open_quotes = open_quotes.empty() ? three : "";
      at += 2;
    }
  }
  return statements;
}

}  // namespace

std::string qualified_python_name(const capture::PythonFunction& function) {
  const Descriptor file = open_regular_file(function.file);
  if (!file || function.name == "<module>") return function.name;
  const MappedFile source(file.get());
  std::vector<Statement> statements =
      statements_of({reinterpret_cast<const char*>(source.bytes().data()), source.bytes().size()},
                    function.first_line);

  std::string name = function.name;
  std::size_t indent = statements.empty() ? 0 : statements.back().indent;
  std::ranges::reverse(statements);
  for (auto [own_indent, text] : statements) {
    if (own_indent >= indent) continue;
    indent = own_indent;
    if (text.starts_with("async ")) text.remove_prefix(text.find(' ') + 1);
    const bool is_class = text.starts_with("class ");
    if (!is_class && !text.starts_with("def ")) continue;
    text.remove_prefix(text.find(' ') + 1);
    name.insert(0, std::string(text.substr(0, text.find_first_of("(: "))) +
                       (is_class ? "." : ".<locals>."));
  }
  return name;
}

}  // namespace eaves::collect
