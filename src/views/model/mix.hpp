// Figures of an instruction mix: FLOPs by precision, width and class, FMA share and lane use.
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

// "98.0% DP, 2.0% SP".
std::string describe(const std::vector<Part>& parts);

// Precision, width, class, quad operations and lane use, as far as there are any.
Facts mix_facts(const MixFigures& figures);

// One row for each class in `total`, and one for the instructions that no class accounts for.
Table mix_table(const Code& code, const Mixes& self, const Mixes& total);

}  // namespace eaves::views
