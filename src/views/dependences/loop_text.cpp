#include "views/dependences/loop_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <span>
#include <string_view>

#include "base/text.hpp"
#include "views/units.hpp"

namespace eaves::views {
namespace {

using Tokens = std::vector<std::string>;
using TokenSpan = std::span<const std::string>;

bool is_identifier(std::string_view token) {
  return !token.empty() && is_word_character(token[0]) &&
         std::isdigit(static_cast<unsigned char>(token[0])) == 0;
}
bool is_among(std::string_view token, std::initializer_list<std::string_view> some) {
  return std::ranges::count(some, token) != 0;
}

// Splits lines into tokens, without comments and strings. Fortran's are in lower case, and its
// statements get a semicolon at their end.
class Tokeniser {
 public:
  explicit Tokeniser(bool is_fortran) : is_fortran_(is_fortran) {}

  void add_line(std::string_view line) {
    if (line.find_first_not_of(" \t") == line.find('#')) return;
    while (!line.empty() && !(!in_comment_ && line.starts_with(is_fortran_ ? "!" : "//")))
      line.remove_prefix(take(line));
    if (!is_fortran_ || tokens.empty()) return;
    tokens.back() == "&" ? tokens.pop_back() : tokens.push_back(";");
  }

  Tokens tokens;

 private:
  // Returns how many characters it has read.
  std::size_t take(std::string_view text) {
    if (!is_fortran_ && text.starts_with(in_comment_ ? "*/" : "/*")) {
      in_comment_ = !in_comment_;
      return 2;
    }
    if (in_comment_ || std::isspace(static_cast<unsigned char>(text[0])) != 0) return 1;
    if (text[0] == '"' || text[0] == '\'')
      return std::min(text.find(text[0], 1), text.size() - 1) + 1;
    std::size_t length = std::ranges::find_if_not(text, is_word_character) - text.begin();
    if (length == 0) {
      const bool is_pair =
          is_among(text.substr(0, 2), {"++", "--", "->", "::", "+=", "-=", "*=", "|=", "&=", "^=",
                                       "/=", "%=", "==", "!=", "<=", ">="});
      length = is_pair ? 2 : 1;
    }
    std::string& token = tokens.emplace_back(text.substr(0, length));
    if (is_fortran_) token = lower_case(token);
    if (is_fortran_ && token == "/=") token = "!=";
    return length;
  }

  bool is_fortran_;
  bool in_comment_ = false;
};

// The index after the bracket that closes the one at `open`.
std::size_t after_brackets(TokenSpan tokens, std::size_t open) {
  int depth = 0;
  do {
    depth += is_among(tokens[open], {"(", "["}) ? 1 : is_among(tokens[open], {")", "]"}) ? -1 : 0;
  } while (++open < tokens.size() && depth > 0);
  return open;
}

// Finds the assignments and declarations among tokens.
class AssignmentScanner {
 public:
  explicit AssignmentScanner(TokenSpan tokens) : tokens_(tokens) {
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      if (is_among(tokens[i], {";", "{", "}"})) declares_ = false;
      if (is_identifier(tokens[i]) && !is_among(at(i - 1), {".", "->", "%"})) see_name(i);
    }
    std::erase_if(found, [&](const Assigned& each) { return declared.contains(each.name); });
  }

  std::vector<Assigned> found;  // in the order of their last assignments
  std::set<std::string> declared;

 private:
  [[nodiscard]] std::string_view at(std::size_t i) const {
    return i < tokens_.size() ? std::string_view(tokens_[i]) : ";";
  }

  [[nodiscard]] bool follows_type(std::size_t i) const {
    std::size_t type = i - 1;
    while (is_among(at(type), {"*", "&"})) --type;
    if (at(type) == ">") return is_among(at(i + 1), {"=", "{"}) && is_identifier(at(type - 1));
    const bool starts_statement = is_among(at(type - 1), {";", "{", "}", "::"}) ||
                                  at(type - 2) == "for" || is_identifier(at(type - 1));
    return is_identifier(at(type)) &&
           !is_among(at(type), {"else", "do", "then", "return", "call"}) && starts_statement;
  }

  void see_name(std::size_t i) {
    const std::string& name = tokens_[i];
    if (follows_type(i) || (declares_ && at(i - 1) == "," && at(i + 1) == "=")) {
      declares_ = true;
      declared.insert(name);
      return;
    }
    // OpenMP makes the index of any Fortran loop private by itself.
    if (at(i - 1) == "do" || at(i - 2) == "do") return;
    std::size_t end = i + 1;
    while (is_among(at(end), {"[", "(", ".", "->", "%"}))
      end = is_among(at(end), {"[", "("}) ? after_brackets(tokens_, end) : end + 2;
    const std::string_view operation = is_among(at(i - 1), {"++", "--"}) ? at(i - 1) : at(end);
    const bool counts = is_among(operation, {"++", "--"});
    if (is_among(name, {"if", "for", "while"}) ||
        (!counts && !is_among(operation, {"=", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^="})))
      return;

    Assigned& variable = last_named(name, end != i + 1 || (at(i - 1) == "*" && !counts));
    std::size_t last = end + 1;
    while (!counts && !is_among(at(last), {";", ")", ","}))
      last = is_among(at(last), {"(", "["}) ? after_brackets(tokens_, last) : last + 1;
    TokenSpan value =
        counts ? TokenSpan{} : tokens_.subspan(end + 1, std::min(last, tokens_.size()) - end - 1);
    const bool adds = value.size() > 2 && value[0] == name && value[1] == "+";
    if (operation == "=" && std::ranges::count(value, name) == 0) {
      variable.is_set = true;
    } else if (counts) {
      variable.steps.emplace_back(operation == "++" ? "1" : "-1");
    } else {
      variable.steps.push_back(operation == "+="          ? join(value, "")
                               : operation == "=" && adds ? join(value.subspan(2), "")
                                                          : "");
    }
  }

  Assigned& last_named(const std::string& name, bool is_element) {
    const auto known = std::ranges::find_if(found, [&](const Assigned& each) {
      return each.name == name && each.is_element == is_element;
    });
    if (known == found.end()) return found.emplace_back(Assigned{name, is_element});
    std::rotate(known, known + 1, found.end());
    return found.back();
  }

  TokenSpan tokens_;
  bool declares_ = false;  // in the current statement
};

// Stops at the first line that is not stored, and returns the line after those that it has read.
std::uint32_t tokenise(const Model& model, Location first, std::uint32_t last_line,
                       Tokeniser& tokeniser) {
  for (; first.line <= last_line && model.excerpts.contains(first); ++first.line)
    tokeniser.add_line(model.excerpts.at(first));
  return first.line;
}

}  // namespace

bool is_fortran(const Model& model, Location location) {
  const std::string_view path =
      location.file ? std::string_view(model.files[location.file].path) : "";
  const std::size_t dot = path.rfind('.');
  return dot < path.size() - 1 && (path[dot + 1] == 'f' || path[dot + 1] == 'F');
}

std::string assigned_on(const Model& model, Location location) {
  Tokeniser tokeniser(is_fortran(model, location));
  tokenise(model, location, location.line, tokeniser);
  const std::vector<Assigned> found = AssignmentScanner(tokeniser.tokens).found;
  return found.empty() ? "" : found.back().name;
}

std::optional<std::vector<Assigned>> assigned_in(const Model& model, Location loop,
                                                 std::uint32_t last_line) {
  Tokeniser body(is_fortran(model, loop));
  if (tokenise(model, loop, last_line, body) <= last_line) return {};
  const TokenSpan tokens = body.tokens;
  constexpr std::size_t shortest_loop = 4;
  if (tokens.size() < shortest_loop || !is_among(tokens[0], {"for", "do"}) ||
      is_among(tokens[1], {"while", "{", ";"}))
    return {};
  std::vector<Assigned> found = AssignmentScanner(tokens).found;
  if (tokens[0] == "for")
    std::erase_if(found, [&](const Assigned& each) { return each.name == tokens[2]; });

  Tokeniser after(is_fortran(model, loop));
  constexpr std::uint32_t lines_searched = 200;
  tokenise(model, {loop.file, last_line + 1}, last_line + lines_searched, after);
  for (Assigned& each : found) {
    const auto next = std::ranges::find(after.tokens, each.name);
    each.is_used_after = after.tokens.end() - next > 1 && next[1] != "=";
  }
  return found;
}

bool is_declared_before(const Model& model, Location loop, std::uint32_t last_line,
                        const std::string& name) {
  Tokeniser body(is_fortran(model, loop));
  tokenise(model, loop, last_line, body);
  return std::ranges::count(body.tokens, name) != 0 &&
         !AssignmentScanner(body.tokens).declared.contains(name);
}

}  // namespace eaves::views
