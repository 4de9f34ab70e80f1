// Turns a copy into machine code whose data all lie in L1, and runs it.
//
// Every instruction keeps the registers of its address, so it waits for them as in the program. But
// those registers hold other values here. So a first version of the code logs them, and the final
// one has displacements that make up the difference. Each pass starts with the same integers, and
// therefore has the same addresses and branches. An access or a branch that varies nevertheless
// gets an absolute address, or is left out.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "experiment/copy.hpp"

namespace eaves::experiment {

// The memory of all copies. It lies low enough for a displacement to reach it from anywhere near 0.
class Arena {
 public:
  Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  struct Layout;
  Layout* operator->() const { return layout_; }

 private:
  Layout* layout_;
};

// A fault in a copy becomes an Error from then on. This takes over the process's fault handlers.
void catch_faults();

class Runnable {
 public:
  Runnable(const Copy& copy, const Arena& arena);
  Runnable(Runnable&& other) noexcept;
  ~Runnable();

  // Warms up, and returns the mean nanoseconds of so many passes.
  [[nodiscard]] double time(std::uint64_t passes) const;

 private:
  class Generator;

  struct Fill {
    Address address;
    std::uint32_t bytes;
    bool is_integer;
  };

  void run(const Generator& code, std::uint64_t passes) const;

  const Arena& arena_;
  std::vector<Fill> fills_;
  std::unique_ptr<Generator> code_;
};

}  // namespace eaves::experiment
