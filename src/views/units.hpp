// Figures as people read them. Three digits are kept, and nothing but zero ever prints as zero.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace eaves::views {

enum class Unit : std::uint8_t {
  none,  // text, or a number that names something, such as a line
  count,
  bytes,
  seconds,
  number,  // a rate or a mean; the column's title has the unit
  percent,
  ratio,
};

// Such as "12,345", "3.35 G", "1.20 GB", "4.00 ms", "0.0833", "0.02%" or "1.25x".
std::string format(double value, Unit unit);

std::string bytes_text(std::int64_t bytes);
std::string time_text(std::int64_t ns);

// Every digit, in groups of three.
std::string exact(std::int64_t count);

// "1 thread", "2 threads".
std::string counted(std::int64_t count, std::string_view one, std::string_view many = {});

// `part` as a percentage of `whole`, which is not zero.
std::string percent_of(std::int64_t part, std::int64_t whole);

// "rank 3", "ranks 0-2, 7". `ranks` is in order.
std::string rank_list(std::span<const std::uint32_t> ranks);

std::string join(std::span<const std::string> parts, std::string_view separator);

// As a word of a shell command.
std::string shell_quoted(std::string_view word);
std::string shell_command(std::span<const std::string> words);

constexpr double seconds(std::int64_t ns) { return static_cast<double>(ns) / 1e9; }

}  // namespace eaves::views
