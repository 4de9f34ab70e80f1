#include "engine/cache/unit.hpp"

namespace eaves::engine {

// Where there is no optimised code, the next thread to take the link looks up the baseline code.
void aim(Link& link) {
  if (link.redirects()) return;
  const std::uint8_t* code =
      link.is_replaced ? nullptr : optimised_code(*link.context, link.target);
  link.code = code;
  for (const Link::Shortcut& shortcut : link.shortcuts)
    shortcut.jump.aim(code != nullptr ? word(code) : shortcut.stub);
}

void set_optimised(Context& context, bool is_optimised) {
  context.optimised = is_optimised;
  for (Link* link = context.incoming; link != nullptr; link = link->next_incoming) aim(*link);
}

}  // namespace eaves::engine
