#include "views/partners/loop_partners.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "views/partners/line_diff.hpp"
#include "views/partners/loop_copies.hpp"
#include "views/partners/source_loops.hpp"
#include "views/reports/columns.hpp"

namespace eaves::views {
namespace {

// Loops that different lines name are candidates if their bodies are at least this similar.
constexpr double least_body_similarity = 0.6;
// Where one side has several inlined instances and the other has one, the busiest of the several is
// the partner if it does this share of their work.
constexpr double least_instance_share = 0.8;

// Pairs the loops of one instance of a function on each side.
class NestPairing {
 public:
  NestPairing(const Models& models, const Places& places, Both<const Instance*> instances)
      : models_(models), places_(places), instances_(instances) {}

  std::vector<Both<std::size_t>> run() && {
    for (const auto& [score, at] : candidates()) pair(at[0], at[1]);
    pair_without_text();
    return std::move(pairs_);
  }

 private:
  [[nodiscard]] const SourceLoop& loop(std::size_t side, std::size_t index) const {
    return instances_[side]->loops[index];
  }

  [[nodiscard]] const Code& code(std::size_t side, std::size_t index) const {
    return (*models_[side])[loop(side, index).copies.front()];
  }

  [[nodiscard]] std::string text(std::size_t side, std::size_t index) const {
    return without_layout(source_at(*models_[side], own_location(code(side, index))));
  }

  // The headers of loops are much alike, so an edited one counts only if the line below it stayed.
  [[nodiscard]] bool keeps_next_line(Both<std::size_t> at) const {
    Both<std::string> texts;
    Both<SharedKey> keys{};
    for (const std::size_t side : {0, 1}) {
      const Model& model = *models_[side];
      const Code& own = code(side, at[side]);
      Location next = own_location(own);
      do {
        ++next.line;
        texts[side] = without_layout(source_at(model, next));
      } while (texts[side].empty() && model.excerpts.contains(next));
      keys[side] = places_.line(side, own.function, next);
    }
    return texts[0] == texts[1] || keys[0] == keys[1];
  }

  [[nodiscard]] bool encloses(std::size_t side, std::size_t outer, std::size_t inner) const {
    std::optional<std::size_t> at = loop(side, inner).outer;
    while (at && *at != outer) at = loop(side, *at).outer;
    return at.has_value();
  }

  // An inner loop's partner never lies around the partner of its outer loop.
  void pair(std::size_t a, std::size_t b) {
    const bool conflicts = std::ranges::any_of(pairs_, [&](Both<std::size_t> other) {
      return other[0] == a || other[1] == b ||
             (encloses(0, a, other[0]) && encloses(1, other[1], b)) ||
             (encloses(0, other[0], a) && encloses(1, b, other[1]));
    });
    if (!conflicts) pairs_.push_back({a, b});
  }

  // Scores a pair of loops: higher for a likelier pair, and no score for loops that cannot be
  // partners. The lines count most. The place in the nest, the entries and the work tell apart an
  // outer loop, its inner loop and their copies.
  [[nodiscard]] std::optional<double> score(std::size_t in_a, std::size_t in_b) const {
    const SourceLoop& a = loop(0, in_a);
    const SourceLoop& b = loop(1, in_b);
    const double body = similarity_of(a.all_lines, b.all_lines);
    const bool has_same_line = a.line != 0 && a.line == b.line;
    if (!has_same_line && body < least_body_similarity) return {};
    const bool is_edited =
        !text(0, in_a).empty() && !text(1, in_b).empty() && text(0, in_a) != text(1, in_b);
    const bool has_bodies = !a.all_lines.empty() && !b.all_lines.empty();
    const bool is_replaced =
        body == 0 && is_edited && (has_bodies || !keeps_next_line({in_a, in_b}));
    const bool is_other_level =
        (a.depth < b.depth && a.height > b.height) || (a.depth > b.depth && a.height < b.height);
    if (is_replaced || is_other_level) return {};
    return has_same_line + body + 0.5 * similarity_of(a.own_lines, b.own_lines) +
           0.4 * (a.height == b.height) + 0.4 * (a.depth == b.depth) +
           0.5 * (code(0, in_a).calls == code(1, in_b).calls) + std::min(a.share, b.share);
  }

  // The loops that have a line in common, the likeliest pairs first.
  [[nodiscard]] std::vector<std::pair<double, Both<std::size_t>>> candidates() const {
    std::map<SharedKey, Both<std::vector<std::size_t>>> by_line;
    for (const std::size_t side : {0, 1}) {
      for (std::size_t i = 0; i < instances_[side]->loops.size(); ++i) {
        if (loop(side, i).line != 0) by_line[loop(side, i).line][side].push_back(i);
        for (const SharedKey line : loop(side, i).all_lines) by_line[line][side].push_back(i);
      }
    }
    std::set<Both<std::size_t>> tried;
    std::vector<std::pair<double, Both<std::size_t>>> found;
    for (const auto& [line, loops] : by_line) {
      for (const std::size_t a : loops[0]) {
        for (const std::size_t b : loops[1]) {
          const auto value = tried.insert({a, b}).second ? score(a, b) : std::nullopt;
          if (value) found.push_back({-*value, {a, b}});
        }
      }
    }
    std::ranges::sort(found);
    return found;
  }

  // Where no source text contradicts it, a loop is recognised by counts that no other loop of the
  // function has. Without line numbers, a unique place in the nest is enough.
  void pair_without_text() {
    Both<std::vector<std::size_t>> all;
    for (const std::size_t side : {0, 1}) {
      all[side].resize(instances_[side]->loops.size());
      std::iota(all[side].begin(), all[side].end(), 0);
    }
    const auto counts = [&](std::size_t side, std::size_t i) {
      return std::tuple(loop(side, i).height, code(side, i).calls, code(side, i).iterations);
    };
    const auto if_no_line = [&](std::size_t a, std::size_t b) {
      if (loop(0, a).line == 0 || loop(1, b).line == 0) pair(a, b);
    };
    pair_unique(
        all,
        [&](std::size_t side, std::size_t i) {
          return std::pair(counts(side, i), code(side, i).self.instructions);
        },
        [&](std::size_t a, std::size_t b) {
          if (text(0, a).empty() || text(1, b).empty()) pair(a, b);
        });
    pair_unique(all, counts, if_no_line);
    // The same machine code has its loops at the same distances, whatever its input was.
    const auto shape = [&](std::size_t side, std::size_t i) {
      return std::tuple(loop(side, i).depth, loop(side, i).height,
                        code(side, i).offset - code(side, 0).offset);
    };
    if (std::ranges::all_of(by_key(all, shape),
                            [](auto& group) { return is_one_each(group.second); })) {
      pair_unique(all, shape, if_no_line);
    }
    pair_unique(
        all,
        [&](std::size_t side, std::size_t i) {
          return std::pair(loop(side, i).depth, loop(side, i).height);
        },
        if_no_line);
  }

  const Models& models_;
  const Places& places_;
  Both<const Instance*> instances_;
  std::vector<Both<std::size_t>> pairs_;
};

// One side may have inlined the function, or its caller, where the other has not. Then one path is
// the start of the other, and a single instance may face several that each do a part of its work.
std::vector<Both<const Instance*>> paired_instances(Both<const Instances*> instances) {
  const auto fit = [&](Both<const InliningPath*> paths) {
    const std::size_t longer = paths[1]->size() > paths[0]->size() ? 1 : 0;
    if (*paths[0] == *paths[1] || (instances[0]->size() == 1 && instances[1]->size() == 1))
      return true;
    return std::equal(paths[1 - longer]->begin(), paths[1 - longer]->end(),
                      paths[longer]->begin()) &&
           !instances[1 - longer]->contains(*paths[longer]);
  };
  std::vector<Both<const Instance*>> pairs;
  std::map<const Instance*, double> work_faced;
  for (const auto& [path_a, a] : *instances[0]) {
    for (const auto& [path_b, b] : *instances[1]) {
      if (!fit({&path_a, &path_b})) continue;
      pairs.push_back({&a, &b});
      work_faced[&a] += b.work;
      work_faced[&b] += a.work;
    }
  }
  std::erase_if(pairs, [&](Both<const Instance*> pair) {
    return pair[0]->work < least_instance_share * work_faced[pair[1]] ||
           pair[1]->work < least_instance_share * work_faced[pair[0]];
  });
  return pairs;
}

// In one binary, a loop is known by its address.
void pair_by_address(const Models& models, Both<const Instances*> instances, CodePairs& pairs) {
  Both<std::vector<CodeId>> loops;
  for (const std::size_t side : {0, 1}) {
    for (const auto& [path, instance] : *instances[side]) {
      for (const SourceLoop& loop : instance.loops) {
        loops[side].insert(loops[side].end(), loop.copies.begin(), loop.copies.end());
      }
    }
  }
  pair_unique(
      loops, [&](std::size_t side, CodeId id) { return (*models[side])[id].offset; },
      [&](CodeId a, CodeId b) { pairs.pair(a, b); });
}

}  // namespace

SourceKeys pair_loops(const Models& models, const Places& places, CodePairs& pairs) {
  const Both<eaves::Table<Instances, Code>> loops{source_loops(0, *models[0], pairs, places),
                                                  source_loops(1, *models[1], pairs, places)};
  std::vector<Both<const SourceLoop*>> source_pairs;
  for (const CodeId in_b : models[1]->codes.ids()) {
    const CodeId in_a = pairs.partner(1, in_b);
    if (!in_a || (*models[1])[in_b].is_loop()) continue;
    const Both<const Instances*> instances{&loops[0][in_a], &loops[1][in_b]};
    if (is_same_build(models, {in_a, in_b})) {
      pair_by_address(models, instances, pairs);
      continue;
    }
    for (const Both<const Instance*> both : paired_instances(instances)) {
      for (const auto [a, b] : NestPairing(models, places, both).run()) {
        source_pairs.push_back({&both[0]->loops[a], &both[1]->loops[b]});
        pair_copies(models, source_pairs.back(), places, pairs);
      }
    }
  }

  SourceKeys keys;
  for (const std::size_t side : {0, 1}) {
    for (const CodeId id : models[side]->codes.ids()) keys[side].add(pairs.key(side, id));
    for (const Both<const SourceLoop*> pair : source_pairs) {
      for (const CodeId copy : pair[side]->copies) keys[side][copy] = pair[0]->copies.front().index;
    }
  }
  return keys;
}

}  // namespace eaves::views
