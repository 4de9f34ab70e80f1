#include "experiment/chains.hpp"

#include <algorithm>
#include <array>

#include "experiment/addresses.hpp"

namespace eaves::experiment {
namespace {

// These cycles only rank chains, to choose those that are cut and marked. No time rests on them.
constexpr int load_cycles = 4;
int cycles_of(const Operation& operation) {
  using enum isa::Operation;
  const isa::Operation kind = operation.kind.operation;
  if (kind == divide || kind == sqrt || operation.mnemonic() == ZYDIS_MNEMONIC_DIV ||
      operation.mnemonic() == ZYDIS_MNEMONIC_IDIV)
    return 14;
  if (kind <= convert || operation.mnemonic() == ZYDIS_MNEMONIC_IMUL) return 3;
  return kind == move && !operation.stores && !operation.reads[flags_register] ? 0 : 1;
}

constexpr int through_memory = -1;

// The times at which the steps of several passes would be done on a core of unlimited width.
class Schedule {
 public:
  struct Input {
    int step;
    int number;  // of the register, or through_memory
    bool crosses_iteration;
    bool crosses_gap;
  };

  explicit Schedule(const Copy& copy) : copy_(copy), size_(static_cast<int>(copy.size())) {
    std::array<int, Registers().size()> writers{};
    writers.fill(-1);
    for (int at = 0; at < passes * size_; ++at) {
      const Step& step = copy[at % size_];
      const Operation& operation = *step.operation;
      Event event = at == 0
                        ? Event{}
                        : Event{.iteration = events_.back().iteration, .gap = events_.back().gap};
      event.iteration += step.starts_iteration ? 1 : 0;
      event.gap += step.follows_gap ? 1 : 0;
      events_.push_back(event);
      const Registers inputs = operation.reads | operation.address_reads;
      for (int number = 0; number < std::ssize(writers); ++number) {
        if (inputs[number])
          wait_for(writers[number], number, operation.address_reads[number] ? load_cycles : 0);
        if (operation.writes[number]) writers[number] = at;
      }
      if (step.producer >= 0)
        wait_for(at - 1 - (at - 1 - step.producer + size_) % size_, through_memory, load_cycles);
      events_.back().done += cycles_of(operation);
    }
  }

  // The inputs of one pass that come from a chain slower than an induction variable's.
  [[nodiscard]] const std::vector<Input>& chained_inputs() const { return chained_; }

  [[nodiscard]] std::set<const profile::Disassembly*> longest_chain() const {
    std::set<const profile::Disassembly*> chain;
    auto at = std::ranges::max_element(events_, {}, &Event::done) - events_.begin();
    // The middle pass has neither the chain's lead-in nor its tail.
    for (; at >= 0; at = events_[at].last_input) {
      if (at / size_ == 1 && copy_[at % size_].source) chain.insert(copy_[at % size_].source);
    }
    return chain;
  }

 private:
  static constexpr int passes = 3;

  struct Event {
    int iteration = 0;
    int gap = 0;
    int done = 0;
    int last_input = -1;
  };

  void wait_for(int producer, int number, int cycles) {
    if (producer < 0) return;
    Event& event = events_.back();
    const Event& input = events_[producer];
    if (input.done + cycles >= event.done) {
      event.done = input.done + cycles;
      event.last_input = producer;
    }
    const int at = static_cast<int>(events_.size()) - 1;
    if (at < (passes - 1) * size_) return;
    const Event& earlier = events_[producer - size_];
    if (2 * (input.done - earlier.done) > 3 * (input.iteration - earlier.iteration)) {
      chained_.push_back(
          {at % size_, number, input.iteration != event.iteration, input.gap != event.gap});
    }
  }

  const Copy& copy_;
  int size_;
  std::vector<Event> events_;
  std::vector<Input> chained_;
};

// It leaves the flags alone.
const Operation& clearing(int number, bool is_legacy, OperationPool& pool) {
  return pool.assembled([&](Xbyak::CodeGenerator& a) {
    if (number < general_registers) return a.mov(Xbyak::Reg32(number), 0);
    const Xbyak::Xmm vector(number - first_vector);
    is_legacy ? a.xorps(vector, vector) : a.vxorps(vector, vector, vector);
  });
}

std::optional<Copy> with_cuts(const Copy& copy, bool (*is_cut)(const Schedule::Input&),
                              OperationPool& pool) {
  std::vector<Schedule::Input> cuts = Schedule(copy).chained_inputs();
  std::erase_if(cuts,
                [&](const auto& input) { return input.number >= first_mask || !is_cut(input); });
  if (cuts.empty()) return {};

  std::map<int, const Operation*> clearings;
  Copy result;
  std::vector<int> new_index;
  Registers cleared;  // and not written since
  auto cut = cuts.begin();
  for (Step step : copy) {
    const std::size_t first = result.size();
    for (; cut != cuts.end() && cut->step == std::ssize(new_index); ++cut) {
      if (cut->number == through_memory) {
        step.address += random_page(first);
        step.producer = -1;
      } else if (!cleared[cut->number]) {
        const Operation*& clear = clearings[cut->number];
        if (!clear) clear = &clearing(cut->number, step.operation->is_legacy(), pool);
        result.push_back({clear});
        cleared.set(cut->number);
      }
    }
    cleared &= ~step.operation->writes;
    new_index.push_back(static_cast<int>(result.size()));
    result.push_back(step);
    std::swap(result[first].starts_iteration, result.back().starts_iteration);
    std::swap(result[first].follows_gap, result.back().follows_gap);
  }
  for (Step& step : result) {
    if (step.producer >= 0) step.producer = new_index[step.producer];
  }
  return result;
}

}  // namespace

std::set<const profile::Disassembly*> critical_chain(const Copy& copy) {
  return Schedule(copy).longest_chain();
}

std::optional<Copy> without_chains(const Copy& copy, OperationPool& pool) {
  return with_cuts(
      copy, [](const Schedule::Input& input) { return input.crosses_iteration; }, pool);
}

void cut_at_gaps(Copy& copy, OperationPool& pool) {
  if (std::ranges::none_of(copy, &Step::follows_gap)) return;
  const auto is_lost = [](const Schedule::Input& input) {
    return input.crosses_gap && input.number != through_memory && caller_saved[input.number];
  };
  if (std::optional<Copy> cut = with_cuts(copy, is_lost, pool)) copy = std::move(*cut);
}

}  // namespace eaves::experiment
