#include "engine/cache/unit.hpp"

namespace eaves::engine {

void Unit::close_continuations() {
  constexpr std::uint16_t to_jump_before = 0xf9eb;  // jmp $-5
  for (const Address start : std::exchange(continuations, {}))
    std::atomic_ref(*pointer_to<std::uint16_t>(start)).store(to_jump_before);
}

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
  if (!is_optimised && context.unit != nullptr) context.unit->close_continuations();
  for (Link* link = context.incoming; link != nullptr; link = link->next_incoming) aim(*link);
}

}  // namespace eaves::engine
