#include "views/compare/compare.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/output/output.hpp"
#include "cli/output/page.hpp"
#include "cli/reading.hpp"
#include "render/utf8.hpp"
#include "views/compare/circumstances.hpp"
#include "views/compare/gate_report.hpp"

namespace eaves::cli {
namespace {

constexpr int regression_status = 1;

std::optional<double> percent_from(std::string number) {
  if (number.ends_with('%')) number.pop_back();
  const std::optional<double> percent = parse_number<double>(number);
  if (!percent || !std::isfinite(*percent) || *percent < 0) return {};
  return percent;
}

std::vector<views::GateLimit> limits_from(const std::vector<std::string>& texts,
                                          const std::string& min_share) {
  const std::optional<double> share = percent_from(min_share);
  if (!min_share.empty() && (!share || *share > 100)) {
    fail("--min-share takes a percentage, such as 0.5, not '{}'", min_share);
  }
  if (share && texts.empty()) fail("--min-share is for --fail-above");
  constexpr std::string_view form = "--fail-above takes METRIC=PERCENT, such as total_flop=5";
  std::vector<views::GateLimit> limits;
  for (const std::string& text : texts) {
    const auto [metric, number] = split_assignment(text, form);
    const std::optional<double> percent = percent_from(number);
    if (!percent) fail("{}, not '{}'", form, text);
    limits.push_back({metric, *percent, share.value_or(views::default_least_share(*percent))});
  }
  return limits;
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

  [[nodiscard]] Load load(const Reading& reading, const store::Folder& folder,
                          views::View view) const {
    view.needs_source = true;  // partners are recognised by their text
    return {own(reading), folder, view};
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
        view_option(view_, "Such as top-down, balance, roofline or access", true),
        {"--of", "NAME", "Only this function and its loops, or the loop at this FILE:LINE",
         &request_.of},
        {"--top", "N", "How many rows text shows; CSV and JSON have all", &top_},
        {"--map", "OLD=NEW", "Pair the function OLD of A with NEW of B", &renames_},
        {"--fail-above", "METRIC=PERCENT",
         "Exit with 1 if a run failed, or if this figure is worse in B by more than this",
         &limits_},
        {"--min-share", "PERCENT",
         "A row fails only for a change of this share of the program; usually 1", &min_share_}};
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
  eaves compare main.eaves branch.eaves --fail-above self_instructions=2 --format markdown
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
    const std::vector<views::GateLimit> limits = limits_from(limits_, min_share_);

    const views::Both<store::Folder> folders{store::Folder::open(a_.result),
                                             store::Folder::open(b_.result)};
    const views::Both<views::Model> models = load(folders, view);
    const views::Comparison comparison(view, models[0], models[1], request_, renames);
    views::Report report = comparison.report(operation_);
    views::Facts head =
        views::circumstances({&models[0], &models[1]}, {folders[0].path(), folders[1].path()});
    std::vector<views::Objection> objections;
    if (!limits.empty()) {
      objections = views::judge(comparison, limits);
      report.gate = views::gate_report(limits, objections);
      head.push_back({"Gate", report.gate->passed ? "passed" : "failed", report.gate->terms});
    }
    report.sections.insert(report.sections.begin(), {"Comparison", "", std::move(head)});
    set_next(report, folders);
    if (page_.is_wanted(output_)) {
      write_page(folders, models, renames);
    } else {
      output_.write(report);
    }
    for (const std::string& line : views::objection_lines(objections)) {
      fmt::print(stderr, "eaves: {}\n", render::printable(line));
    }
    return report.gate && !report.gate->passed ? regression_status : 0;
  }

 private:
  [[nodiscard]] views::Both<views::Model> load(const views::Both<store::Folder>& folders,
                                               const views::View& view) const {
    const auto both = [&](const Reading& reading) {
      std::vector<views::Model> models =
          load_together({a_.load(reading, folders[0], view), b_.load(reading, folders[1], view)});
      return views::Both<views::Model>{std::move(models[0]), std::move(models[1])};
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
  std::string min_share_;
  Output output_{.offers_html = true, .offers_markdown = true};
  PageOutput page_;
  Reading reading_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<Compare>(); }

}  // namespace eaves::cli
