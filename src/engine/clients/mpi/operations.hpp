// The MPI functions that move data, or bear on those that do, and what their arguments are.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace eaves::engine::mpi {

// What an argument is for, with the letter that stands for it in a signature.
enum class Role : char {
  send_buffer = 'b',
  send_count = 'n',
  send_counts = 'N',
  send_type = 't',
  send_types = 'T',
  receive_buffer = 'r',
  receive_count = 'm',
  receive_counts = 'M',
  receive_type = 'u',
  receive_types = 'U',
  partitions = 'p',
  destination = 'd',
  source = 's',
  send_tag = 'a',
  receive_tag = 'e',  // only where no status tells it
  root = 'R',
  reduction = 'o',  // only where it may be MPI_NO_OP
  communicator = 'c',
  parent = 'P',    // a communicator all of whose members make the call
  message = 'g',   // a pointer to it
  requests = 'q',  // a pointer to one, or to `request_count`
  request_count = 'k',
  statuses = 'S',
  flag = 'f',
  index = 'i',    // of the request that completed
  indices = 'I',  // of the `completed` ones
  completed = 'K',
  thread_level = 'L',
  subject = 'h',  // a pointer to the handle that is made ready or freed
};

struct Operation {
  enum class Kind : std::uint8_t {
    exchange,  // sends a message, receives one, or both
    probe,     // takes a message for a later receive
    peek,      // looks at a message, and leaves it
    start,
    complete,
    free_request,
    new_type,
    free_type,
    new_communicator,  // like its `communicator`, if it has one
    free_communicator,
    initialise,
    finalise,
    other,  // only takes time
    // The rest have no single peer.
    access,   // to a window or a file
    barrier,  // this and the rest are collective
    broadcast,
    gather,
    scatter,
    reduce,
    all_gather,
    all_to_all,
    all_reduce,
    exclusive_scan,
    reduce_scatter,
    neighbour_gather,
    neighbour_to_all,
  };
  static constexpr std::size_t most_arguments = 12;

  // There is a letter for each argument, which is its Role, or a dot if it does not matter.
  static constexpr Operation with(Kind kind, std::string_view letters) {
    Operation operation{.kind = kind};
    for (const char letter : letters) operation.places.at(letter) = ++operation.arguments;
    return operation;
  }
  bool operator==(const Operation&) const = default;

  [[nodiscard]] bool has(Role role) const { return places[static_cast<char>(role)] != 0; }
  [[nodiscard]] std::size_t index_of(Role role) const {
    return places[static_cast<char>(role)] - 1;
  }
  [[nodiscard]] bool is_collective() const { return kind >= Kind::barrier; }

  Kind kind;
  bool persistent = false;    // it moves nothing until it is started
  bool large_counts = false;  // its counts have 64 bits
  bool in_place = false;      // it receives into what it sends
  bool as_posted = false;     // no status tells what it received
  bool is_test = false;       // it returns at once, whether or not it finds anything
  bool is_partial = false;    // a collective in which a member may need only some of the others
  std::uint8_t arguments = 0;
  std::array<std::uint8_t, 128> places{};  // by Role, from 1
};

inline constexpr std::string_view send_letters = ".ntdac";
inline constexpr std::string_view receive_letters = "...s.cS";
inline constexpr std::string_view start_send_letters = ".ntdacq";
inline constexpr std::string_view start_receive_letters = "...s.cq";
inline constexpr std::string_view send_receive_letters = ".ntda...s.cS";
inline constexpr std::string_view wait_letters = "qS";
inline constexpr std::string_view wait_all_letters = "kqS";
inline constexpr std::string_view all_reduce_letters = "..nt.c";

// Removes `suffix` from the end of a string or a view, and returns whether it was there.
bool strip(auto& name, std::string_view suffix) {
  if (!name.ends_with(suffix)) return false;
  name = name.substr(0, name.size() - suffix.size());
  return true;
}

// `name` is a C name without its prefix, such as "Isend_c". A function that only tells what the
// process knows already has no operation.
std::optional<Operation> operation_named(std::string_view name);

// The arguments of a function that are callbacks of the user. Fortran has them in the same places.
struct Callbacks {
  std::size_t first = 0;
  std::size_t count = 0;
};
Callbacks callbacks_of(std::string_view name);

}  // namespace eaves::engine::mpi
