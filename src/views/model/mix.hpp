// Derives the figures of an instruction mix: FLOPs by precision, width and class, the share of FMA,
// and lane use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "views/model/model.hpp"
#include "views/report.hpp"

namespace eaves::views {

struct Part {
  std::string key;   // such as "flop_dp"
  std::string name;  // such as "DP"
  std::int64_t flop = 0;
};

struct MixFigures {
  std::int64_t flop = 0;
  // Each of these lists every value, in the same order for any mix, and adds up to `flop`.
  std::vector<Part> by_precision;
  std::vector<Part> by_width;
  std::vector<Part> by_class;

  std::int64_t fma_flop = 0;
  std::int64_t vector_flop = 0;
  std::int64_t integer_operations = 0;
  std::int64_t quad_operations = 0;
  std::int64_t masked_lanes = 0;
  std::int64_t active_lanes = 0;
};

MixFigures figures_of(const Mixes& mixes, isa::FlopRule rule);

// A function, a loop or one of their contexts, with its instruction mixes.
struct RowMixes {
  CodeId code;
  ContextId context;  // none for the sum over all contexts
  TimedCost self;
  TimedCost total;
  Mixes self_mixes;
  Mixes total_mixes;

  // A function without FLOPs of its own is judged by those of its callees.
  [[nodiscard]] bool by_total() const { return self.flop == 0; }
  [[nodiscard]] const TimedCost& judged() const { return by_total() ? total : self; }
  [[nodiscard]] MixFigures judged_figures(const Model& model) const {
    return figures_of(by_total() ? total_mixes : self_mixes, model.flop_rule);
  }
};
// Fills in the mixes of the rows, in one pass over the tree.
std::vector<RowMixes> with_mixes(const Model& model, std::vector<RowMixes> rows);

// Precision, width, class, quad operations and lane use, as far as there are any.
Facts mix_facts(const MixFigures& figures);

// One row for each class in `total`, and one for the instructions that no class accounts for.
Table mix_table(const RowMixes& subject);

}  // namespace eaves::views
