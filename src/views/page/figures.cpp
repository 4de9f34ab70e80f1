#include "views/page/figures.hpp"

#include "views/page/page_tables.hpp"
#include "views/page/table_tools.hpp"
#include "views/reports/columns.hpp"

namespace eaves::views {

Table page_figures(bool has_mpi) {
  struct Figure {
    std::string self;
    std::string total;
    std::string title;
  };
  std::vector<Figure> figures;
  const auto add = [&](auto is_wanted) {
    for (const Metric& metric : metrics) {
      if (!is_wanted(metric)) continue;
      const std::string total = key_of(metric, Covers::total);
      if (metric.has(Metric::total_only)) figures.push_back({.total = total});
      if (metric.has(Metric::self_and_total))
        figures.push_back({key_of(metric, Covers::self), total, std::string(metric.title)});
    }
  };
  add([](const Metric& metric) { return metric.has(Metric::needs_times); });
  figures.insert(figures.begin() + 1, {"self_time_percent", "total_time_percent", "Share of time"});
  figures.insert(figures.end(), {{.total = "calls"},
                                 {.self = std::string(time_per_call.key)},
                                 {.total = "iterations"},
                                 {.total = std::string(mean_trip_count.key)}});
  add([](const Metric& metric) { return !metric.has(Metric::needs_times | Metric::needs_mpi); });
  figures.insert(figures.end(), {{.self = "intensity"}, {.self = "gflops"}});
  add([&](const Metric& metric) { return has_mpi && metric.has(Metric::needs_mpi); });

  TableOf<Figure> all(std::move(figures));
  all.add("self", Unit::none, &Figure::self);
  all.add("total", Unit::none, &Figure::total);
  all.add("title", Unit::none, &Figure::title);
  using Keys = std::vector<std::string>;
  return record(
      {{"all", nested(all)},
       {"surveyColumns", Keys{"self_time", "total_time", "self_flop", "total_flop", "gflops",
                              "calls", "intensity", "self_bytes", "total_bytes"}},
       {"profileColumns", Keys{"self_time", "self_time_percent", "total_time", "total_time_percent",
                               "calls", "self_time_per_call", "self_flop", "total_flop",
                               "self_bytes", "wait_time", "mpi_bytes", "total_bytes"}}});
}

}  // namespace eaves::views
