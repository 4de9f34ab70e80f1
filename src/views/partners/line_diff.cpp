#include "views/partners/line_diff.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>

#include "base/text.hpp"

namespace eaves::views {
namespace {

// An edited line is taken to keep at least this share of its words.
constexpr double least_similarity = 0.6;
// The steps that try every pair of lines leave larger gaps alone.
constexpr std::size_t most_tried_pairs = 40'000;
// The last line that ran is a function's last statement, its `return` or its closing brace,
// depending on the compiler's options.
constexpr std::int64_t last_line_doubt = 2;

using LineIndices = Both<std::vector<std::size_t>>;
using Anchors = std::vector<Both<std::size_t>>;

bool has_words(const SourceLine& line) { return std::ranges::any_of(line.text, is_word_character); }

std::set<std::string_view> words_of(std::string_view text) {
  std::set<std::string_view> words;
  for (auto at = text.begin(); at != text.end();) {
    const auto end = std::find_if_not(at, text.end(), is_word_character);
    if (end != at) words.emplace(at, end);
    at = std::find_if(end, text.end(), is_word_character);
  }
  return words;
}

// Returns the longest subsequence of anchors that is in the same order on both sides.
Anchors longest_in_order(Anchors anchors) {
  std::ranges::sort(anchors);
  std::vector<std::size_t> ends;  // of the best run of each length
  std::vector<std::size_t> before(anchors.size());
  for (std::size_t i = 0; i < anchors.size(); ++i) {
    const auto at = std::ranges::lower_bound(ends, anchors[i][1], {},
                                             [&](std::size_t end) { return anchors[end][1]; });
    if (at != ends.begin()) before[i] = at[-1];
    (at == ends.end() ? ends.emplace_back() : *at) = i;
  }
  Anchors run(ends.size());
  for (std::size_t i = run.size(), at = ends.empty() ? 0 : ends.back(); i-- > 0; at = before[at]) {
    run[i] = anchors[at];
  }
  return run;
}

class LineDiff {
 public:
  explicit LineDiff(const Both<FunctionSource>& sources) : sources_(sources) {
    for (const std::size_t side : {0, 1}) is_paired_[side].resize(sources[side].lines.size());
    waiting_.push_back({.end = {sources[0].lines.size(), sources[1].lines.size()},
                        .shift_above = std::int64_t{sources[1].first} - sources[0].first,
                        .shift_below = std::int64_t{sources[1].last} - sources[0].last,
                        .is_last = true});
  }

  std::vector<Both<std::uint32_t>> run() && {
    while (!waiting_.empty()) {
      const Gap gap = waiting_.back();
      waiting_.pop_back();
      if (gap.begin[0] == gap.end[0] || gap.begin[1] == gap.end[1]) continue;
      // The steps run from the surest evidence to the weakest. A loop's header belongs with the
      // body below it, so equal lines are followed upwards before they are followed downwards.
      for (const auto step :
           {&LineDiff::equal_upwards, &LineDiff::unique_texts, &LineDiff::similar_texts,
            &LineDiff::equal_downwards, &LineDiff::unique_calls, &LineDiff::within_shifts}) {
        if (split(gap, longest_in_order((this->*step)(gap)))) break;
      }
    }
    pair_moved_lines();
    return std::move(pairs_);
  }

 private:
  // A gap is the unpaired lines between two pairs. A shift says how many lines further down B lies
  // than A.
  struct Gap {
    Both<std::size_t> begin{};
    Both<std::size_t> end{};
    std::int64_t shift_above = 0;
    std::int64_t shift_below = 0;
    bool is_last = false;  // no pair lies below it
  };

  [[nodiscard]] const SourceLine& line(std::size_t side, std::size_t index) const {
    return sources_[side].lines[index];
  }

  [[nodiscard]] std::int64_t shift_of(Both<std::size_t> at) const {
    return std::int64_t{line(1, at[1]).number} - line(0, at[0]).number;
  }

  [[nodiscard]] bool has_equal_text(Both<std::size_t> at) const {
    return !line(0, at[0]).text.empty() && line(0, at[0]).text == line(1, at[1]).text;
  }

  [[nodiscard]] bool lacks_text(Both<std::size_t> at) const {
    return line(0, at[0]).text.empty() || line(1, at[1]).text.empty();
  }

  [[nodiscard]] LineIndices lines_where(const Gap& gap, const auto& keep) const {
    LineIndices found;
    for (const std::size_t side : {0, 1}) {
      for (std::size_t i = gap.begin[side]; i < gap.end[side]; ++i) {
        if (keep(line(side, i))) found[side].push_back(i);
      }
    }
    return found;
  }

  void pair(Both<std::size_t> at) {
    if (is_paired_[0][at[0]] || is_paired_[1][at[1]]) return;
    is_paired_[0][at[0]] = is_paired_[1][at[1]] = true;
    pairs_.push_back({line(0, at[0]).number, line(1, at[1]).number});
  }

  // Pairs the anchors, and queues the gaps between them. Returns whether there were any.
  bool split(Gap gap, const Anchors& anchors) {
    for (const Both<std::size_t> at : anchors) {
      pair(at);
      waiting_.push_back({gap.begin, at, gap.shift_above, shift_of(at)});
      gap.begin = {at[0] + 1, at[1] + 1};
      gap.shift_above = shift_of(at);
    }
    if (!anchors.empty()) waiting_.push_back(gap);
    return !anchors.empty();
  }

  [[nodiscard]] Anchors equal_upwards(const Gap& gap) const {
    Anchors anchors;
    for (auto [a, b] = gap.end;
         !gap.is_last && a > gap.begin[0] && b > gap.begin[1] && has_equal_text({--a, --b});) {
      anchors.push_back({a, b});
    }
    return anchors;
  }

  [[nodiscard]] Anchors equal_downwards(const Gap& gap) const {
    Anchors anchors;
    for (auto [a, b] = gap.begin; a < gap.end[0] && b < gap.end[1] && has_equal_text({a, b});) {
      anchors.push_back({a++, b++});
    }
    return anchors;
  }

  [[nodiscard]] Anchors unique_texts(const Gap& gap) const {
    Anchors anchors;
    pair_unique(
        lines_where(gap, has_words),
        [&](std::size_t side, std::size_t i) { return std::string_view(line(side, i).text); },
        [&](std::size_t a, std::size_t b) {
          anchors.push_back({a, b});
        });
    return anchors;
  }

  [[nodiscard]] Anchors unique_calls(const Gap& gap) const {
    Anchors anchors;
    pair_unique(
        lines_where(gap, [](const SourceLine& each) { return each.calls != 0; }),
        [&](std::size_t side, std::size_t i) { return line(side, i).calls; },
        [&](std::size_t a, std::size_t b) {
          if (lacks_text({a, b})) anchors.push_back({a, b});
        });
    return anchors;
  }

  // Finds edited lines. Two lines match if each shares more words with the other than with any
  // third line.
  [[nodiscard]] Anchors similar_texts(const Gap& gap) const {
    const LineIndices lines = lines_where(gap, has_words);
    if (lines[0].size() * lines[1].size() > most_tried_pairs) return {};
    struct Best {
      std::set<std::string_view> words;
      double similarity = 0;
      std::optional<std::size_t> other;  // none after a tie

      void offer(double value, std::size_t candidate) {
        if (value >= similarity)
          other = value > similarity ? std::optional(candidate) : std::nullopt;
        similarity = std::max(similarity, value);
      }
    };
    Both<std::vector<Best>> best;
    for (const std::size_t side : {0, 1}) {
      for (const std::size_t i : lines[side]) best[side].push_back({words_of(line(side, i).text)});
    }
    for (std::size_t a = 0; a < best[0].size(); ++a) {
      for (std::size_t b = 0; b < best[1].size(); ++b) {
        const double similarity = similarity_of(best[0][a].words, best[1][b].words);
        best[0][a].offer(similarity, b);
        best[1][b].offer(similarity, a);
      }
    }
    Anchors anchors;
    for (std::size_t a = 0; a < best[0].size(); ++a) {
      const std::optional<std::size_t> b = best[0][a].other;
      if (b && best[1][*b].other == a && best[0][a].similarity >= least_similarity) {
        anchors.push_back({lines[0][a], lines[1][*b]});
      }
    }
    return anchors;
  }

  // A line without text has shifted by as much as the pair above it, the pair below it, or
  // something in between. It is paired if exactly one line lies in that range, and that line is not
  // the only candidate of another.
  [[nodiscard]] Anchors within_shifts(const Gap& gap) const {
    LineIndices lines =
        lines_where(gap, [](const SourceLine& each) { return each.calls != 0 || each.has_loop; });
    // If a call or a loop was added or removed, the function's last line is too imprecise to say
    // where, so the range of shifts is widened.
    const std::int64_t doubt =
        gap.is_last && lines[0].size() != lines[1].size() ? last_line_doubt : 0;
    const std::int64_t least = std::min(gap.shift_above, gap.shift_below - doubt);
    const std::int64_t most = std::max(gap.shift_above, gap.shift_below + doubt);
    if (least == most) lines = lines_where(gap, [](const SourceLine&) { return true; });
    Anchors anchors;
    for (const std::size_t side : {0, 1}) {
      const std::vector<std::size_t>& others = lines[1 - side];
      // The side with more lines has the new ones, which have no partner to claim.
      if (lines[side].size() > others.size() || !anchors.empty()) continue;
      std::map<std::size_t, Anchors> claims;
      for (const std::size_t own : lines[side]) {
        const std::int64_t number = line(side, own).number;
        const auto number_of = [&](std::size_t i) -> std::int64_t {
          return line(1 - side, i).number;
        };
        auto other =
            std::ranges::lower_bound(others, number + (side ? -most : least), {}, number_of);
        Anchors found;
        for (; other != others.end() && number_of(*other) <= number + (side ? -least : most) &&
               found.size() < 2;
             ++other) {
          const auto at =
              side == 0 ? Both<std::size_t>{own, *other} : Both<std::size_t>{*other, own};
          const SourceLine& a = line(0, at[0]);
          const SourceLine& b = line(1, at[1]);
          const bool is_alike = a.calls == b.calls && a.has_loop == b.has_loop;
          if (lacks_text(at) && (least == most || is_alike)) found.push_back(at);
        }
        if (found.size() == 1) claims[found[0][1 - side]].push_back(found[0]);
      }
      for (const auto& [other, claimed] : claims) {
        if (claimed.size() == 1) anchors.push_back(claimed[0]);
      }
    }
    return anchors;
  }

  // Two neighbouring lines that are left over on both sides have been moved together.
  void pair_moved_lines() {
    LineIndices starts;
    for (const std::size_t side : {0, 1}) {
      const auto is_left = [&](std::size_t i) {
        return !is_paired_[side][i] && has_words(line(side, i));
      };
      for (std::size_t i = 0; i + 1 < is_paired_[side].size(); ++i) {
        if (is_left(i) && is_left(i + 1)) starts[side].push_back(i);
      }
    }
    pair_unique(
        starts,
        [&](std::size_t side, std::size_t i) {
          return line(side, i).text + '\n' + line(side, i + 1).text;
        },
        [&](std::size_t a, std::size_t b) {
          pair({a, b});
          pair({a + 1, b + 1});
        });
  }

  const Both<FunctionSource>& sources_;
  Both<std::vector<bool>> is_paired_;
  std::vector<Gap> waiting_;
  std::vector<Both<std::uint32_t>> pairs_;
};

}  // namespace

std::string without_layout(std::string_view text) {
  std::string kept;
  bool follows_space = false;
  for (const char c : text) {
    const bool is_space = std::isspace(static_cast<unsigned char>(c)) != 0;
    if (follows_space && is_word_character(c) && !kept.empty() && is_word_character(kept.back())) {
      kept += ' ';
    }
    if (!is_space) kept += c;
    follows_space = is_space;
  }
  return kept;
}

std::vector<Both<std::uint32_t>> paired_lines(const Both<FunctionSource>& sources) {
  return LineDiff(sources).run();
}

}  // namespace eaves::views
