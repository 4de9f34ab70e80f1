#include "launch/file_server.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "binary/kept_files.hpp"
#include "capture/new_capture.hpp"

namespace eaves::launch {
namespace {

namespace fs = std::filesystem;

// Reading the captures, the modules and their debug information takes descriptors too.
constexpr rlim_t descriptors_for_reading = 512;

std::string path_through(const Descriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

void attach(capture::FileAnswer& answer, const Descriptor& file) {
  if (!file) {
    answer.message.msg_controllen = 0;
    return;
  }
  const int number = file.get();
  auto* rights = reinterpret_cast<cmsghdr*>(answer.control.data());
  rights->cmsg_len = CMSG_LEN(sizeof number);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
}

}  // namespace

capture::ServerKey FileServer::listen(fs::path captures, fs::path engine) {
  captures_ = std::move(captures);
  engine_ = std::move(engine);
  if (getrandom(&key_, sizeof key_, 0) != sizeof key_) fail_with_errno("cannot start the program");
  const sockaddr_un address = key_.address();
  socket_ = Descriptor(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    fail_with_errno("cannot start the program");
  return key_;
}

void FileServer::hold_files_in(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    if (Descriptor file = open_regular_file(entry.path()))
      held_.emplace_back(entry, std::move(file));
}

void FileServer::start() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  most_held_ = limit.rlim_max - std::min(limit.rlim_max * 3 / 4, descriptors_for_reading);
  try {
    thread_ = std::thread([this] { serve(); });
  } catch (const std::system_error&) {
    stop();  // The engine then makes its own files.
  }
}

// Later requests fail at once. Those that are queued are still answered.
void FileServer::stop() {
  if (socket_) shutdown(socket_.get(), SHUT_RD);
  if (thread_.joinable()) thread_.join();
  socket_ = Descriptor();
}

void FileServer::serve() {
  for (pollfd ready{socket_.get(), POLLIN | POLLRDHUP, 0};;) {
    capture::FileRequest request;
    sockaddr_un client{};
    socklen_t client_size = sizeof client;
    const ssize_t size = recvfrom(socket_.get(), &request, sizeof request, MSG_DONTWAIT,
                                  reinterpret_cast<sockaddr*>(&client), &client_size);
    if (size < 0 && (ready.revents & POLLRDHUP) != 0) return;
    if (size < 0) poll(&ready, 1, -1);
    if (size != sizeof request || request.secret != key_.request_secret) continue;

    const Descriptor file = open_for(request);
    capture::FileAnswer answer;
    answer.secret = key_.answer_secret;
    answer.message.msg_name = &client;
    answer.message.msg_namelen = client_size;
    attach(answer, file);
    sendmsg(socket_.get(), &answer.message, MSG_DONTWAIT | MSG_NOSIGNAL);
    spilling_.spill_some(held_);
  }
}

// The program may have less right than we do, so it never gets a capture that existed before.
Descriptor FileServer::open_for(const capture::FileRequest& request) {
  if (request.kind == capture::FileRequest::Kind::engine)
    return Descriptor(open(engine_.c_str(), O_PATH | O_CLOEXEC));
  const std::string name(request.name.data(), strnlen(request.name.data(), request.name.size()));
  if (request.kind == capture::FileRequest::Kind::keep_module) {
    binary::keep_file(name);
    return Descriptor();
  }
  if (name.find('/') != std::string::npos) return Descriptor();
  const fs::path path = captures_ / name;
  Descriptor file = capture::create_capture(path, request.length);
  const bool is_folder_gone = !file && errno == ENOENT;
  if (is_folder_gone) file = capture::create_unnamed_capture(request.length);
  if (file && !hold(path, file) && is_folder_gone) return Descriptor();
  return file;
}

// The file is opened anew, because a duplicate would share the lock that shows the engine alive.
bool FileServer::hold(const fs::path& path, const Descriptor& file) {
  Descriptor own = held_.size() < most_held_ ? open_regular_file(path_through(file)) : Descriptor();
  if (!own) return holds_all_ = false;
  held_.emplace_back(path, std::move(own));
  return true;
}

bool FileServer::has_removed_files() const {
  return std::ranges::any_of(
      held_, [](const auto& held) { return access(held.first.c_str(), F_OK) != 0; });
}

void FileServer::link_files(const fs::path& from, const fs::path& to) const {
  for (const auto& [path, file] : held_) {
    const fs::path link = to / path.lexically_relative(from);
    fs::create_directory(link.parent_path());
    std::error_code same_name_twice;
    fs::create_symlink(path_through(file), link, same_name_twice);
  }
}

}  // namespace eaves::launch
