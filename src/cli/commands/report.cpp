#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/output/output.hpp"
#include "cli/output/page.hpp"
#include "cli/reading.hpp"
#include "views/reports/view.hpp"

namespace eaves::cli {
namespace {

std::string list_of_views() {
  std::string text = "Views:\n";
  for (const views::View& view : views::all_views()) {
    text += fmt::format("  {:<15}{}\n", view.name, view.purpose);
  }
  return text;
}

class Report : public Command {
 public:
  Usage usage() override {
    const Options own{
        {"RESULT", "", "The result folder (default: the newest here)", &result_},
        view_option(view_, "What to show (default: summary, or analytics with --of)"),
        {"--of,--loop", "NAME", "Only this function, or the loop at this FILE:LINE", &request_.of},
        {"--top", "N", "How many rows text shows; CSV and JSON have all", &top_}};
    return {.name = "report",
            .purpose = "Show a result as text, CSV, JSON or an interactive page",
            .synopsis = "[RESULT] [OPTIONS]",
            .options = own + output_.options() + page_.options() + reading_.options(),
            .epilogue = list_of_views() + R"(
Examples:
  eaves report --view roofline
  eaves report --open
  eaves report app.eaves --view top-down --of solve
  eaves report job.eaves --view bottom-up --group major --ungroup MPI
  eaves report --view bottom-up -o functions.csv
)"};
  }

  int run() override {
    if (view_.empty()) view_ = request_.of.empty() ? "summary" : "analytics";
    if (top_ != 0) request_.top = top_;
    const views::View& view = views::view_named(view_);
    const auto folder = result_.empty() ? store::Folder::newest() : store::Folder::open(result_);
    if (page_.is_wanted(output_)) {
      page_.write({{folder, reading_}}, {.view = view_, .of = request_.of}, output_);
      return 0;
    }
    const views::Model model = reading_.load(folder, view);

    views::Report report = views::make_report(view, model, request_);
    const std::vector<std::string> carried = reading_.arguments();
    report.next.insert(report.next.end(), carried.begin(), carried.end());
    if (report.next_purpose.empty()) report.next_purpose = "the summary";
    report.next = report_command_line(folder, report.next);
    output_.write(report);
    return 0;
  }

 private:
  std::string result_;
  std::string view_;
  std::uint32_t top_ = 0;
  views::Request request_;
  Output output_{.offers_html = true};
  PageOutput page_;
  Reading reading_;
};

}  // namespace

std::unique_ptr<Command> report_command() { return std::make_unique<Report>(); }

}  // namespace eaves::cli
