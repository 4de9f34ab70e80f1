// How a program is handed to the engine, by `eaves` at the start and by the engine at each exec.
//
// The engine is executed with the program's own arguments. Its environment holds the settings, then
// the program's variables behind a prefix, so that LD_PRELOAD and the like reach the program alone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "capture/file_request.hpp"
#include "capture/zone.hpp"

namespace eaves::capture {

// When the kernel gives a program transparent huge pages.
enum class HugePages : std::uint8_t { never, on_request, always };

// How memory accesses are traced.
struct Tracing {
  std::string caches;        // as in memory/geometry.hpp; empty if addresses are not to be traced
  std::string cache_of_cpu;  // such as "0,0,1,1,": which last-level cache each CPU has, if known
  bool exact = false;        // every access, not bursts of them
  bool is_light = false;     // within the small budgets of a plain run, not those of --access
  bool finds_dependences = true;
  bool stack_variables = false;
  bool heap_variables = false;
  // If there are any, exact tracing covers only these symbols, one a line, and what they call.
  std::string symbols;
  HugePages huge_pages = HugePages::never;
};

struct Settings {
  std::string engine;  // absolute path of eaves-engine
  std::string folder;  // absolute path of an existing, private folder for the captures
  ServerKey server;    // of the `eaves` that makes the files in there
  Zone zone;           // that the program starts in
  std::uint32_t max_contexts = 2'000'000;  // per process image
  // How many contexts without FLOPs a process image keeps before further calls are cold
  // (engine/tree/cold.hpp), or 0 for all of them.
  std::uint32_t context_budget = 50'000;
  std::uint32_t kept_depth = 6;  // paths of so few calls are kept whatever the budget
  // How often code runs in one context before it is optimised: a power of two, or 0 for never.
  std::uint32_t hot_threshold = 8192;
  std::uint32_t cache_kib = 256 * 1024;  // for translated code, which is made anew when it is full
  bool force_far = false;         // treat all data as out of the code cache's reach; for tests
  bool as_oldest_kernel = false;  // use none of engine/core/kernel_features.hpp; for tests
  // Whether calls that a result could not tell apart may share a context (engine/tree/sharing.hpp).
  bool shares_contexts = false;
  bool python_frames = true;  // whether CPython is shown as Python functions
  Tracing tracing;
  std::uint64_t event_bytes = 0;  // the room for the events of a process; 0 to log none
  // What the program has imposed on itself before an exec, packed by engine/system.
  std::string limits;
  std::string seccomp_filters;
};

// What the kernel would make of a request to execute a file.
struct Executable {
  enum class Verdict : std::uint8_t {
    runnable,     // by the engine
    refused,      // execve would fail with `error`
    native_only,  // the kernel may run it, we cannot: 32-bit, foreign, setuid or unreadable
  };

  Verdict verdict = Verdict::refused;
  int error = 0;
  std::string reason;  // unless runnable: a clause such as "it is a 32-bit program"

  std::string name;                    // as given to execve
  std::string elf;                     // what is loaded: that file, or a script's interpreter
  std::vector<std::string> arguments;  // with interpreters put in front, as the kernel does
};

// `path` is used as it is, without a search of PATH.
Executable examine(const std::string& path, std::vector<std::string> arguments);

// The environment with which to execute `settings.engine`; its arguments are `program.arguments`.
std::vector<std::string> engine_environment(const Settings& settings, const Executable& program,
                                            const std::vector<std::string>& environment);

// What engine_environment() packed, as the engine finds it.
struct Launch {
  Settings settings;
  std::string name;
  std::string elf;
  std::vector<std::string> environment;
};
Launch unpack_launch(char** engine_environment);

}  // namespace eaves::capture
