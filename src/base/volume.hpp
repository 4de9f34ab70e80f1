// What MPI calls moved. The engine counts in this form, and it is kept up to the views.
#pragma once

#include <cstdint>

namespace eaves {

// In place of a world rank: for what is no message, or one to or from another job.
inline constexpr std::int32_t no_peer = -1;

struct Volume {
  std::int64_t messages_sent = 0;  // point to point
  std::int64_t messages_received = 0;
  std::int64_t bytes_sent = 0;
  std::int64_t bytes_received = 0;
  // Of messages, both together. Of any other call, the larger of the two.
  std::int64_t bytes = 0;

  Volume& operator+=(const Volume& other) {
    messages_sent += other.messages_sent;
    messages_received += other.messages_received;
    bytes_sent += other.bytes_sent;
    bytes_received += other.bytes_received;
    bytes += other.bytes;
    return *this;
  }
};

}  // namespace eaves
