// Writes and reads one Profile as one SQLite file. A file under its final name is always complete.
#pragma once

#include <cstdint>
#include <filesystem>

#include "profile/profile.hpp"

namespace eaves::store {

inline constexpr std::int64_t format_version = 2;

// A file has this suffix until it is complete.
inline constexpr std::string_view unfinished_suffix = ".part";

// How much of a file to read. Each level includes those before it.
enum class Detail : std::uint8_t { run, tree, source };

void write_profile(const profile::Profile& profile, const std::filesystem::path& path);

// Fails if the file is damaged or newer than this program. Every id in the result is in range.
profile::Profile read_profile(const std::filesystem::path& path, Detail detail = Detail::source);

}  // namespace eaves::store
