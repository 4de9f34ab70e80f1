// Finds the module that names a routine of generated code: an ELF file that came through GDB's JIT
// interface, or else the process's jitdump or perf map.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "capture/capture.hpp"
#include "collect/catalog.hpp"

namespace eaves::collect {

class GeneratedModules {
 public:
  GeneratedModules(const capture::Capture& capture, Catalog& catalog)
      : capture_(capture), catalog_(catalog) {}

  // Routines must come in the order of their ids, since code may be replaced by other code.
  profile::ModuleId of(capture::RoutineId routine);

 private:
  struct Object {
    binary::ElfFile file;
    profile::ModuleId module;  // once its code has run, and then `file` is spent
  };
  struct Code {
    Address end;
    std::shared_ptr<Object> object;
  };

  void add_object(const capture::JitObject& described);
  profile::ModuleId listed_module();
  void note_switch();

  const capture::Capture& capture_;
  Catalog& catalog_;
  std::size_t objects_read_ = 0;
  std::map<Address, Code> code_;  // by start
  profile::ModuleId listed_;
};

}  // namespace eaves::collect
