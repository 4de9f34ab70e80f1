// Records what JIT compilers tell debuggers and profilers about their code, so that `collect` can
// name it (collect/generated_modules.hpp).
//
// By GDB's interface, a compiler puts an ELF file in memory, points a descriptor at it, and calls
// an empty function, which is hooked here. A compiler announces a jitdump by mapping it as code.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "engine/thread/client.hpp"

namespace eaves::engine {

class JitNames : public Client {
 public:
  explicit JitNames(Engine& engine) : engine_(engine) {}

  const Hook* find_hook(std::string_view symbol) override;
  void module_loaded(const Module& module, const ElfImage& image,
                     const capture::Module& file) override;
  void other_file_mapped(const std::string& path) override;
  void program_loading(const ElfImage& program, std::vector<std::string>& environment) override;

 private:
  void read_descriptors();

  Engine& engine_;
  bool has_interface_ = false;  // the module that is being loaded
  // Each descriptor's address, and the entry that it named when it was last read. The function of
  // one module may be bound to the descriptor of another, so all of them are read.
  std::map<Address, std::array<Address, 4>> descriptors_;
};

}  // namespace eaves::engine
