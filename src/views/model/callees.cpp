#include "views/model/callees.hpp"

namespace eaves::views {

std::map<Location, LineCallees> callees_by_line(const Model& model,
                                                const std::function<bool(const Code&)>& is_wanted) {
  std::map<Location, LineCallees> lines;
  for (const ContextId id : model.contexts.ids()) {
    const Context& context = model[id];
    if (context.call_site.line == 0 || !context.parent || !is_wanted(model[context.code])) continue;
    const TimedCost& total = model.total_of(id);
    if (total.cpu_ns == 0 && total.flop == 0) continue;
    // A call counts unless it lies beneath another from the same line, whose total holds it.
    ContextId above = context.parent;
    while (above && model[above].call_site != context.call_site) above = model[above].parent;
    if (above) continue;
    LineCallees& line = lines[context.call_site];
    line.total += total;
    if (!line.caller) line.caller = model[model[context.parent].code].function;
  }
  return lines;
}

}  // namespace eaves::views
