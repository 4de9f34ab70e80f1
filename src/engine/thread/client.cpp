#include "engine/thread/client.hpp"

namespace eaves::engine {

std::size_t new_state_slot() {
  static std::size_t slots = 0;
  if (slots == Thread::client_slots) give_up("Thread::client_slots is too small");
  return slots++;
}

}  // namespace eaves::engine
