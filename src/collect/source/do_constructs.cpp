#include "collect/source/do_constructs.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <initializer_list>
#include <sstream>
#include <utility>

#include "base/text.hpp"
#include "collect/source/source_files.hpp"

namespace eaves::collect {
namespace {

using Words = std::vector<std::string>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

std::string extension_of(std::string_view path) {
  return lower_case(path.substr(std::min(path.rfind('.'), path.size())));
}

// Names and numbers, and each other character but blanks as a word of its own.
Words words_of(std::string_view text) {
  Words words;
  bool is_in_word = false;
  for (const char c : text) {
    const bool is_letter = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
    if (is_letter && is_in_word) {
      words.back() += c;
    } else if (c != ' ' && c != '\t') {
      words.emplace_back(1, c);
    }
    is_in_word = is_letter;
  }
  return words;
}

// Removes a leading statement label and returns it; 0 if there is none.
int take_label(std::span<const std::string>& words) {
  int label = 0;
  if (!words.empty()) std::from_chars(words[0].data(), words[0].data() + words[0].size(), label);
  if (label != 0) words = words.subspan(1);
  return label;
}

class DoParser {
 public:
  void read_directive(std::uint32_t line, const Words& words) {
    const auto has = [&](std::initializer_list<std::string_view> choices) {
      return std::ranges::any_of(words, [&](const auto& word) { return is_among(word, choices); });
    };
    if (!words.empty() && words[0].starts_with("end")) {
      next_ = {};
      return;
    }
    if (!next_.is_openmp && has({"do", "paralleldo", "simd", "loop", "taskloop", "distribute"})) {
      next_ = {.first_line = line, .is_openmp = true};
    }
    if (!next_.is_openmp) return;
    next_.is_collapsed = next_.is_collapsed || has({"collapse"});
    const auto schedule = std::ranges::find(words, "schedule");
    const auto end = std::find(schedule, words.end(), ")");
    if (schedule != words.end() &&
        !std::ranges::equal(std::span(schedule, end), Words{"schedule", "(", "static"})) {
      next_.is_chunked = true;
    }
  }

  void read_statement(std::uint32_t line, std::span<const std::string> words) {
    if (words.empty()) return;
    DoConstruct construct = std::exchange(next_, {});
    const int label = take_label(words);
    if (words.size() > 2 && words[1] == ":") words = words.subspan(2);  // the construct's name
    const auto word = [&](std::size_t i) { return i < words.size() ? words[i] : ""; };
    if (word(0) == "do" && !is_among(word(1), {"=", "(", "%"})) {
      words = words.subspan(1);
      construct.do_line = line;
      if (!construct.is_openmp) construct.first_line = line;
      open_.push_back({constructs_.size(), take_label(words)});
      constructs_.push_back(construct);
    } else if (label != 0 && !open_.empty() && open_.back().label == label) {
      while (!open_.empty() && open_.back().label == label) close(line);
    } else if (!open_.empty() && (word(0) == "enddo" || (word(0) == "end" && word(1) == "do"))) {
      close(line);
    }
  }

  std::vector<DoConstruct> take() && { return std::move(constructs_); }

 private:
  struct Open {
    std::size_t index;
    int label;  // of the statement that ends it, or 0 for END DO
  };

  void close(std::uint32_t line) {
    constructs_[open_.back().index].last_line = line;
    open_.pop_back();
  }

  DoConstruct next_;  // what the directives since the last statement say
  std::vector<Open> open_;
  std::vector<DoConstruct> constructs_;
};

}  // namespace

bool has_fixed_form(std::string_view path) {
  return is_among(extension_of(path), {".f", ".for", ".ftn", ".f77", ".fpp"});
}

bool is_fortran_source(std::string_view path) {
  return has_fixed_form(path) || is_among(extension_of(path), {".f90", ".f95", ".f03", ".f08"});
}

std::vector<DoConstruct> do_constructs(std::span<const std::string> lines, bool is_fixed_form) {
  constexpr std::string_view sentinel = "!$omp";
  DoParser parser;
  std::uint32_t number = 0;
  for (const std::string& line : lines) {
    ++number;
    std::string text = lower_case(line);
    if (is_fixed_form && (text.starts_with('c') || text.starts_with('*'))) text[0] = '!';
    text.erase(0, text.find_first_not_of(" \t"));
    const bool is_directive = text.starts_with(sentinel);
    if (is_directive) text.erase(0, sentinel.size());
    text = text.substr(0, text.find('!'));
    if (is_directive) {
      parser.read_directive(number, words_of(text));
    } else if (!text.starts_with('#')) {
      std::istringstream statements(text);
      for (std::string statement; std::getline(statements, statement, ';');) {
        parser.read_statement(number, words_of(statement));
      }
    }
  }
  return std::move(parser).take();
}

}  // namespace eaves::collect
