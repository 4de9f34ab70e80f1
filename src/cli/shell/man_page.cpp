#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"
#include "cli/shell/reference.hpp"

namespace eaves::cli {
namespace {

constexpr std::string_view closing = R"(.SH EXIT STATUS
A command that runs a program ends as that program did.
.TP
.B 1
A comparison did not pass \fB\-\-fail\-above\fR.
.TP
.B 125
Eaves failed, and said why.
.TP
.B 126
The program cannot be executed.
.TP
.B 127
The program was not found.
.SH ENVIRONMENT
.TP
.B COLUMNS
The width of text, in place of the terminal's.
.TP
.B EAVES_DEBUG_PATH
More folders to search for debug files, with colons between them.
.TP
.B EAVES_MAX_CONTEXTS
How many calling contexts of a process are kept apart.
.TP
.B NO_COLOR
Unless empty, text has no colour.
.TP
.B TMPDIR
Where counts are kept during a run, if it is on a local file system.
.TP
.B XDG_CACHE_HOME
Where the roofs are cached, in place of \fI\(ti/.cache\fR.
.SH SEE ALSO
The manual is in \fIshare/doc/eaves\fR and the examples are in \fIshare/eaves\fR, under the prefix at
which Eaves is installed.
)";

// Escapes text for roff, so that it prints unchanged and a command can be pasted from the page.
std::string roff_escaped(std::string_view text) {
  std::string roff = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    roff += c == '\\'   ? "\\e"
            : c == '-'  ? "\\-"
            : c == '\'' ? "\\(aq"
            : c == '`'  ? "\\(ga"
            : c == '"'  ? "\\(dq"
            : c == '~'  ? "\\(ti"
            : c == '^'  ? "\\(ha"
                        : std::string(1, c);
  }
  return roff;
}

// Text as help prints it: prose is filled, and indented lines keep their shape.
std::string paragraphs(const std::string& text) {
  std::string roff;
  bool is_verbatim = false;
  bool starts_paragraph = true;
  for (const std::string& line : split(text, '\n')) {
    if (line.empty()) {
      starts_paragraph = true;
      continue;
    }
    if (std::exchange(starts_paragraph, false)) roff += ".PP\n";
    if (line.starts_with(' ') != is_verbatim) {
      is_verbatim = !is_verbatim;
      roff += is_verbatim ? ".nf\n" : ".fi\n";
    }
    roff += roff_escaped(line) + '\n';
  }
  return is_verbatim ? roff + ".fi\n" : roff;
}

std::string synopsis_of(const Usage& usage) {
  return fmt::format(".B eaves {}\n{}\n", usage.name, roff_escaped(usage.synopsis));
}

std::string details_of(const Usage& usage) {
  std::string roff = roff_escaped(usage.purpose) + ".\n";
  for (const Option& option : usage.options) {
    roff += fmt::format(".TP\n.B {}\n{}.\n", roff_escaped(heading_of(option)),
                        roff_escaped(description_of(option)));
  }
  return roff + paragraphs(usage.epilogue);
}

}  // namespace

// It has no date, so that a build can be reproduced.
std::string man_page(const Usage& whole, std::span<const Usage> commands,
                     std::string_view version) {
  std::string roff = fmt::format(".TH EAVES 1 \"\" \"Eaves {}\"\n.nh\n.ad l\n", version);
  roff += fmt::format(".SH NAME\neaves \\- {}\n.SH SYNOPSIS\n", roff_escaped(whole.purpose));
  for (const Usage& usage : commands) {
    roff += (&usage == &commands.front() ? "" : ".br\n") + synopsis_of(usage);
  }
  roff += ".SH DESCRIPTION\n" + details_of(whole) + ".SH COMMANDS\n";
  for (const Usage& usage : commands) {
    roff += fmt::format(".SS eaves {}\n{}", usage.name, details_of(usage));
  }
  return roff + std::string(closing);
}

}  // namespace eaves::cli
