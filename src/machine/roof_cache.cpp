#include "machine/roof_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <ctime>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "machine/cache_folder.hpp"

namespace eaves::machine {
namespace {

using nlohmann::json;

// Raise this when the kernels or the file change, so that old roofs are measured again.
constexpr int version = 2;

std::string file_prefix(std::string_view kind) { return fmt::format("roofs-{}.", kind); }

std::string file_name(const Machine& machine) {
  return fmt::format("{}{}-cores.json", file_prefix(machine.kind), machine.cores);
}

json to_row(const Roof& roof) {
  return {{"name", roof.limit.name()},
          {"precision", isa::name_of(roof.precision)},
          {"threads", roof.threads},
          {"value", roof.value},
          {"spread", roof.spread}};
}

Roof from_row(const json& row) {
  Roof roof{.kind = Roof::Kind::memory,
            // An unknown name comes out as another one, which the checksum detects.
            .limit = limit_named(row.at("name").get<std::string>()).value_or(Limit{}),
            .threads = row.at("threads"),
            .value = row.at("value"),
            .spread = row.at("spread")};
  for (const auto precision : {isa::Precision::single, isa::Precision::dual}) {
    if (row.at("precision").get<std::string>() == isa::name_of(precision)) {
      roof.kind = Roof::Kind::compute;
      roof.precision = precision;
    }
  }
  return roof;
}

// Damage that leaves valid JSON, such as a changed digit, shows in this.
std::size_t checksum(const json& rows) { return std::hash<std::string>{}(rows.dump()); }

// Which of one thread, all cores and `wanted` have no roofs.
std::vector<std::uint32_t> missing_counts(const std::vector<Roof>& roofs, const Machine& machine,
                                          std::uint32_t wanted) {
  std::set counts{1U, machine.cores, std::max(wanted, 1U)};
  for (const Roof& roof : roofs) counts.erase(roof.threads);
  return {counts.begin(), counts.end()};
}

struct Cached {
  std::vector<Roof> roofs;
  int attempts = 0;           // as for cache_roofs()
  std::int64_t measured = 0;  // seconds since 1970
};

Cached read_cache(const Machine& machine) {
  try {
    const json file = json::parse(read_cache_file(file_name(machine)));
    Cached cached{.attempts = file.at("attempts"), .measured = file.at("measured")};
    json rows = json::array();
    for (const json& row : file.at("roofs"))
      rows.push_back(to_row(cached.roofs.emplace_back(from_row(row))));
    if (file.at("version") == version && file.at("checksum") == checksum(rows)) return cached;
    return {};
  } catch (const json::exception&) {
    return {};
  }
}

// The second attempt may follow at once. Later ones wait twice as long each time, because some
// machines look quiet and are not, such as virtual ones with busy neighbours.
bool is_retry_due(const Cached& cached) {
  constexpr std::int64_t first_pause_seconds = 600;
  constexpr int most_doublings = 10;  // which make a week
  if (!are_provisional(cached.roofs) || std::getenv("EAVES_KEEP_ROOFS") != nullptr) return false;
  if (cached.attempts <= 1) return true;
  const std::int64_t pause = first_pause_seconds << std::min(cached.attempts - 2, most_doublings);
  return cached.measured <= std::time(nullptr) - pause;
}

}  // namespace

std::vector<Roof> cached_roofs(const Machine& machine) { return read_cache(machine).roofs; }

std::vector<Roof> cached_roofs_of_kind(std::string_view kind) {
  const std::string prefix = file_prefix(kind);
  std::set<std::uint32_t, std::greater<>> core_counts;
  for (const std::string& name : cache_file_names()) {
    if (!name.starts_with(prefix)) continue;
    std::uint32_t cores = 0;
    std::from_chars(name.data() + prefix.size(), name.data() + name.size(), cores);
    core_counts.insert(cores);
  }
  for (const std::uint32_t cores : core_counts) {
    std::vector<Roof> roofs = cached_roofs({.kind = std::string(kind), .cores = cores});
    if (!roofs.empty()) return roofs;
  }
  return {};
}

void cache_roofs(const Machine& machine, const std::vector<Roof>& roofs, int attempts) {
  json rows = json::array();
  for (const Roof& roof : roofs) rows.push_back(to_row(roof));
  const json file{{"version", version},
                  {"checksum", checksum(rows)},
                  {"attempts", attempts},
                  {"measured", std::time(nullptr)},
                  {"roofs", rows}};
  write_cache_file(file_name(machine), file.dump(1) + '\n');
}

std::vector<Roof> obtain_roofs(const Machine& machine, const RoofRequest& request) {
  if (request.threads > machine.cores) {
    fail("cannot measure roofs for {} threads: the number of usable cores is {}", request.threads,
         machine.cores);
  }
  Cached before = read_cache(machine);
  const bool retries = is_retry_due(before) && request.is_quiet();
  if (!request.refresh && !retries &&
      missing_counts(before.roofs, machine, request.threads).empty())
    return std::move(before.roofs);

  const Descriptor lock = lock_cache(std::chrono::seconds(15));
  // Another process may have measured while this one waited for the lock.
  Cached latest = read_cache(machine);
  const bool was_provisional = are_provisional(latest.roofs);
  const int attempts = was_provisional ? latest.attempts + 1 : 1;
  std::vector<Roof> roofs = std::move(latest.roofs);
  if (request.refresh || (retries && latest.attempts == before.attempts && was_provisional))
    roofs.clear();
  const std::vector<std::uint32_t> missing = missing_counts(roofs, machine, request.threads);
  if (missing.empty()) return roofs;

  const std::vector<Roof> measured = measure_roofs(missing, request.progress, request.time);
  roofs.insert(roofs.end(), measured.begin(), measured.end());
  std::ranges::stable_sort(roofs, {}, &Roof::threads);
  cache_roofs(machine, roofs, attempts);
  return roofs;
}

}  // namespace eaves::machine
