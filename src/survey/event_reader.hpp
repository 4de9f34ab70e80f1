// Turns perf_event's records, in the order of their times, into entries of the sample store. It
// follows each process's mappings and threads, and unwinds the copy of the stack that a sample
// carries.
#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "survey/code_file.hpp"
#include "survey/unwind.hpp"

namespace eaves::survey {

class EventReader final : Target {
 public:
  explicit EventReader(SampleStore& sample_store) : samples_(sample_store) {}

  void read(std::span<const std::uint64_t> record);

  [[nodiscard]] bool has_live_processes() const { return !processes_.empty(); }

 private:
  using Words = std::span<const std::uint64_t>;

  struct Mapping {
    Address end;
    Ref module;  // none for generated code
    Address bias;
  };

  struct Process {
    std::map<Address, Mapping> mappings;  // by their start, and disjoint
    // Thread ids by thread number. An ended thread leaves a 0, which a new one replaces.
    std::vector<std::int32_t> threads;

    std::uint32_t number_of(std::int32_t tid);
  };

  void add_mapping(Words body);
  void add_task(Words body);
  void end_task(Words body);
  void add_sample(Words body, bool in_kernel);
  CodeFile& file_of(Ref module);

  Code code_at(Address address) override;
  std::optional<std::uint64_t> word_at(Address address) override;

  SampleStore& samples_;
  std::unordered_map<std::int32_t, Process> processes_;
  std::unordered_map<Ref, CodeFile> files_;
  std::vector<Frame> frames_{max_frames};

  // These describe the sample that is being unwound.
  const Process* process_ = nullptr;
  Words stack_;
  Address stack_start_ = 0;
};

}  // namespace eaves::survey
