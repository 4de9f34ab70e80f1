// Keeps open each module that the program's processes load (binary/kept_files.hpp). The engine
// writes the paths into a FIFO among the captures, and a thread of ours reads them.
#pragma once

#include <filesystem>
#include <thread>

#include "base/file.hpp"

namespace eaves::collect {

class ModuleKeeper {
 public:
  // Makes the FIFO, and keeps `program` at once.
  ModuleKeeper(const std::filesystem::path& captures, const std::filesystem::path& program);
  ModuleKeeper(const ModuleKeeper&) = delete;
  ModuleKeeper& operator=(const ModuleKeeper&) = delete;
  ~ModuleKeeper();

  // Starts the thread.
  void begin();

 private:
  void read_paths() const;

  Descriptor fifo_;
  std::thread reader_;
};

}  // namespace eaves::collect
