#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "cli/command.hpp"
#include "cli/output/output.hpp"
#include "cli/output/output_file.hpp"
#include "cli/reading.hpp"
#include "render/export/formats.hpp"
#include "render/export/traces.hpp"
#include "render/text.hpp"
#include "views/events/events.hpp"
#include "views/units.hpp"

namespace eaves::cli {
namespace {

struct Format {
  std::string_view name;
  void (*write)(const render::Export& what);  // null for OTF2, which is several files
  bool has_events = false;
};

constexpr std::array formats{
    Format{"callgrind", render::write_callgrind},
    Format{"pprof", render::write_pprof},
    Format{"folded", render::write_folded},
    Format{"speedscope", render::write_speedscope},
    Format{"hatchet", render::write_hatchet},
    Format{"otf2", nullptr, true},
    Format{"perfetto",
           [](const render::Export& what) { render::write_perfetto(what.model, what.out); }, true}};

class Export : public Command {
 public:
  Usage usage() override {
    const Options own{
        {"RESULT", "", "The result folder (default: the newest here)", &result_},
        {"--to", "FORMAT", "The format to write", &format_, format_names()},
        {"-o,--output", "FILE", "Write here, not to stdout", &file_},
        {"--metric", "METRIC", "The one to show first, and all that folded stacks hold", &metric_,
         metric_keys()},
        {"--loops", "", "Make loops frames too (not for callgrind, which has lines)", &loops_}};
    return {.name = "export",
            .purpose = "Write a result in the format of another viewer",
            .synopsis = "[RESULT] --to FORMAT [OPTIONS]",
            .options = own + reading_.options(),
            .epilogue = R"(Examples:
  eaves export app.eaves --to callgrind -o callgrind.out.app
  eaves export app.eaves --to pprof -o app.pb.gz
  eaves export app.eaves --to folded --metric flop --loops -o app.folded
  eaves export job.eaves --to otf2 -o job-trace
)"};
  }

  int run() override {
    const auto format = std::ranges::find(formats, format_, &Format::name);
    if (format == formats.end()) fail("add --to with one of {}", views::join(format_names(), ", "));
    const bool to_stdout = file_.empty() || file_ == "-";
    if (format_ == "pprof" && to_stdout && isatty(STDOUT_FILENO) != 0) {
      fail("pprof's format is not text; name a file with -o");
    }
    if (format->write == nullptr && to_stdout) fail("OTF2 is several files; name a folder with -o");
    const auto folder = result_.empty() ? store::Folder::newest() : store::Folder::open(result_);
    using Use = views::EventNeeds::Use;
    const views::Model model =
        reading_.load(folder, {.needs_source = format_ == "callgrind",
                               .events = {format->has_events ? Use::always : Use::none}});
    if (format->has_events && !model.events) fail("{}", views::event_notes(model).front());
    const std::vector<render::Metric> metrics = chosen_metrics(model);

    const auto write = [&](std::FILE* out) {
      format->write({model, metrics, loops_, out});
      if (std::fflush(out) != 0) fail_with_errno("cannot write the export");
    };
    if (format->write == nullptr) {
      render::write_otf2(model, file_);
    } else {
      to_stdout ? write(stdout) : write_output_file(file_, write);
    }
    views::Report notes{.complete = model.run.complete, .notes = model.run.notes};
    if (format->has_events && model.events->trace.is_thinned()) {
      notes.notes.emplace_back(
          "The events outgrew their budget, so the trace has only the long calls and a sample of "
          "the "
          "others. `eaves run --event-budget SIZE` keeps more.");
    }
    std::fputs(render::notes_text(notes, render::Terminal::of(STDERR_FILENO)).c_str(), stderr);
    return 0;
  }

 private:
  static std::vector<std::string> format_names() {
    std::vector<std::string> names;
    names.reserve(formats.size());
    for (const Format& format : formats) names.emplace_back(format.name);
    return names;
  }

  static std::vector<std::string> metric_keys() {
    std::vector<std::string> keys;
    for (const render::Metric& metric : render::exported_metrics()) keys.emplace_back(metric.key);
    return keys;
  }

  [[nodiscard]] std::vector<render::Metric> chosen_metrics(const views::Model& model) const {
    std::vector<render::Metric> metrics = render::exported_metrics();
    std::erase_if(metrics, [&](const render::Metric& each) { return !model.has_measured(each); });
    const auto first = metric_.empty() ? metrics.begin()
                                       : std::ranges::find(metrics, metric_, &render::Metric::key);
    if (first == metrics.end())
      fail("this result did not measure {}; `eaves run` does",
           metric_.empty() ? "anything" : metric_);
    std::rotate(metrics.begin(), first, first + 1);
    return metrics;
  }

  std::string result_;
  std::string format_;
  std::string file_;
  std::string metric_;
  bool loops_ = false;
  Reading reading_;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<Export>(); }

}  // namespace eaves::cli
