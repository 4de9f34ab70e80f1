// Makes columns from the table of metrics, so that a metric has the same key, title and unit in
// every view, and is null wherever the result did not measure it.
#pragma once

#include <cstdint>
#include <string>

#include "views/model/model.hpp"
#include "views/table.hpp"

namespace eaves::views {

Cell metric_cell(const Model& model, const Metric& metric, std::int64_t value);

// Self and total columns have a prefix, such as "self_". All others have the metric's own key.
std::string key_of(const Metric& metric, Covers covers);

// Both return the new column, which is valid until the next one is added.
Column& add_metric(Table& table, const Model& model, CostField field, Covers covers,
                   const PerRow<Cost>& cost);
// The table must have the two columns that the quotient names.
Column& add_quotient(Table& table, const Quotient& quotient);

// Adds each metric that has the trait.
void add_metrics(Table& table, const Model& model, Metric::Trait trait, Covers covers,
                 const PerRow<Cost>& cost);

}  // namespace eaves::views
