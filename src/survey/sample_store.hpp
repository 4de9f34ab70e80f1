// The samples of one launch, summed by calling context as they arrive.
//
// The sample store is one file that every sampled process maps, so it holds what ran however they
// end. It grows with the number of contexts, never with that of samples, and has a fixed limit.
// Writing takes no lock and allocates nothing: a record is filled, then put at the head of its
// chain. Two writers may add equal records, which a reader has to sum.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/id.hpp"

namespace eaves::survey {

// Tells the preloaded sampler where the sample store is.
inline constexpr const char* sample_store_variable = "EAVES_SAMPLES";

// The offset of a record in the sample store, or 0 for none.
using Ref = std::uint32_t;

// Why unwinding stopped. A Root is stored in place of the caller of the outermost frame.
enum class Root : Ref { thread = 1, signal, broken, overflow };

struct Frame {
  Ref module;           // none for generated code, whose addresses are 0
  Address routine;      // the start of its unwind entry, or 0
  Address instruction;  // any byte of it; in the module's file, as is `routine`
};

struct Stack {
  std::span<Frame> frames;  // innermost first
  Root root;
};

struct Sample {
  std::int32_t pid;
  std::uint32_t thread;
  std::int64_t cpu_ns;
  std::int64_t when_ns;  // CLOCK_MONOTONIC
};

class SampleStore {
 public:
  static constexpr std::size_t max_bytes = 48 << 20;

  struct Module {  // its path follows
    Ref next;
    std::uint32_t path_size;
    std::uint64_t size;
    std::int64_t modified_ns;

    [[nodiscard]] std::string_view path() const {
      return {reinterpret_cast<const char*>(this + 1), path_size};
    }
  };

  // A routine on one call path. Recursion is folded as in capture::Context.
  struct Context {
    Ref next;
    Ref caller;  // a lower one, or a Root
    Ref module;
    std::uint32_t distinct;  // routines on the path
    Address routine;
    Address site;  // in the caller
  };

  struct Cell {
    Ref next;
    Ref context;
    std::int32_t pid;
    std::uint32_t thread;
    Address instruction;
    std::int64_t cpu_ns;
    std::int64_t samples;
    std::int64_t first_ns;
    std::int64_t last_ns;
  };

  struct Totals {
    std::atomic<std::int64_t> own_ns;     // in the preloaded sampler
    std::atomic<std::int64_t> kernel_ns;  // in the kernel, on behalf of no instruction
    std::atomic<std::int64_t> lost_samples;
    std::int64_t cpu_ns;  // of the program and the children that it waited for, by the kernel
    bool is_preloaded;
    bool hides_kernel;
    bool was_outlived;
  };

  struct Header {
    Totals totals;
    std::atomic<std::uint64_t> used_bytes;       // after the header
    std::atomic<std::uint64_t> committed_bytes;  // from the start: known to have storage
    std::atomic<Ref> modules;                    // newest first
    std::array<std::atomic<Ref>, 1 << 14> contexts;
    std::array<std::atomic<Ref>, 1 << 14> cells;
  };

  SampleStore() = default;
  // Maps the file, which starts as zeros. The descriptor may be closed afterwards.
  static SampleStore map(int fd);
  void unmap();
  explicit operator bool() const { return !bytes_.empty(); }

  [[nodiscard]] Header& header() const { return *reinterpret_cast<Header*>(bytes_.data()); }
  // Gives null unless `ref` can be a record, since the program could have overwritten the store.
  template <typename T>
  [[nodiscard]] T* find(Ref ref) const {
    const bool fits = ref >= sizeof(Header) && ref % alignof(T) == 0 &&
                      std::size_t{ref} + sizeof(T) <= bytes_.size();
    return fits ? reinterpret_cast<T*>(&bytes_[ref]) : nullptr;
  }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }

  // Records the file at `path` with its present size and time. It gives none if the store is full.
  Ref module(const char* path);
  // `stack` has at least one frame.
  void add(const Stack& stack, const Sample& sample);

 private:
  Ref allocate(std::size_t size);
  template <typename T, typename Matches>
  Ref intern(std::atomic<Ref>& chain, const T& record, Matches matches, std::string_view tail = {});
  Ref descend(Ref caller, Address site, const Frame& frame);

  std::span<std::uint8_t> bytes_;
};

}  // namespace eaves::survey
