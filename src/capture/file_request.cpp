#include "capture/file_request.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace eaves::capture {
namespace {

// The server answers within microseconds, unless `eaves` has been stopped.
constexpr timeval server_patience{.tv_sec = 5};

Descriptor connect_to_server(const ServerKey& key) {
  Descriptor channel(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!channel) return channel;
  // The answer will need a descriptor too, and the server makes each file only once.
  if (!Descriptor(fcntl(channel.get(), F_DUPFD_CLOEXEC, 0))) return Descriptor();
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(channel.get(), SOL_SOCKET, option, &server_patience, sizeof server_patience);
  const sockaddr any_name{.sa_family = AF_UNIX};
  const sockaddr_un server = key.address();
  const bool is_connected =
      bind(channel.get(), &any_name, sizeof any_name.sa_family) == 0 &&
      connect(channel.get(), reinterpret_cast<const sockaddr*>(&server), sizeof server) == 0;
  return is_connected ? std::move(channel) : Descriptor();
}

Descriptor ask_server(const ServerKey& key, FileRequest request) {
  const Descriptor channel = connect_to_server(key);
  request.secret = key.request_secret;
  FileAnswer answer;
  if (!channel ||
      TEMP_FAILURE_RETRY(send(channel.get(), &request, sizeof request, MSG_NOSIGNAL)) < 0 ||
      TEMP_FAILURE_RETRY(recvmsg(channel.get(), &answer.message, MSG_CMSG_CLOEXEC)) < 0)
    return Descriptor();
  int received = -1;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&answer.message))
    std::memcpy(&received, CMSG_DATA(rights), sizeof received);
  Descriptor file(received);
  errno = EIO;
  return answer.secret == key.answer_secret ? std::move(file) : Descriptor();
}

}  // namespace

sockaddr_un ServerKey::address() const {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(&address.sun_path[1], "eaves-{:016x}", name);
  return address;
}

FileAnswer::FileAnswer() {
  message.msg_iov = &body;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
}

Descriptor request_capture(const ServerKey& key, std::string_view name, std::uint64_t length) {
  FileRequest request{.length = length};
  name.copy(request.name.data(), request.name.size());
  return ask_server(key, request);
}

Descriptor request_engine(const ServerKey& key) {
  return ask_server(key, {.kind = FileRequest::Kind::engine});
}

void request_keeping(const ServerKey& key, std::string_view path) {
  // A program loads these by the hundred, and nobody rebuilds them.
  if (path.starts_with("/usr/lib") || path.starts_with("/usr/bin/") ||
      path.find("/site-packages/") != std::string_view::npos)
    return;
  FileRequest request{.kind = FileRequest::Kind::keep_module};
  path.copy(request.name.data(), request.name.size());
  ask_server(key, request);
}

}  // namespace eaves::capture
