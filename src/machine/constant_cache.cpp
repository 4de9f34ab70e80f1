#include "machine/constant_cache.hpp"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "machine/cache_folder.hpp"

namespace eaves::machine {
namespace {

// Raise this when the kernels or the file change.
constexpr int constants_version = 4;

std::string constants_file_name(std::string_view kind) {
  return fmt::format("constants-{}.json", kind);
}

nlohmann::json values_of(const Constants& constants) {
  nlohmann::json values;
  for_each_constant(constants, [&](const char* key, const char*, double ns) { values[key] = ns; });
  return values;
}

std::size_t checksum_of(const Constants& constants) {
  return std::hash<std::string>{}(values_of(constants).dump());
}

struct CachedConstants {
  Constants constants;
  // For each number of usable cores, the first of the roofs that the constants were measured after.
  std::map<std::uint32_t, double> roofs;
};

CachedConstants read_constants(std::string_view kind) {
  try {
    const auto file = nlohmann::json::parse(read_cache_file(constants_file_name(kind)));
    CachedConstants cached{.roofs = file.at("roofs")};
    for_each_constant(cached.constants, [&](const char* key, const char*, double& ns) {
      ns = file.at("ns").at(key);
    });
    if (file.at("version") == constants_version &&
        file.at("checksum") == checksum_of(cached.constants))
      return cached;
    return {};
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

}  // namespace

Constants cached_constants(std::string_view kind) { return read_constants(kind).constants; }

Constants obtain_constants(const Machine& machine, const std::vector<Roof>& roofs) {
  if (roofs.empty()) return cached_constants(machine.kind);
  CachedConstants cached;
  const auto is_current = [&] {
    cached = read_constants(machine.kind);
    return cached.roofs[machine.cores] == roofs.front().value;
  };
  if (is_current()) return cached.constants;
  const Descriptor lock = lock_cache(std::chrono::seconds(15));
  if (is_current()) return cached.constants;

  Constants constants = measure_constants();
  // One usable core cannot measure this, but an earlier process with more may have.
  if (constants.line_transfer_ns == 0)
    constants.line_transfer_ns = cached.constants.line_transfer_ns;
  cached.roofs[machine.cores] = roofs.front().value;
  const nlohmann::json file{{"version", constants_version},
                            {"checksum", checksum_of(constants)},
                            {"roofs", cached.roofs},
                            {"ns", values_of(constants)}};
  write_cache_file(constants_file_name(machine.kind), file.dump(1) + '\n');
  return constants;
}

}  // namespace eaves::machine
