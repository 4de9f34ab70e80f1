#include "views/reports/metric_columns.hpp"

namespace eaves::views {
namespace {

// What the names of a self or a total column start with.
struct Prefix {
  std::string key;
  std::string title;
};

Prefix prefix_of(const Metric& metric, Covers covers) {
  if (covers == Covers::self && metric.has(Metric::self_and_total | Metric::also_self))
    return {"self_", "Self "};
  if (covers == Covers::total && metric.has(Metric::self_and_total)) return {"total_", "Total "};
  return {};
}

// Waiting is judged against all the time that the threads had, since a program may hardly wait.
double whole_of(const Model& model, const Metric& metric) {
  const Cost& all = model.total;
  const std::int64_t whole = all.*metric.field + (metric.field == &Cost::wait_ns ? all.cpu_ns : 0);
  return metric.unit == Unit::seconds ? seconds(whole) : static_cast<double>(whole);
}

}  // namespace

Cell metric_cell(const Model& model, const Metric& metric, std::int64_t value) {
  if (!model.has_measured(metric)) return {};
  return metric.unit == Unit::seconds ? Cell(seconds(value)) : Cell(value);
}

std::string key_of(const Metric& metric, Covers covers) {
  return prefix_of(metric, covers).key.append(metric.key);
}

Column& add_metric(Table& table, const Model& model, CostField field, Covers covers,
                   const PerRow<Cost>& cost) {
  const Metric& metric = metric_of(field);
  std::string title = prefix_of(metric, covers).title;
  title += title.empty() ? metric.title : metric.short_title;
  const auto cell = [&model, &metric, cost](std::size_t row) {
    return metric_cell(model, metric, cost(row).*metric.field);
  };
  Column& column = table.columns.emplace_back(Column{.key = key_of(metric, covers),
                                                     .cell = cell,
                                                     .unit = metric.unit,
                                                     .title = std::move(title),
                                                     .covers = covers,
                                                     .whole = whole_of(model, metric),
                                                     .adds_up = true,
                                                     .has_bar = metric.has(Metric::headline)});
  if (metric.has(Metric::sampled))
    column.samples = [cost](std::size_t row) { return cost(row).samples; };
  return column;
}

Column& add_quotient(Table& table, const Quotient& quotient) {
  const Column dividend = *table.find(quotient.dividend);
  const auto cell = [above = dividend.cell,
                     below = table.find(quotient.divisor)->cell](std::size_t row) {
    const double divisor = number_in(below(row)).value_or(0);
    const std::optional<double> value = divisor == 0 ? std::nullopt : number_in(above(row));
    return value ? Cell(*value / divisor) : Cell();
  };
  return table.columns.emplace_back(Column{.key = std::string(quotient.key),
                                           .cell = cell,
                                           .unit = quotient.unit,
                                           .title = std::string(quotient.title),
                                           .samples = dividend.samples,
                                           .covers = dividend.covers,
                                           .quotient = &quotient});
}

void add_metrics(Table& table, const Model& model, Metric::Trait trait, Covers covers,
                 const PerRow<Cost>& cost) {
  for (const Metric& metric : metrics) {
    if (metric.has(trait)) add_metric(table, model, metric.field, covers, cost);
  }
}

}  // namespace eaves::views
