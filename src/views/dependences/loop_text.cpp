#include "views/dependences/loop_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <map>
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
  std::vector<std::uint32_t> lines;  // of each token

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

// The index after the bracket that closes the one at `open`, which is past the end if none does.
std::size_t after_brackets(TokenSpan tokens, std::size_t open) {
  for (int depth = 0; open < tokens.size(); ++open) {
    depth += is_among(tokens[open], {"(", "[", "{"})   ? 1
             : is_among(tokens[open], {")", "]", "}"}) ? -1
                                                       : 0;
    if (depth <= 0) break;
  }
  return open + 1;
}

// The index after the name at `at` and all its subscripts and fields.
std::size_t after_designator(TokenSpan tokens, std::size_t at) {
  for (++at; at < tokens.size() && is_among(tokens[at], {"[", "(", ".", "->", "%"});)
    at = is_among(tokens[at], {"[", "("}) ? after_brackets(tokens, at) : at + 2;
  return std::min(at, tokens.size());
}

bool is_assignment(std::string_view token) {
  return is_among(token, {"=", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^="});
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
  std::map<std::string, std::size_t> first_assignments;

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
    const std::size_t end = after_designator(tokens_, i);
    const std::string_view operation = is_among(at(i - 1), {"++", "--"}) ? at(i - 1) : at(end);
    const bool counts = is_among(operation, {"++", "--"});
    if (is_among(name, {"if", "for", "while"}) || (!counts && !is_assignment(operation))) return;

    Assigned& variable = last_named(name, end != i + 1 || (at(i - 1) == "*" && !counts));
    std::size_t last = end + 1;
    while (!counts && !is_among(at(last), {";", ")", ","}))
      last = is_among(at(last), {"(", "["}) ? after_brackets(tokens_, last) : last + 1;
    TokenSpan value =
        counts ? TokenSpan{} : tokens_.subspan(end + 1, std::min(last, tokens_.size()) - end - 1);
    first_assignments.try_emplace(name, i);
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

// Returns the index after the C statement that starts at `at`, which is past the end if it is cut
// short.
std::size_t after_statement(TokenSpan tokens, std::size_t at) {
  const auto is_at = [&](std::initializer_list<std::string_view> some) {
    return at < tokens.size() && is_among(tokens[at], some);
  };
  if (is_at({"{"})) return after_brackets(tokens, at);
  if (at + 1 < tokens.size() && is_at({"for", "while", "if", "switch"})) {
    const bool may_go_on = is_at({"if"});
    at = after_statement(tokens, after_brackets(tokens, at + 1));
    return may_go_on && is_at({"else"}) ? after_statement(tokens, at + 1) : at;
  }
  while (at < tokens.size() && !is_at({";"}))
    at = is_at({"(", "{"}) ? after_brackets(tokens, at) : at + 1;
  return at + 1;
}

// The same for a Fortran construct that ends in END DO.
std::size_t after_do_construct(TokenSpan tokens) {
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != "do" && tokens[at] != "enddo") continue;
    depth += tokens[at] == "enddo" || (at != 0 && tokens[at - 1] == "end") ? -1 : 1;
    if (depth == 0) return at + 1;
  }
  return tokens.size() + 1;
}

// Adds one term of the subscript that has the index, and returns whether it is understood.
bool add_term(TokenSpan term, std::int64_t sign, const std::string& index, Subscripted& element) {
  const auto number = [&](std::size_t at) { return parse_number<std::int64_t>(term[at]); };
  if (term.size() == 1 && number(0)) {
    element.offset += sign * number(0).value_or(0);
    return true;
  }
  element.rest.emplace_back(sign < 0 ? "-" : "+");
  if (std::ranges::count(term, index) == 0) {
    element.rest.insert(element.rest.end(), term.begin(), term.end());
    return true;
  }
  element.rest.push_back(index);
  element.scale = sign;
  if (term.size() != 3) return term.size() == 1;
  const std::int64_t other = number(term[0] == index ? 2 : 0).value_or(0);
  if (term[1] == "*") element.scale *= other;
  if (term[1] == "/") element.divisor = other;
  return other != 0 && (term[1] == "*" || (term[1] == "/" && term[0] == index));
}

// Beside the index, a subscript may have other variables only in an innermost loop. Those of an
// inner loop could make up for a part of the constant.
std::optional<Subscripted> subscripted_at(TokenSpan all, std::size_t at, const std::string& index,
                                          bool is_innermost) {
  const std::size_t end = after_designator(all, at);
  const TokenSpan tokens = all.subspan(at, end - at);
  if (std::ranges::count(tokens, index) != 1 || tokens.front() == index) return {};
  std::size_t next = std::ranges::find(tokens, index) - tokens.begin();
  while (next != 0 && !is_among(tokens[next - 1], {"[", "(", ",", "]", ")"})) --next;
  if (next == 0 || is_among(tokens[next - 1], {"]", ")"})) return {};

  Subscripted element{Tokens(tokens.begin(), tokens.begin() + static_cast<std::ptrdiff_t>(next))};
  const auto is_at = [&](std::initializer_list<std::string_view> some) {
    return next == tokens.size() || is_among(tokens[next], some);
  };
  std::size_t variables = 0;
  while (!is_at({"]", ")", ","})) {
    const std::int64_t sign = is_at({"-"}) ? -1 : 1;
    const std::size_t first = is_at({"+", "-"}) ? ++next : next;
    // Only products and quotients bind more tightly than a sum.
    for (; !is_at({"]", ")", ",", "+", "-"}); ++next)
      if (!is_word_character(tokens[next][0]) && !is_at({"*", "/", ".", "->", "%"})) return {};
    const TokenSpan term = tokens.subspan(first, next - first);
    if (term.empty() || is_among(term.back(), {"*", "/", "%"}) ||
        !add_term(term, sign, index, element))
      return {};
    variables += std::ranges::count_if(term, is_identifier);
  }
  if ((variables > 1 && !is_innermost) || (element.divisor != 1 && element.offset != 0)) return {};
  std::ranges::copy(tokens.subspan(next), std::back_inserter(element.rest));
  element.is_assigned = end < all.size() && is_assignment(all[end]);
  element.is_updated = element.is_assigned && all[end] != "=";
  element.has_other_variables = std::ranges::count_if(element.rest, is_identifier) > 2;
  return element;
}

// Returns the index of a loop from the tokens before its body, and sets its step.
std::string read_loop_head(TokenSpan head, bool in_fortran, std::int64_t& step) {
  const auto equals = std::ranges::find(head, "=");
  if (equals == head.end() || head.size() < 6) return "";
  const auto number_before = [&](std::size_t end) {
    const std::int64_t number = parse_number<std::int64_t>(head[end - 1]).value_or(0);
    return is_among(head[end - 2], {"-", "-="})   ? -number
           : is_among(head[end - 2], {",", "+="}) ? number
                                                  : 0;
  };
  if (in_fortran) {
    std::size_t commas = 0;
    for (std::size_t at = 0; at < head.size();
         at = head[at] == "(" ? after_brackets(head, at) : at + 1)
      commas += head[at] == "," ? 1 : 0;
    step = commas == 1 ? 1 : number_before(head.size());
  } else if (std::ranges::count(head, ",") == 0) {
    const TokenSpan last = head.last(3);
    step = std::ranges::count(last, "++") != 0   ? 1
           : std::ranges::count(last, "--") != 0 ? -1
                                                 : number_before(head.size() - 1);
  }
  return equals[-1];
}

// Reads up to the end of the function, or to the first line that is not stored.
Tokeniser tokenise_from(const Model& model, Location at, std::uint32_t most_lines) {
  Tokeniser tokeniser(is_fortran(model, at));
  for (; most_lines-- != 0 && model.excerpts.contains(at); ++at.line) {
    const std::string& text = model.excerpts.at(at);
    const std::size_t first = tokeniser.tokens.size();
    tokeniser.add_line(text);
    tokeniser.lines.resize(tokeniser.tokens.size(), at.line);
    const TokenSpan added =
        TokenSpan(tokeniser.tokens).subspan(std::min(first, tokeniser.tokens.size()));
    if (text.starts_with('}') || (added.size() > 1 && added[0] == "end" &&
                                  is_among(added[1], {"subroutine", "function", "program", ";"})))
      break;
  }
  return tokeniser;
}

}  // namespace

bool is_fortran(const Model& model, Location location) {
  const std::string_view path =
      location.file ? std::string_view(model.files[location.file].path) : "";
  const std::size_t dot = path.rfind('.');
  return dot < path.size() - 1 && (path[dot + 1] == 'f' || path[dot + 1] == 'F');
}

std::string assigned_on(const Model& model, Location location) {
  const Tokeniser line = tokenise_from(model, location, 1);
  const std::vector<Assigned> found = AssignmentScanner(line.tokens).found;
  return found.empty() ? "" : found.back().name;
}

std::optional<LoopText> loop_text_at(const Model& model, Location first) {
  constexpr std::uint32_t most_lines = 1000;
  const bool in_fortran = is_fortran(model, first);
  const Tokens start = tokenise_from(model, first, 1).tokens;
  if (start.empty() || start[0] != (in_fortran ? "do" : "for")) return {};
  const Tokeniser text = tokenise_from(model, first, most_lines);
  const std::size_t size =
      in_fortran ? after_do_construct(text.tokens) : after_statement(text.tokens, 0);
  constexpr std::size_t shortest_loop = 4;
  if (size > text.tokens.size() || size < shortest_loop) return {};

  const TokenSpan tokens = TokenSpan(text.tokens).first(size);
  AssignmentScanner scanner(tokens);
  LoopText loop{text.lines[size - 1], in_fortran ? tokens[2] == "=" : tokens[2] != ";",
                std::move(scanner.found)};
  const std::size_t body =
      in_fortran ? std::ranges::find(tokens, ";") - tokens.begin() : after_brackets(tokens, 1);
  const std::string index =
      read_loop_head(tokens.first(std::min(body, size)), in_fortran, loop.step);
  std::erase_if(loop.assigned, [&](const Assigned& each) { return each.name == index; });
  const bool is_innermost = std::ranges::count_if(tokens, [](const std::string& token) {
                              return is_among(token, {"for", "while", "do", "enddo"});
                            }) <= (in_fortran ? 2 : 1);
  const auto varies = [&](const std::string& name) {
    const auto is_assigned = [&](const Assigned& each) {
      return each.name == name && !each.is_element;
    };
    return name != index &&
           (scanner.declared.contains(name) || std::ranges::any_of(loop.assigned, is_assigned));
  };
  for (std::size_t at = body; at < size; ++at) {
    loop.has_conditions |= is_among(tokens[at], {"if", "?", "switch", "case", "where", "while",
                                                 "goto", "break", "exit", "continue", "cycle"});
    if (!is_identifier(tokens[at]) || is_among(tokens[at - 1], {".", "->", "%"}) ||
        varies(tokens[at]))
      continue;
    std::optional<Subscripted> element = subscripted_at(tokens, at, index, is_innermost);
    // Another variable that moves in a subscript changes the distance between two elements.
    if (element && !(is_innermost && std::ranges::any_of(element->rest, varies))) {
      element->line = text.lines[at];
      loop.subscripted.push_back(std::move(*element));
    } else {
      loop.otherwise_used.insert(tokens[at]);
    }
  }
  const TokenSpan after = TokenSpan(text.tokens).subspan(size);
  for (Assigned& each : loop.assigned) {
    const std::size_t assignment = scanner.first_assignments.at(each.name);
    std::size_t mention = 1;
    while (tokens[mention] != each.name || is_among(tokens[mention - 1], {".", "->", "%", "&"})) {
      if (++mention >= assignment) break;
    }
    each.line = text.lines[assignment];
    if (mention < assignment) each.exposed_line = text.lines[mention];
    const auto next = std::ranges::find(after, each.name);
    each.is_used_after = after.end() - next > 1 && next[1] != "=";
  }
  std::ranges::copy_if(tokens, std::inserter(loop.outer_names, loop.outer_names.end()),
                       [&](const std::string& token) { return !scanner.declared.contains(token); });
  return loop;
}

std::uint32_t statement_line_of(const Model& model, Location location, std::uint32_t outer_line,
                                bool has_same_line) {
  const auto keywords_on = [&](Location at) {
    return std::ranges::count_if(tokenise_from(model, at, 1).tokens, [](const std::string& token) {
      return is_among(token, {"for", "while", "do"});
    });
  };
  constexpr std::uint32_t most_lines_above = 100;
  for (Location at = location; at.line > outer_line && location.line - at.line < most_lines_above &&
                               model.excerpts.contains(at);
       --at.line) {
    if (keywords_on(at) == (at == location && has_same_line ? 1 : 0)) continue;
    const std::optional<LoopText> loop = at == location ? std::nullopt : loop_text_at(model, at);
    if (!loop) break;
    if (loop->last_line >= location.line) return at.line;
  }
  return location.line;
}

}  // namespace eaves::views
