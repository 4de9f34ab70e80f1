#include "collect/generated_modules.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "base/file.hpp"
#include "binary/generated/jit_object.hpp"

namespace eaves::collect {
namespace {

struct JitRuntime {
  std::string_view file;  // the start of its module's name
  std::string_view advice;
};

constexpr auto jit_runtimes = std::to_array<JitRuntime>({
    {"libjvm.so", "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"},
    {"node", "run node with --perf-prof"},
    {"libnode.so", "run node with --perf-prof"},
    {"libjulia-codegen", "set ENABLE_GDBLISTENER=1"},
});

// An earlier process with the same id may have left such a file, and anybody can write in /tmp.
bool is_written_by(const Descriptor& file, const capture::Capture& capture) {
  using namespace std::chrono;
  const auto age = steady_clock::now().time_since_epoch() - nanoseconds(capture.start_ns);
  const nanoseconds started = system_clock::now().time_since_epoch() - age;
  constexpr auto clock_tick = milliseconds(20);  // a file's time is that coarse
  struct stat status {};
  return fstat(file.get(), &status) == 0 && (status.st_uid == geteuid() || geteuid() == 0) &&
         nanoseconds(modified_ns(status)) >= started - clock_tick;
}

}  // namespace

profile::ModuleId GeneratedModules::of(capture::RoutineId routine) {
  const auto& objects = capture_.jit_objects;
  while (objects_read_ < objects.size() && objects[objects_read_].routines_before <= routine.index)
    add_object(objects[objects_read_++]);

  const Address entry = capture_.routines[routine].entry;
  const auto after = code_.upper_bound(entry);
  if (after == code_.begin() || std::prev(after)->second.end <= entry) return listed_module();
  Object& object = *std::prev(after)->second.object;
  if (!object.module)
    object.module =
        catalog_.generated_module(std::make_unique<binary::Binary>(std::move(object.file)));
  return object.module;
}

void GeneratedModules::add_object(const capture::JitObject& described) {
  std::optional<binary::ElfFile> file = binary::open_jit_object(described.bytes);
  if (!file) return;
  const auto object = std::make_shared<Object>(Object{std::move(*file)});
  for (const binary::Section& section : object->file.sections()) {
    const Address start = section.header.sh_addr;
    const Address end = start + section.header.sh_size;
    if (!section.is_code() || end <= start) continue;
    code_.erase(code_.lower_bound(start), code_.lower_bound(end));
    code_.emplace(start, Code{end, object});
  }
}

profile::ModuleId GeneratedModules::listed_module() {
  if (listed_) return listed_;
  binary::CodeList list;
  for (const std::string& path : capture_.jitdumps)
    if (const Descriptor file = open_regular_file(path))
      list.add_jitdump(MappedFile(file.get()).bytes());
  const Descriptor map = open_regular_file(fmt::format("/tmp/perf-{}.map", capture_.pid));
  if (list.is_empty() && map && is_written_by(map, capture_)) {
    const MappedFile text(map.get());
    list.add_perf_map({reinterpret_cast<const char*>(text.bytes().data()), text.bytes().size()});
  }
  if (!list.is_empty())
    return listed_ = catalog_.generated_module(std::make_unique<binary::Binary>(std::move(list)));
  if (capture_.jit_objects.empty()) note_switch();
  return listed_ = catalog_.generated_module();
}

void GeneratedModules::note_switch() {
  for (const capture::Module& module : capture_.modules) {
    const std::string file = module.path.substr(module.path.rfind('/') + 1);
    for (const JitRuntime& runtime : jit_runtimes)
      if (file.starts_with(runtime.file))
        catalog_.note(fmt::format("To name the functions in [generated], {}.", runtime.advice));
  }
}

}  // namespace eaves::collect
