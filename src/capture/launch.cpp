#include "capture/launch.hpp"

#include <string_view>
#include <type_traits>

#include "base/error.hpp"

namespace eaves::capture {
namespace {

constexpr std::string_view prefix = "EAVES=";

// Visits every packed value but the program's variables, in their order in the environment.
template <typename Visit>
void for_each_value(Launch& launch, Visit visit) {
  visit(launch.settings.engine);
  visit(launch.settings.folder);
  visit(launch.settings.server.name);
  visit(launch.settings.server.request_secret);
  visit(launch.settings.server.answer_secret);
  visit(launch.settings.zone.paused);
  visit(launch.settings.zone.regions);
  visit(launch.settings.max_contexts);
  visit(launch.settings.context_budget);
  visit(launch.settings.kept_depth);
  visit(launch.settings.python_frames);
  visit(launch.settings.hot_threshold);
  visit(launch.settings.cache_kib);
  visit(launch.settings.force_far);
  visit(launch.settings.as_oldest_kernel);
  visit(launch.settings.shares_contexts);
  visit(launch.settings.tracing.caches);
  visit(launch.settings.tracing.cache_of_cpu);
  visit(launch.settings.tracing.exact);
  visit(launch.settings.tracing.finds_dependences);
  visit(launch.settings.tracing.symbols);
  visit(launch.settings.tracing.is_light);
  visit(launch.settings.tracing.stack_variables);
  visit(launch.settings.tracing.heap_variables);
  visit(launch.settings.tracing.huge_pages);
  visit(launch.settings.event_bytes);
  visit(launch.settings.limits);
  visit(launch.settings.seccomp_filters);
  visit(launch.name);
  visit(launch.elf);
}

}  // namespace

std::vector<std::string> engine_environment(const Settings& settings, const Executable& program,
                                            const std::vector<std::string>& environment) {
  std::vector<std::string> packed;
  const auto pack = [&](const auto& value) {
    if constexpr (std::is_scalar_v<std::remove_cvref_t<decltype(value)>>)
      packed.push_back(std::string(prefix) + std::to_string(static_cast<std::uint64_t>(value)));
    else
      packed.push_back(std::string(prefix) + value);
  };
  Launch launch{settings, program.name, program.elf, {}};
  for_each_value(launch, pack);
  for (const std::string& variable : environment) pack(variable);
  // The engine's tables are large and read at random, so its own heap gets huge pages.
  packed.emplace_back("GLIBC_TUNABLES=glibc.malloc.hugetlb=1");
  return packed;
}

Launch unpack_launch(char** engine_environment) {
  const auto has_next = [&] {
    return *engine_environment != nullptr &&
           std::string_view(*engine_environment).starts_with(prefix);
  };
  const auto next = [&] {
    if (!has_next()) fail("this program is a part of Eaves; try 'eaves --help'");
    return std::string(*engine_environment++ + prefix.size());
  };
  Launch launch;
  for_each_value(launch, [&]<typename T>(T& value) {
    if constexpr (std::is_scalar_v<T>)
      value = static_cast<T>(std::stoull(next()));
    else
      value = next();
  });
  while (has_next()) launch.environment.push_back(next());
  return launch;
}

}  // namespace eaves::capture
