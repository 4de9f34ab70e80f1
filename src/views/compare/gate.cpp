#include "views/compare/gate.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "views/model/lookup.hpp"
#include "views/model/nearest.hpp"

namespace eaves::views {
namespace {

using Verdict = Objection::Verdict;

// Judges one column of a comparison.
class ColumnJudge {
 public:
  ColumnJudge(const Comparison& comparison, const ComparedColumn& column, const GateLimit& limit,
              std::vector<Objection>& objections)
      : comparison_(comparison),
        partners_(*comparison.paired().partners),
        column_(column),
        limit_(limit),
        objections_(objections),
        whole_(std::max(column.of(0).whole, column.of(1).whole)) {
    double largest = 0;
    double heaviest = 0;
    for (const Pair& pair : comparison.pairs()) {
      heaviest = std::max(heaviest, weight(pair));
      for (const std::size_t side : {0, 1}) {
        const Sampled figure = column.sampled(pair, side);
        largest = std::max(largest, figure.value);
        if (!pair.rows[side] || !is_summed(pair)) continue;
        Sampled& sum = sums_[function_key(pair)][side];
        sum = {sum.value + figure.value, sum.samples + figure.samples, figure.whole};
      }
    }
    // With --of, shares are taken of the selected rows and not of the whole program.
    const bool is_narrowed = !comparison.request().of.empty();
    if (is_narrowed && whole_ > 0) whole_ = largest;
    if (heaviest > 0 && (is_narrowed || !comparison.view().takes_name)) whole_weight_ = heaviest;
  }

  void run() {
    for (const std::size_t side : {0, 1}) {
      const auto has_figure = [&](const Pair& pair) {
        return column_.number(pair, side).has_value();
      };
      if (std::ranges::none_of(comparison_.pairs(), has_figure) && !lacks_rows(side)) {
        fail("{} has no {}, so --fail-above cannot judge it", side_names[side], limit_.metric);
      }
    }
    if (are_unrelated()) {
      objections_.push_back(
          {.reason = fmt::format("most of {} is in rows without a partner, as in two different "
                                 "programs; --map pairs renamed functions",
                                 limit_.metric)});
    }
    for (const Pair& pair : comparison_.pairs()) {
      if (!pair.rows[1] || comparison_.paired().is_overhead(pair)) continue;
      if (const std::optional<double> worse = column_.worsening(pair)) {
        judge_change(pair, *worse);
      } else if (column_.number(pair, 0) || column_.number(pair, 1)) {
        judge_without_partner(pair);
      }
    }
  }

 private:
  [[nodiscard]] bool lacks_rows(std::size_t side) const {
    return std::ranges::none_of(comparison_.pairs(),
                                [&](const Pair& pair) { return pair.rows[side].has_value(); });
  }

  [[nodiscard]] const Code* code_of(const Pair& pair) const {
    return comparison_.paired().code(pair);
  }

  // A function's self and total values hold those of its loops already.
  [[nodiscard]] bool is_summed(const Pair& pair) const {
    const Covers covers = column_.of(0).covers;
    if (comparison_.paired().is_overhead(pair)) return false;
    return (covers != Covers::self && covers != Covers::total) || !code_of(pair)->is_loop();
  }

  // All functions without a partner have one key.
  [[nodiscard]] std::optional<SharedKey> function_key(const Pair& pair) const {
    const Code* code = code_of(pair);
    const std::size_t side = pair.side_for(1);
    if (!code || !partners_.codes().partner(side, code->function)) return {};
    return partners_.codes().key(side, code->function);
  }

  // Returns the row's share of the program. For a figure that is neither self nor total, such as
  // the calls, the share includes the row's callees.
  [[nodiscard]] double weight(const Pair& pair) const {
    if (!comparison_.paired().tables[0].weight) return 1;
    const Covers covers = column_.of(0).covers;
    const Code* code = code_of(pair);
    if (!code || covers == Covers::dot || covers == Covers::self ||
        comparison_.paired().identity(pair).context) {
      return pair.weight;
    }
    return weight_of(partners_.model(pair.side_for(1)), code->total);
  }

  // Returns the size of a change as a percentage of the program. For a figure that is no part of a
  // whole, such as a rate, that is the row's share of the program times the relative change.
  [[nodiscard]] double share_of(const Pair& pair, double a, double b) const {
    if (a == b) return 0;
    const double change = 100 * std::abs(b - a);
    return whole_ > 0 ? change / whole_ : change / std::max(a, b) * weight(pair) / whole_weight_;
  }

  void object(const Pair& pair, Verdict verdict, std::string reason, double share) {
    const Label label = comparison_.label(pair);
    std::string name = label.name;
    if (!label.detail.empty()) name += ' ' + label.detail;
    const ComparedColumn* process = find_column(comparison_.columns(), "process");
    if (process) name += " on " + std::get<std::string>(process->cell(pair, "B"));
    objections_.push_back({verdict,
                           std::move(reason),
                           limit_,
                           std::move(name),
                           {column_.number(pair, 0), column_.number(pair, 1)},
                           column_.of(0).unit,
                           share});
  }

  void judge_change(const Pair& pair, double worse) {
    const double share =
        share_of(pair, column_.sampled(pair, 0).value, column_.sampled(pair, 1).value);
    const bool is_whole_program = !comparison_.paired().tables[0].weight;
    if (worse <= limit_.percent || (share < limit_.least_share && !is_whole_program)) return;
    const std::string reason =
        std::isinf(worse) ? "worse" : "worse by " + format(worse, Unit::percent);
    if (column_.within_noise(pair)) {
      object(pair, Verdict::undecided, reason + ", but within sampling noise", share);
    } else if (column_.is_lower_bound(pair)) {
      object(pair, Verdict::undecided, reason + ", but only as a lower bound", share);
    } else {
      object(pair, Verdict::failed, reason, share);
    }
  }

  // A row that is new, or not comparable, may have taken its work over from other rows. So the sum
  // over its function decides, or for a new function the sum over all that came and went.
  void judge_without_partner(const Pair& pair) {
    const double value = std::max(column_.sampled(pair, 0).value, column_.sampled(pair, 1).value);
    const double share = share_of(pair, 0, value);
    if (value == 0 || share < limit_.least_share) return;
    const std::string state = !pair.rows[0] ? "new" : "not comparable";
    if (whole_ == 0) return object(pair, Verdict::undecided, state, share);

    const auto [a, b] = sums_[function_key(pair)];
    const char* doubt = nullptr;
    if (worsening_of(a.value, b.value) <= limit_.percent ||
        share_of(pair, a.value, b.value) < limit_.least_share) {
      doubt = function_key(pair) ? "its function is within the limit" : "as much went away";
    } else if (column_.of(0).samples && is_within_noise(a, b)) {
      doubt = "within sampling noise";
    } else if (worsening_of(column_.of(0).whole, column_.of(1).whole) < -limit_.percent) {
      doubt = "the whole program is better";
    }
    if (doubt) return object(pair, Verdict::undecided, state + ", but " + doubt, share);
    object(pair, Verdict::failed,
           fmt::format("{}, and {} of the program", state, format(share, Unit::percent)), share);
  }

  // Two programs are unrelated if functions without a partner have most of the figure on both
  // sides, and no function that leads to their work comes from one source file.
  [[nodiscard]] bool are_unrelated() const {
    if (!comparison_.view().takes_name) return false;
    Both<double> excess{};  // of the functions without a partner over the others
    for (const Pair& pair : comparison_.pairs()) {
      for (const std::size_t side : {0, 1}) {
        if (!column_.number(pair, side) || !is_summed(pair)) continue;
        const double amount = whole_ > 0 ? column_.sampled(pair, side).value : pair.weight;
        excess[side] += function_key(pair) ? -amount : amount;
      }
    }
    const Model& a = partners_.model(0);
    const Model& b = partners_.model(1);
    for (const CodeId id : a.codes.ids()) {
      const CodeId partner = partners_.codes().partner(0, id);
      const bool is_own = a[id].module.index == 0 && a[id].location.file;
      if (partner && is_own && weight_of(a, a[id].total) >= 0.5 &&
          a.place({a[id].location.file, 1}) == b.place({b[partner].location.file, 1})) {
        return false;
      }
    }
    return excess[0] > 0 && excess[1] > 0;
  }

  const Comparison& comparison_;
  const Partners& partners_;
  const ComparedColumn& column_;
  const GateLimit& limit_;
  std::vector<Objection>& objections_;
  double whole_;
  double whole_weight_ = 1;
  std::map<std::optional<SharedKey>, Both<Sampled>> sums_;  // by function_key()
};

const ComparedColumn* measure_named(const Comparison& comparison, const std::string& key) {
  const ComparedColumn* column = find_column(comparison.columns(), key);
  return column && column->of(0).unit != Unit::none ? column : nullptr;
}

[[noreturn]] void fail_with_metrics(const std::string& metric,
                                    Both<const Comparison*> comparisons) {
  std::vector<std::string> keys;
  for (const Comparison* comparison : comparisons) {
    for (const ComparedColumn& column : comparison->columns()) {
      if (column.of(0).unit != Unit::none) keys.push_back(column.of(0).key);
    }
  }
  fail("there is no metric '{}'; {}", metric, suggest_or_list(metric, keys));
}

// A run that ended early did less of everything, so its figures prove nothing.
std::vector<Objection> objections_to_runs(const Partners& partners) {
  std::vector<Objection> objections;
  for (const std::size_t side : {0, 1}) {
    const profile::Run& run = partners.model(side).run;
    if (run.exit_code > 0) {
      objections.push_back({.reason = fmt::format("{} ended with exit status {}, and a failed run "
                                                  "cannot pass --fail-above",
                                                  side_names[side], run.exit_code)});
    } else if (!run.complete || run.exit_code < 0) {
      objections.push_back(
          {.reason = fmt::format("{} is incomplete, and an incomplete result cannot "
                                 "pass --fail-above",
                                 side_names[side])});
    }
  }
  return objections;
}

}  // namespace

double default_least_share(double limit_percent) { return std::min(1.0, limit_percent); }

std::vector<Objection> judge(const Comparison& comparison, const std::vector<GateLimit>& limits) {
  std::vector<Objection> objections = objections_to_runs(*comparison.paired().partners);
  const bool have_runs_failed = !objections.empty();
  const Comparison totals = comparison.totals();
  for (const GateLimit& limit : limits) {
    const ComparedColumn* of_program = measure_named(totals, limit.metric);
    const ComparedColumn* of_rows =
        &comparison.view() == &totals.view() ? nullptr : measure_named(comparison, limit.metric);
    if (!of_program && !of_rows) fail_with_metrics(limit.metric, {&totals, &comparison});
    if (of_rows && !comparison.groupings_fit()) {
      fail("the groupings of A and B do not fit, so --fail-above cannot judge {}", limit.metric);
    }
    if (have_runs_failed) continue;
    if (of_program && (!of_rows || comparison.request().of.empty())) {
      ColumnJudge(totals, *of_program, limit, objections).run();
    }
    if (of_rows) ColumnJudge(comparison, *of_rows, limit, objections).run();
  }
  std::ranges::stable_sort(objections, {}, [](const Objection& objection) {
    return std::tuple(objection.verdict, !objection.name.empty(), -objection.share);
  });
  return objections;
}

}  // namespace eaves::views
