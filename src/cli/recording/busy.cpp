#include "cli/recording/busy.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "base/meanwhile.hpp"
#include "render/terminal.hpp"
#include "render/utf8.hpp"

namespace eaves::cli {
namespace {

bool owns_terminal() { return tcgetpgrp(STDERR_FILENO) == getpgrp(); }

void draw_until(const std::future<void>& ended, const std::string& activity) {
  std::string line;
  for (int seconds = 1; ended.wait_for(std::chrono::seconds(1)) != std::future_status::ready;
       ++seconds) {
    if (!owns_terminal()) continue;
    // What the program left on an unfinished line is not ours to write over.
    if (line.empty()) std::fputc('\n', stderr);
    line = render::cut_end(fmt::format("eaves: {}, {} s", activity, seconds),
                           render::Terminal::of(STDERR_FILENO).width - 1);
    std::fprintf(stderr, "\r%s", line.c_str());
  }
  if (line.empty() || !owns_terminal()) return;
  std::fprintf(stderr, "\r%s\r", std::string(render::width_of(line), ' ').c_str());
}

}  // namespace

// If no thread can be created, the drawing is deferred until the end, and so draws nothing.
Busy::Busy(std::string_view activity) {
  if (!isatty(STDERR_FILENO)) return;
  drawing_ = meanwhile([ended = ended_.get_future(), text = render::printable(activity)] {
    draw_until(ended, text);
  });
}

void Busy::end() {
  if (!drawing_.valid()) return;
  ended_.set_value();
  drawing_.get();
}

}  // namespace eaves::cli
