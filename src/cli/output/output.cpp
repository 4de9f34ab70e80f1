#include "cli/output/output.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

#include "base/error.hpp"
#include "cli/output/output_file.hpp"
#include "render/data.hpp"
#include "render/markdown.hpp"
#include "render/text.hpp"
#include "render/utf8.hpp"

namespace eaves::cli {
namespace {

void write_as(std::string_view format, const views::Report& report, std::FILE* out) {
  if (format == "json") {
    render::write_json(report, out);
  } else if (format == "csv") {
    render::write_csv(report.rows, out);
    std::fputs(render::notes_text(report, render::Terminal::of(STDERR_FILENO)).c_str(), stderr);
  } else if (format == "markdown") {
    std::fputs(render::markdown(report).c_str(), out);
  } else {
    std::fputs(render::text(report, render::Terminal::of(fileno(out))).c_str(), out);
  }
  if (std::fflush(out) != 0 || std::ferror(out)) fail_with_errno("cannot write the report");
}

}  // namespace

Options Output::options() {
  std::vector<std::string> formats{"text", "csv", "json"};
  if (offers_markdown) formats.emplace_back("markdown");
  if (offers_html) formats.emplace_back("html");
  return {{"--format", "FORMAT", "Text unless FILE ends otherwise", &format, formats},
          {"-o,--output", "FILE", "Write here, not to stdout", &file}};
}

std::string Output::chosen_format() const {
  const std::string extension = std::filesystem::path(file).extension();
  if (format.empty() && offers_markdown && extension == ".md") return "markdown";
  return format.empty() && !extension.empty() ? extension.substr(1) : format;
}

void Output::write(const views::Report& report) const {
  if (file.empty() || file == "-") return write_as(format, report, stdout);
  write_output_file(file, [&](std::FILE* out) { write_as(chosen_format(), report, out); });
}

void tell(const views::Report& report) {
  std::signal(SIGPIPE, SIG_IGN);
  std::fputs(('\n' + render::text(report, render::Terminal::of(STDERR_FILENO))).c_str(), stderr);
}

machine::Progress progress_bar(std::string activity) {
  return [activity = std::move(activity), begun = false](double done) mutable {
    constexpr int steps = 20;
    if (!isatty(STDERR_FILENO)) {
      if (!std::exchange(begun, true)) std::fprintf(stderr, "eaves: %s\n", activity.c_str());
      return;
    }
    std::string line;
    for (int step = 0; step < steps; ++step) line += step < done * steps ? "█" : "░";
    line += fmt::format(" {:3.0f}% {}", 100 * done, activity);
    line = render::cut_end(line, render::Terminal::of(STDERR_FILENO).width - 1);
    if (done >= 1) line.assign(render::width_of(line), ' ');
    std::fprintf(stderr, "\r%s\r", line.c_str());
  };
}

}  // namespace eaves::cli
