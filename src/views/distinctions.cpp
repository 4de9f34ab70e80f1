#include "views/distinctions.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <string_view>

#include "views/units.hpp"

namespace eaves::views {
namespace {

constexpr std::size_t longest_mark = 20;

// web/src/names.ts finds the same words.
Words words_in(std::string_view text) {
  Words words;
  bool is_in_word = false;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_letter = byte >= 0x80 || std::isalnum(byte) != 0;
    if (is_letter && is_in_word) {
      words.back() += c;
    } else if (is_letter || c == '*' || c == '&') {
      words.emplace_back(1, c);
    }
    is_in_word = is_letter;
  }
  return words;
}

// For each of some different texts, the words at which its path branches in a trie of them all.
std::vector<Words> branching_words(const std::vector<std::string>& texts) {
  std::vector<Words> all(texts.size());
  std::ranges::transform(texts, all.begin(), words_in);
  std::vector<Words> marks(texts.size());
  std::vector<std::size_t> everyone(texts.size());
  std::iota(everyone.begin(), everyone.end(), 0);

  // The members of a group have the same words before `position`.
  std::vector<std::pair<std::vector<std::size_t>, std::size_t>> groups{{everyone, 0}};
  while (!groups.empty()) {
    const auto [members, position] = std::move(groups.back());
    groups.pop_back();
    std::map<std::string_view, std::vector<std::size_t>> branches;
    for (const std::size_t i : members)
      branches[position < all[i].size() ? std::string_view(all[i][position]) : ""].push_back(i);
    for (auto& [word, branch] : branches) {
      for (const std::size_t i : branch) {
        if (branches.size() > 1 && !word.empty()) marks[i].emplace_back(word);
      }
      if (branch.size() > 1 && !word.empty()) groups.emplace_back(std::move(branch), position + 1);
    }
  }

  std::map<Words, int> uses;
  for (const Words& mark : marks) ++uses[mark];
  for (std::size_t i = 0; i < marks.size(); ++i) {
    Words& mark = marks[i];
    if (uses[mark] == 1 && join(mark, " ").size() <= longest_mark) continue;
    const bool keeps_word = !mark.empty() && mark.back().size() + 4 <= longest_mark;
    mark.erase(mark.begin(), mark.end() - (keeps_word ? 1 : 0));
    mark.push_back('#' + std::to_string(i + 1));
  }
  return marks;
}

// What is left of a name after the worst cut.
std::string ends_of(std::string_view name) {
  constexpr std::size_t kept = 4;
  std::string base;
  int depth = 0;
  for (const char c : name) {
    if (c == '<' || c == '(') ++depth;
    if (depth == 0) base += c;
    if ((c == '>' || c == ')') && depth > 0) --depth;
    if (base.ends_with("::")) base.clear();
  }
  if (base.size() > 2 * kept) base.erase(kept, base.size() - 2 * kept);
  return base;
}

struct Twin {
  std::size_t row;
  Words identifiers;
};

// Marks `twins` by their identifiers from `position` on.
void mark_twins(const std::vector<Twin>& twins, std::size_t position,
                std::vector<std::string>& marks) {
  if (twins.size() < 2 || position >= twins.front().identifiers.size()) return;
  std::map<std::string, std::vector<Twin>> alike;
  for (const Twin& twin : twins)
    alike[position < twin.identifiers.size() ? twin.identifiers[position] : ""].push_back(twin);
  std::vector<std::string> values;
  values.reserve(alike.size());
  for (const auto& [value, group] : alike) values.push_back(value);
  const bool are_short = std::ranges::all_of(
      values, [](const std::string& value) { return value.size() <= longest_mark * 3 / 4; });
  const std::vector<Words> words = branching_words(values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::string mark = values.size() == 1 ? "" : are_short ? values[i] : join(words[i], " ");
    for (const Twin& twin : alike[values[i]]) {
      std::string& own = marks[twin.row];
      own += (own.empty() || mark.empty() ? "" : ", ") + mark;
    }
    mark_twins(alike[values[i]], position + 1, marks);
  }
}

}  // namespace

std::map<std::string, Words> distinctions(std::vector<std::string> names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::map<std::string, std::vector<std::string>> alike;
  for (std::string& name : names) alike[ends_of(name)].push_back(std::move(name));
  std::map<std::string, Words> result;
  for (const auto& [ends, group] : alike) {
    if (group.size() < 2) continue;
    std::vector<Words> words = branching_words(group);
    for (std::size_t i = 0; i < group.size(); ++i) result[group[i]] = std::move(words[i]);
  }
  return result;
}

std::vector<std::string> tell_apart(const std::vector<std::string>& looks,
                                    const std::function<Words(std::size_t row)>& identifiers) {
  std::map<std::string_view, std::vector<Twin>> alike;
  for (std::size_t row = 0; row < looks.size(); ++row) alike[looks[row]].push_back({row});
  std::vector<std::string> marks(looks.size());
  for (auto& [look, twins] : alike) {
    if (twins.size() < 2) continue;
    for (Twin& twin : twins) twin.identifiers = identifiers(twin.row);
    mark_twins(twins, 0, marks);
  }
  return marks;
}

}  // namespace eaves::views
