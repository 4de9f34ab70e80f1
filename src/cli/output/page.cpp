#include "cli/output/page.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/spawn.hpp"
#include "cli/output/output_file.hpp"
#include "render/html.hpp"
#include "render/utf8.hpp"
#include "views/merge/merger.hpp"

namespace eaves::cli {
namespace {

namespace fs = std::filesystem;

std::string temporary_page() {
  constexpr std::string_view suffix = ".html";
  std::string path = fs::temp_directory_path() / fmt::format("eaves-XXXXXX{}", suffix);
  if (!Descriptor(mkstemps(path.data(), suffix.size()))) fail_with_errno("cannot write " + path);
  return path;
}

// Does not wait, since xdg-open may last as long as the browser.
void open_in_browser(const fs::path& page) {
  const std::string path = fs::absolute(page);
  if (spawn("xdg-open", {"xdg-open", path}, {.input = Streams::none, .output = STDERR_FILENO}) < 0)
    fail("cannot run xdg-open ({}); open {} yourself", std::strerror(errno), path);
}

}  // namespace

Option open_option(bool& open) { return {"--open", "", "Open the page in a browser", &open}; }

Options PageOutput::options() {
  return {open_option(open),
          {"--no-source", "", "Leave source and disassembly out of the page", &no_source}};
}

bool PageOutput::is_wanted(const Output& output) const {
  const std::string format = output.chosen_format();
  if (format != "html" && !open && !no_source) return false;
  if (format == "text" || format == "csv" || format == "json" || format == "markdown") {
    fail("{} is for the page, not for {}", open ? "--open" : "--no-source", format);
  }
  if (!render::has_html()) fail("{}", no_html);
  return true;
}

void PageOutput::write(const std::vector<PageInput>& inputs, views::PageOptions options,
                       const Output& output) const {
  std::vector<Load> loads;
  for (auto [folder, reading] : inputs) {
    if (reading.processes == "node" || reading.processes == "all") reading.processes = "rank";
    reading.opened_groups.clear();
    reading.group = "major";
    loads.push_back({reading, folder, {.needs_members = true}});
    reading.group = "all";
    reading.group_rules.clear();
    loads.push_back({reading,
                     folder,
                     {.needs_source = true, .needs_members = true, .events = views::page_events}});
  }
  std::vector<views::Model> models = load_together(loads);
  std::vector<views::PageResult> results;
  for (const auto& [folder, reading] : inputs) {
    const std::size_t grouped = 2 * results.size();
    results.push_back({folder.path(), reading.grouping(), models[grouped + 1], models[grouped],
                       reading.processes});
  }
  options.with_source = !no_source;
  const views::Table data = views::page_data(results, options);

  const bool is_named = !output.file.empty() && output.file != "-";
  if (!is_named && !open && !isatty(STDOUT_FILENO)) {
    return render::write_html(data, options, stdout);
  }
  const std::string path = is_named ? output.file : temporary_page();
  write_output_file(path, [&](std::FILE* out) { render::write_html(data, options, out); });
  if (!is_named) fmt::print(stderr, "eaves: the page is {}\n", render::printable(path));
  if (open) open_in_browser(path);
}

views::Model grouped_model(const profile::Profile& profile, isa::FlopRule rule) {
  views::Merger merger({.flop_rule = rule,
                        .grouping = views::every_group({}),
                        .members = views::Members::automatic});
  merger.add(profile);
  return std::move(merger).finish();
}

void add_run_page(views::Model& model, const views::Model& grouped, const Destination& destination,
                  views::Report& report) {
  const views::PageResult result{destination.result().path(), {}, model, grouped};
  std::error_code ignored;
  fs::create_directories(destination.working().path(), ignored);  // the program may have removed it
  try {
    const views::PageOptions options{.abridged = true};
    write_output_file(destination.working().page(), [&](std::FILE* out) {
      render::write_html(views::page_data({&result, 1}, options), options, out);
    });
    report.page = destination.result().page();
  } catch (const Error& error) {
    report.notes.emplace_back(error.what());
  }
}

void open_run_page(views::Report& report) {
  try {
    if (!report.page.empty()) open_in_browser(report.page);
  } catch (const Error& error) {
    report.notes.emplace_back(error.what());
  }
}

}  // namespace eaves::cli
