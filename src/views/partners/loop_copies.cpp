#include "views/partners/loop_copies.hpp"

#include <algorithm>
#include <cmath>

namespace eaves::views {
namespace {

// A copy stands for its source loop on both sides if its shares of the work differ by at most this.
constexpr double most_share_difference = 1.0 / 3;

// Copies of a loop that run under the same calls, such as a vector loop and its remainder. Other
// calls may have code of their own, as the instances of a template for several lambdas have.
struct CopyFamily {
  std::set<Both<SharedKey>> calls;  // each caller and call site
  std::vector<CodeId> copies;       // the busiest first
  double work = 0;
};

std::vector<CopyFamily> families_of(std::size_t side, const Model& model, const SourceLoop& loop,
                                    const Places& places, const CodePairs& pairs) {
  std::vector<CopyFamily> families;
  for (const CodeId copy : loop.copies) {
    std::set<Both<SharedKey>> calls;
    for (const ContextId id : model[copy].contexts) {
      const ContextId caller = model.caller_of(model[id].function);
      if (caller)
        calls.insert(
            {pairs.key(side, model[caller].code), places.call_site(side, model[id].function)});
    }
    auto family = std::ranges::find_if(families, [&](const CopyFamily& known) {
      return calls.empty() || similarity_of(known.calls, calls) > 0;
    });
    if (family == families.end()) family = families.insert(family, CopyFamily{});
    family->calls.merge(calls);
    family->copies.push_back(copy);
    family->work += work_of(model, copy);
  }
  return families;
}

}  // namespace

void pair_copies(const Models& models, Both<const SourceLoop*> loops, const Places& places,
                 CodePairs& pairs) {
  const auto pair = [&](const CopyFamily& a, const CopyFamily& b, Both<double> shares) {
    if (std::abs(shares[0] - shares[1]) > most_share_difference) return;
    pairs.pair(a.copies.front(), b.copies.front());
    pair_in_order(Both<std::vector<CodeId>>{a.copies, b.copies},
                  [&](CodeId in_a, CodeId in_b) { pairs.pair(in_a, in_b); });
  };
  const Both<std::vector<CopyFamily>> families{
      families_of(0, *models[0], *loops[0], places, pairs),
      families_of(1, *models[1], *loops[1], places, pairs)};
  if (is_one_each(families))
    return pair(families[0][0], families[1][0], {loops[0]->share, loops[1]->share});
  pair_unique(
      families, [](std::size_t, const CopyFamily& family) { return family.calls; },
      [&](const CopyFamily& a, const CopyFamily& b) {
        pair(a, b,
             {work_of(*models[0], a.copies.front()) / a.work,
              work_of(*models[1], b.copies.front()) / b.work});
      });
}

}  // namespace eaves::views
