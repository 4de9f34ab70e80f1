#include <fmt/core.h>

#include "views/advice/advice.hpp"
#include "views/dependences/wording.hpp"
#include "views/events/events.hpp"
#include "views/limits/account_columns.hpp"
#include "views/model/lookup.hpp"
#include "views/model/mix.hpp"
#include "views/reports/blocked.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/dots.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

constexpr std::size_t hottest_shown = 6;
constexpr std::size_t verdicts_shown = 3;
// A row that has less than this of everything is no news.
constexpr double least_shown_weight = 0.005;

Table totals(const Model& model) {
  const profile::Run& run = model.run;
  const Cost& total = model.total;
  Table table{.size = 1};
  const auto add = [&](std::string key, Cell value, Unit unit = Unit::none) -> Column& {
    table.columns.push_back(
        {std::move(key), [value = std::move(value)](std::size_t) { return value; }, unit});
    return table.columns.back();
  };
  const auto add_count = [&](std::string key, std::int64_t count, Unit unit = Unit::count) {
    add(std::move(key), count_cell(model, count), unit);
  };
  const auto add_total = [&](const Metric& metric, std::int64_t value) {
    add(std::string(metric.key), metric_cell(model, metric, value), metric.unit).title =
        metric.title;
  };
  add("command", run.command);
  add("host", run.host);
  add("cpu", text_cell(model.machine.cpu));
  add("started", run.started);
  add("exit_code", run.exit_code < 0 ? Cell() : Cell(std::int64_t{run.exit_code}));
  add("complete", run.complete);
  add("ranks", std::int64_t{model.ranks}, Unit::count);
  add("world_size", std::int64_t{run.world_size});
  add("processes", model.processes, Unit::count);
  add("threads", model.threads, Unit::count);
  add("idle_threads", model.idle_threads, Unit::count);
  add("flop_rule", std::string(model.flop_rule == isa::FlopRule::advisor ? "advisor" : "standard"));
  for (const CostField field : {&Cost::flop, &Cost::flop_dp, &Cost::flop_sp, &Cost::flop_half})
    add_total(metric_of(field), total.*field);
  add_count("flop_x87", total.flop - total.flop_dp - total.flop_sp - total.flop_half);
  const MixFigures figures = figures_of(model.mixes, model.flop_rule);
  add_count("quad_operations", figures.quad_operations);
  add_count("integer_operations", figures.integer_operations);
  add_total(metric_of(&Cost::bytes), total.bytes);
  add_count("bytes_read", total.bytes_read(), Unit::bytes);
  add_total(metric_of(&Cost::bytes_written), total.bytes_written);
  add_total(metric_of(&Cost::instructions), total.instructions);
  add("elapsed", run.elapsed_ns == 0 ? Cell() : Cell(seconds(run.elapsed_ns)), Unit::seconds);
  // Samples only divide this time among the rows, so it has no sampling noise of its own.
  add_total(metric_of(&Cost::cpu_ns), total.cpu_ns);
  const Metric& waiting = metric_of(&Cost::wait_ns);
  add_total(waiting, total.wait_ns - model.idle_ns);
  add("idle_time", metric_cell(model, waiting, model.idle_ns), Unit::seconds);
  add("overhead_time", time_cell(model, model.overhead_ns), Unit::seconds);
  const MpiActivity& mpi = model.mpi;
  const auto add_mpi = [&](std::string key, std::int64_t count, Unit unit) {
    add(std::move(key), mpi.any ? count_cell(model, count) : Cell(), unit);
  };
  add_mpi("mpi_calls", mpi.calls, Unit::count);
  add("mpi_time", mpi.any ? time_cell(model, mpi.cost.cpu_ns) : Cell(), Unit::seconds).samples =
      [&](std::size_t) { return mpi.cost.samples; };
  add_mpi("messages_sent", mpi.messages.messages_sent, Unit::count);
  add_mpi("messages_received", mpi.messages.messages_received, Unit::count);
  add_mpi("message_bytes_sent", mpi.messages.bytes_sent, Unit::bytes);
  add_mpi("message_bytes_received", mpi.messages.bytes_received, Unit::bytes);
  // The keys above keep their released order, and any other metric follows them.
  for (const Metric& metric : metrics) {
    if (metric.has(Metric::self_and_total) && !table.find(metric.key))
      add_total(metric, total.*metric.field);
  }
  const bool is_parallel = model.events && !model.events->analysis.efficiencies.empty();
  for (std::size_t i = 0; i < PopFigures::keys.size(); ++i) {
    const Cell value =
        is_parallel ? Cell(PopFigures(model.events->analysis.efficiencies[0]).values[i]) : Cell();
    add(std::string(PopFigures::keys[i]), value, Unit::number).more_is_better = true;
  }
  add("notes", run.notes);

  show(table, {{"elapsed", "Elapsed", 9},
               {"time", "CPU time", 8},
               {"flop", 7},
               {"bytes", 6},
               {"instructions", 5}});
  table.label = [](std::size_t) { return Label{"whole program"}; };
  table.identity = [](std::size_t) { return Identity{}; };
  return table;
}

std::string who_ran(const Model& model) {
  std::vector<std::string> parts;
  if (model.run.world_size > 1) parts.push_back(counted(model.ranks, "rank"));
  if (model.hosts > 1) parts.push_back(counted(model.hosts, "node"));
  if (model.processes > model.ranks)
    parts.push_back(counted(model.processes, "process", "processes"));
  if (model.threads > model.processes) parts.push_back(counted(model.threads, "thread"));
  if (model.idle_threads != 0) parts.push_back(exact(model.idle_threads) + " idle");
  if (model.run.exit_code > 0) parts.push_back(fmt::format("exit status {}", model.run.exit_code));
  return join(parts, ", ");
}

Fact flop_fact(const Model& model) {
  const std::int64_t flop = model.total.flop;
  std::vector<std::string> details;
  if (flop >= 1'000'000) details.push_back(format(static_cast<double>(flop), Unit::count) + "FLOP");
  if (model.flop_rule == isa::FlopRule::advisor) details.emplace_back("by Advisor's rule");
  return {"FLOP", exact(flop), join(details, ", ")};
}

Facts count_facts(const Model& model) {
  const Cost& total = model.total;
  Facts facts = mix_facts(figures_of(model.mixes, model.flop_rule));
  facts.insert(facts.begin(), flop_fact(model));
  facts.push_back({"Bytes", exact(total.bytes),
                   fmt::format("{} read, {} written", bytes_text(total.bytes_read()),
                               bytes_text(total.bytes_written))});
  facts.push_back({"Instructions", exact(total.instructions)});
  return facts;
}

Fact time_fact(const Model& model) {
  Fact fact{"Elapsed", time_text(model.run.elapsed_ns)};
  if (model.run.exit_code < 0)
    fact.value = model.run.elapsed_ns == 0 ? "unknown" : "at least " + fact.value;
  if (!model.run.timed) return fact;
  std::vector<std::string> parts{time_text(model.total.cpu_ns) + " CPU"};
  if (const std::int64_t wait_ns = model.total.wait_ns - model.idle_ns) {
    const std::int64_t threads = model.threads - model.idle_threads;
    parts.push_back(time_text(wait_ns) + " waiting" +
                    (threads > 1 ? " over " + counted(threads, "thread") : ""));
  }
  if (model.overhead_ns != 0) parts.push_back(time_text(model.overhead_ns) + " in Eaves");
  fact.detail = join(parts, ", ");
  return fact;
}

Fact mpi_fact(const Model& model) {
  const MpiActivity& mpi = model.mpi;
  std::vector<std::string> parts;
  if (model.total.cpu_ns != 0)
    parts.push_back(percent_of(mpi.cost.cpu_ns, model.total.cpu_ns) + " of the CPU time");
  if (mpi.messages.messages_sent != 0) {
    parts.push_back(bytes_text(mpi.messages.bytes_sent) + " in " +
                    counted(mpi.messages.messages_sent, "message"));
  }
  if (!model.run.counted) return {"MPI", time_text(mpi.cost.cpu_ns), join(parts, ", ")};
  return {"MPI calls", exact(mpi.calls), join(parts, ", ")};
}

// If the program named any.
void add_regions(Report& report, const Model& model) {
  constexpr std::size_t regions_shown = 10;
  std::vector<CodeId> codes = codes_within(model, "");
  std::erase_if(codes, [&](CodeId id) { return !model[id].is_region(); });
  if (codes.empty()) return;
  TableOf<CodeId> table = dot_table(model, std::move(codes));
  table.heading = "Region";
  table.top = regions_shown;
  report.sections.insert(report.sections.begin() + 1, {"Regions", "total values", table});
}

}  // namespace

TableOf<CodeId> hottest_dots(const Model& model, const Request& request) {
  std::vector<CodeId> codes = codes_within(model, "");
  std::erase_if(codes, [&](CodeId id) {
    const TimedCost& dot = dot_of(model[id]);
    return model[id].is_overhead() || model[id].is_region() || (dot.cpu_ns == 0 && dot.flop == 0) ||
           weight_of(model, dot) < least_shown_weight;
  });
  TableOf<CodeId> table = dot_table(model, std::move(codes));
  table.top = request.top.value_or(hottest_shown);
  return table;
}

Report summary(const Model& model, const Request& request) {
  Facts facts = model.run.counted ? count_facts(model) : Facts{};
  facts.insert(facts.begin(), time_fact(model));
  if (model.mpi.any) facts.push_back(mpi_fact(model));
  const TableOf<CodeId> loops = hottest_dots(model, request);
  const bool has_flops = model.total.flop != 0;
  const std::string caveat = has_flops ? roof_caveat(model, loops) : "";
  const bool has_accounts = !model.experiments.empty();
  const std::string values(has_accounts ? account_legend : "self values, summed over all contexts");
  Report report{
      .rows = totals(model),
      .sections = {{shell_command(model.run.command), who_ran(model), std::move(facts)},
                   {"Hottest loops", values + (caveat.empty() ? "" : "; " + caveat), loops},
                   {"Dependences", "between iterations; --view dependencies has all loops",
                    brief_verdicts(
                        model,
                        std::span(loops.rows()).first(std::min(loops.size, verdicts_shown)))},
                   top_advice(model)},
      .next_purpose = has_flops ? "the roofline" : "where the time went",
      .next = {"--view", has_flops ? "roofline" : "bottom-up"}};
  if (has_accounts) {
    report.next_purpose = "why each loop takes its time";
    report.next = {"--view", "bottlenecks"};
  }
  add_regions(report, model);
  report.sections.insert(
      report.sections.begin() + 1,
      {efficiency_section(model),
       top_waits(model),
       blocked_section(model),
       {"Hottest Python lines", "with all that they call", hottest_python_lines(model)}});
  return report;
}

Report flop_count(const Model& model) {
  Report report{
      .sections = {{shell_command(model.run.command), who_ran(model), count_facts(model)}},
      .complete = model.run.complete,
      .notes = model.run.notes,
      .next_purpose = "FLOPs by function and loop",
      .next = {"--view", "bottom-up"}};
  add_regions(report, model);
  return report;
}

}  // namespace eaves::views
