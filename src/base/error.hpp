// The one exception type. It is caught at the boundary and printed as a single line, so its message
// says what happened and, where there is something to do, what to do.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace eaves {

// Exit statuses for Eaves' own failures, as env(1) uses them.
enum class Status { failed = 125, cannot_execute = 126, not_found = 127 };

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, Status status = Status::failed)
      : std::runtime_error(message), status_(status) {}

  [[nodiscard]] Status status() const { return status_; }

 private:
  Status status_;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

// Fails with "`what`: " and the text for errno.
[[noreturn]] void fail_with_errno(std::string_view what);

}  // namespace eaves
