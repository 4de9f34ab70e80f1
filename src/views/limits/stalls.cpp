// The demands that follow from tracing.
#include <fmt/core.h>

#include "views/limits/accounts.hpp"
#include "views/model/access_model.hpp"
#include "views/reports/dots.hpp"

namespace eaves::views {

void add_stall_demands(const Model& model, CodeId id, Demands& demands) {
  const TimedCost& dot = dot_of(model[id]);
  const std::optional<Ceiling> bound = bound_of(model, id);
  const std::optional<double> gflops = gflops_of(model, dot);
  if (!bound || !gflops || bound->kind != machine::Roof::Kind::memory) return;
  const machine::Resource level = machine::limit_named(bound->name)->resource;
  if (level == machine::Resource::l1) return;
  const double share = *gflops / bound->gflops;
  demands[Limit::bandwidth] = {share * static_cast<double>(dot.cpu_ns),
                               fmt::format("Its modelled traffic is {} of the {} roof.",
                                           format(100 * share, Unit::percent), bound->name),
                               level};
}

}  // namespace eaves::views
