// The messages and bytes that MPI calls moved. The engine, the store and the views all use this
// struct.
#pragma once

#include <cstdint>

namespace eaves {

// The peer of a call that is not point-to-point, or of a message to or from another job.
inline constexpr std::int32_t no_peer = -1;

struct Volume {
  std::int64_t messages_sent = 0;  // point to point
  std::int64_t messages_received = 0;
  std::int64_t bytes_sent = 0;
  std::int64_t bytes_received = 0;
  // Sent plus received for point-to-point calls, and the larger of the two for any other call.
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
