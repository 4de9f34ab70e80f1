// How the engine asks the `eaves` that launched it for a file (launch/file_server.hpp). A request
// is one datagram to an abstract Unix socket, and the answer carries a descriptor. This works
// whatever the program has done to its user, its root or its limit on file size.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <climits>
#include <cstdint>
#include <string_view>

#include "base/file.hpp"

namespace eaves::capture {

// Any user can see the name of an abstract socket and send to it, and can take that name once it is
// free. So each side proves itself with a random number that only the two of them know.
struct ServerKey {
  std::uint64_t name = 0;
  std::uint64_t request_secret = 0;
  std::uint64_t answer_secret = 0;

  [[nodiscard]] sockaddr_un address() const;
};

struct FileRequest {
  enum class Kind : std::uint8_t { new_capture, engine, keep_module };

  std::uint64_t secret = 0;
  std::uint64_t length = 0;
  std::array<char, PATH_MAX - 1> name{};  // of a capture, or the path of a module
  Kind kind = Kind::new_capture;
};

// The server's answer, as sendmsg(2) and recvmsg(2) take it.
struct FileAnswer {
  FileAnswer();
  FileAnswer(const FileAnswer&) = delete;
  FileAnswer& operator=(const FileAnswer&) = delete;

  std::uint64_t secret = 0;
  iovec body{&secret, sizeof secret};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{};
};

// These need two free descriptors. They return none on failure, with errno set.
// A new, sparse capture file of that name and length, open for reading and writing.
Descriptor request_capture(const ServerKey& key, std::string_view name, std::uint64_t length);
// The engine's executable, for execveat(2).
Descriptor request_engine(const ServerKey& key);

// Has `eaves` open a module that the program has loaded, so that it can still read the module if a
// build replaces it. Returns once that is done.
void request_keeping(const ServerKey& key, std::string_view path);

}  // namespace eaves::capture
