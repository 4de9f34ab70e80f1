#include "views/compare/compare.hpp"

#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/page.hpp"
#include "cli/reading.hpp"
#include "render/utf8.hpp"

namespace eaves::cli {
namespace {

constexpr int regression_status = 1;
constexpr std::size_t most_regressions_told = 10;

struct Limit {
  std::string metric;
  double percent = 0;
};

Limit limit_from(const std::string& text) {
  constexpr std::string_view form = "--fail-above takes METRIC=PERCENT, such as total_flop=5";
  auto [metric, number] = split_assignment(text, form);
  if (number.ends_with('%')) number.pop_back();
  Limit limit{metric};
  const char* const end = number.data() + number.size();
  const auto [stop, error] = std::from_chars(number.data(), end, limit.percent);
  if (error != std::errc{} || stop != end || !std::isfinite(limit.percent) || limit.percent < 0) {
    fail("{}, not '{}'", form, text);
  }
  return limit;
}

// One of the two results, and how it is read where that differs from the other.
struct Side {
  std::string result;
  std::string group;
  std::string processes;

  [[nodiscard]] Reading own(Reading reading) const {
    if (!group.empty()) reading.group = group;
    if (!processes.empty()) reading.processes = processes;
    return reading;
  }

  [[nodiscard]] views::Model load(const Reading& reading, const store::Folder& folder,
                                  views::View view) const {
    view.needs_source = true;  // loops are recognised by their text
    return own(reading).load(folder, view);
  }
};

class Compare : public Command {
 public:
  Usage usage() override {
    const std::vector<std::string> groups{"all", "major"};
    const std::vector<std::string> processes{"rank", "thread", "node", "all"};
    const Options own{
        {"A", "", "The result to compare with, such as the older one", &a_.result},
        {"B", "", "The other result", &b_.result},
        {"--op",
         "OP",
         "What each cell shows",
         &operation_,
         {views::operations.begin(), views::operations.end()}},
        view_option(view_, "Such as top-down, balance or roofline", true),
        {"--of", "NAME", "Only this function and its loops, or the loop at this FILE:LINE",
         &request_.of},
        {"--top", "N", "How many rows text shows; CSV and JSON have all", &top_},
        {"--map", "OLD=NEW", "Pair the function OLD of A with NEW of B", &renames_},
        {"--fail-above", "METRIC=PERCENT",
         "Exit with 1 if this column is worse in B by more than this, in any row", &limits_}};
    const Options per_side{
        {"--group-a", "HOW", "--group for A alone", &a_.group, groups},
        {"--group-b", "HOW", "--group for B alone", &b_.group, groups},
        {"--processes-a", "HOW", "--processes for A alone", &a_.processes, processes},
        {"--processes-b", "HOW", "--processes for B alone", &b_.processes, processes}};
    return {.name = "compare",
            .purpose = "Show what changed between two results",
            .synopsis = "A B [OPTIONS]",
            .options = own + output_.options() + page_.options() + reading_.options() + per_side,
            .epilogue = R"(Examples:
  eaves compare before.eaves after.eaves
  eaves compare before.eaves after.eaves -o change.html
  eaves compare before.eaves after.eaves --op B-A --view top-down --map solve=solve_blocked
  eaves compare two.eaves four.eaves --view balance --group major
  eaves compare main.eaves branch.eaves --fail-above flop=1 --fail-above time=10
)"};
  }

  int run() override {
    if (b_.result.empty()) fail("name two results: eaves compare A B");
    if (top_ != 0) request_.top = top_;
    if (operation_.empty()) operation_ = views::operations.front();
    const views::View& view = views::view_named(view_);
    views::require_comparable(view);
    std::vector<views::Rename> renames;
    for (const std::string& text : renames_)
      renames.push_back(split_assignment(text, "--map takes OLD=NEW"));
    std::vector<Limit> limits;
    for (const std::string& text : limits_) limits.push_back(limit_from(text));

    const views::Both<store::Folder> folders{store::Folder::open(a_.result),
                                             store::Folder::open(b_.result)};
    const views::Both<views::Model> models = load(folders, view);
    const views::Comparison comparison(view, models[0], models[1], request_, renames);
    views::Report report = comparison.report(operation_);
    const std::vector<std::string> failures = failures_of(comparison, report, limits);

    report.sections.insert(report.sections.begin(), {"Comparison", "", sides(folders, models)});
    set_next(report, folders);
    if (page_.is_wanted(output_)) {
      write_page(folders, models, renames);
    } else {
      output_.write(report);
    }
    for (const std::string& failure : failures)
      fmt::print(stderr, "eaves: {}\n", render::printable(failure));
    return failures.empty() ? 0 : regression_status;
  }

 private:
  [[nodiscard]] views::Both<views::Model> load(const views::Both<store::Folder>& folders,
                                               const views::View& view) const {
    const auto both = [&](const Reading& reading) {
      return views::Both<views::Model>{a_.load(reading, folders[0], view),
                                       b_.load(reading, folders[1], view)};
    };
    views::Both<views::Model> models = both(reading_);
    const bool chosen = !(reading_.processes + a_.processes + b_.processes).empty();
    if (chosen || models[0].member_kind == models[1].member_kind) return models;
    // Only one side is an MPI job, so the other counts as its rank 0.
    Reading by_rank = reading_;
    by_rank.processes = "rank";
    return both(by_rank);
  }

  void write_page(const views::Both<store::Folder>& folders,
                  const views::Both<views::Model>& models,
                  const std::vector<views::Rename>& renames) const {
    Reading reading = reading_;
    const bool has_job = models[0].run.world_size > 1 || models[1].run.world_size > 1;
    if (reading.processes.empty() && has_job) reading.processes = "rank";
    page_.write({{folders[0], a_.own(reading)}, {folders[1], b_.own(reading)}},
                {.view = view_, .of = request_.of, .operation = operation_, .renames = renames},
                output_);
  }

  static views::Facts sides(const views::Both<store::Folder>& folders,
                            const views::Both<views::Model>& models) {
    views::Facts facts;
    for (const std::size_t side : {0, 1}) {
      const views::Model& model = models[side];
      const std::string ranks =
          model.run.world_size > 1 ? " on " + views::counted(model.ranks, "rank") : "";
      facts.push_back({side == 0 ? "A" : "B", folders[side].path(),
                       views::shell_command(model.run.command) + ranks});
    }
    return facts;
  }

  static std::vector<std::string> failures_of(const views::Comparison& comparison,
                                              const views::Report& report,
                                              const std::vector<Limit>& limits) {
    std::vector<std::string> failures;
    for (const auto& [metric, percent] : limits) {
      std::vector<std::string> rows = comparison.regressions(metric, percent);
      if (rows.size() > most_regressions_told) {
        const auto more = static_cast<std::int64_t>(rows.size() - most_regressions_told);
        rows.resize(most_regressions_told);
        rows.push_back(fmt::format("so it is in {}", views::counted(more, "more row")));
      }
      for (const std::string& row : rows)
        failures.push_back(fmt::format("above {}%: {}", percent, row));
    }
    // A run that crashed early did less of everything.
    if (!limits.empty() && !report.complete)
      failures.emplace_back("an incomplete result cannot pass --fail-above");
    return failures;
  }

  void set_next(views::Report& report, const views::Both<store::Folder>& folders) const {
    const bool is_difference = operation_.find('-') != std::string::npos;
    report.next_purpose = is_difference ? "the ratios" : "the differences";
    report.next = {"eaves",
                   "compare",
                   as_argument(folders[0]),
                   as_argument(folders[1]),
                   "--op",
                   is_difference ? "B/A" : "B-A",
                   "--view",
                   view_};
    if (!request_.of.empty()) report.next.insert(report.next.end(), {"--of", request_.of});
    for (const std::string& rename : renames_)
      report.next.insert(report.next.end(), {"--map", rename});
    for (const auto& [option, value] :
         {std::pair("--group-a", a_.group), std::pair("--group-b", b_.group),
          std::pair("--processes-a", a_.processes), std::pair("--processes-b", b_.processes)}) {
      if (!value.empty()) report.next.insert(report.next.end(), {option, value});
    }
    for (std::string& word : reading_.arguments()) report.next.push_back(std::move(word));
  }

  Side a_;
  Side b_;
  std::string operation_{views::operations.front()};
  std::string view_ = "bottom-up";
  std::uint32_t top_ = 0;
  views::Request request_;
  std::vector<std::string> renames_;
  std::vector<std::string> limits_;
  Output output_{.offers_html = true};
  PageOutput page_;
  Reading reading_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<Compare>(); }

}  // namespace eaves::cli
