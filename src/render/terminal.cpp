#include "render/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

namespace eaves::render {
namespace {

constexpr std::size_t narrowest = 40;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace

Terminal Terminal::of(int fd) {
  Terminal terminal;
  winsize size{};
  const bool is_terminal = ioctl(fd, TIOCGWINSZ, &size) == 0;
  std::uint16_t columns = 0;
  const std::string_view wanted = variable("COLUMNS");
  std::from_chars(wanted.begin(), wanted.end(), columns);
  if (columns == 0) columns = size.ws_col;
  if (columns != 0) terminal.width = std::max<std::size_t>(columns, narrowest);
  terminal.colour = is_terminal && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  return terminal;
}

std::string Terminal::paint(Style style, std::string_view text) const {
  // Only the basic colours, which every theme keeps readable. In the order of Style.
  static constexpr std::array codes{"", "1", "2", "1;36", "33", "32", "31", "34", "35"};
  if (!colour || style == Style::plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<std::size_t>(style)], text);
}

}  // namespace eaves::render
