#include "views/dependences/verdict_columns.hpp"

#include "views/dependences/wording.hpp"
#include "views/reports/columns.hpp"

namespace eaves::views {

void add_verdict_columns(Table& table, const Model& model,
                         const std::shared_ptr<const Verdicts>& verdicts,
                         const PerRow<CodeId>& code) {
  const auto add = [&](const char* key, Unit unit, auto get) -> Column& {
    return column_adder(table, code)(key, unit, [verdicts, get](CodeId id) {
      const LoopVerdict* verdict = verdicts->of(id);
      return verdict != nullptr ? Cell(get(*verdict)) : Cell();
    });
  };
  add("verdict", Unit::none, [](const LoopVerdict& verdict) {
    return std::string(independence_names[static_cast<std::size_t>(verdict.independence)]);
  }).shows_change = true;
  add("safe_lanes", Unit::none, [](const LoopVerdict& verdict) {
    return verdict.safe_lanes ? Cell(*verdict.safe_lanes) : Cell();
  });
  add("threads_safe", Unit::none, [](const LoopVerdict& verdict) {
    return verdict.safe_lanes ? Cell(verdict.is_parallel()) : Cell();
  });
  add("vector_efficiency", Unit::percent, [&model](const LoopVerdict& verdict) {
    return number_cell(vector_efficiency_of(model, verdict));
  }).more_is_better = true;
  add("obstacle", Unit::none, [](const LoopVerdict& verdict) {
    return text_cell(std::string(obstacle_names[static_cast<std::size_t>(verdict.obstacle)]));
  });
}

}  // namespace eaves::views
