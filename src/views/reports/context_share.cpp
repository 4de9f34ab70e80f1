#include "views/reports/context_share.hpp"

#include <fmt/core.h>

#include "views/units.hpp"

namespace eaves::views {

std::string describe_share(const Model& model, ContextId id) {
  const Cost part = model.total_of(id);
  const Code& code = model[model[id].code];
  if (code.contexts.size() < 2) return "";

  std::string text = fmt::format("1 of {} contexts", exact(std::ssize(code.contexts)));
  const auto with = [&](std::int64_t Cost::*measure, std::string_view name) {
    return fmt::format("{}, {} of its {}", text, percent_of(part.*measure, code.total.*measure),
                       name);
  };
  if (code.total.flop != 0) return with(&Cost::flop, "FLOPs");
  if (code.total.instructions != 0) return with(&Cost::instructions, "instructions");
  if (code.total.cpu_ns != 0) return with(&Cost::cpu_ns, "time");
  return text;
}

}  // namespace eaves::views
