#include "collect/layout/work_table.hpp"

#include <algorithm>

namespace eaves::collect {

namespace {

std::optional<std::uint8_t> plain_index_of(const x86::Work& work) {
  constexpr auto& operations = PlainMix<int>::operations;
  const auto* found = std::ranges::find(operations, work.kind.operation);
  if (found == operations.end() || is_vector_or_float(mix_of(work, 1, 0)) ||
      work.operations.per_execution != 1 || work.operations.per_value != 0) {
    return std::nullopt;
  }
  return found - operations.begin();
}

Work classified(const x86::Work& work) { return {work, plain_index_of(work)}; }

}  // namespace

std::span<const Work> stub_works(std::size_t instructions) {
  static const std::array works = [] {
    constexpr std::array<std::uint8_t, 6> jump_through_pointer{0xff, 0x25};
    constexpr std::array<std::uint8_t, 4> endbr64{0xf3, 0x0f, 0x1e, 0xfa};
    const auto work_of = [](std::span<const std::uint8_t> bytes) {
      return classified(x86::work_of(x86::decode(bytes, 0).value()));
    };
    return std::array{work_of(jump_through_pointer), work_of(endbr64)};
  }();
  return std::span(works).first(instructions);
}

std::optional<WorkTable::Facts> WorkTable::facts_of(std::span<const std::uint8_t> bytes) {
  if (const auto known = forms_->find(bytes)) {
    Facts facts = known->facts;
    facts.length = known->length;
    return facts;
  }
  x86::Instruction instruction;
  if (!x86::decode(bytes, 0, instruction)) return std::nullopt;
  const Facts facts{&intern(x86::work_of(instruction)), instruction.info.length,
                    x86::FlowFacts::of(instruction)};
  forms_->add(instruction, bytes, facts);
  return facts;
}

const Work& WorkTable::intern(const x86::Work& work) {
  const std::uint32_t hash =
      hash_of(work.kind.operation, work.kind.precision, work.kind.width,
              work.bytes_read.per_execution, work.bytes_written.per_execution);
  const auto matches = [&](Id<Work> id) { return work == works_[id.index]; };
  const auto add = [&] {
    works_.push_back(classified(work));
    return Id<Work>{static_cast<std::uint32_t>(works_.size() - 1)};
  };
  return works_[index_.intern(hash, matches, add).index];
}

profile::Mix mix_of(const x86::Work& work, std::int64_t executions, std::int64_t probe_value) {
  return {.kind = work.kind,
          .instructions = executions,
          .operations = work.operations.of(executions, probe_value),
          .masked_lanes = executions * work.masked_lanes,
          .active_lanes = work.masked_lanes != 0 ? probe_value : 0};
}

void add_mix(std::vector<profile::Mix>& mixes, const profile::Mix& mix, std::int64_t times,
             std::size_t first) {
  auto sum = std::ranges::find(mixes.begin() + static_cast<std::ptrdiff_t>(first), mixes.end(),
                               mix.kind, &profile::Mix::kind);
  if (sum == mixes.end()) sum = mixes.insert(sum, {mix.kind});
  sum->instructions += times * mix.instructions;
  sum->operations += times * mix.operations;
  sum->masked_lanes += times * mix.masked_lanes;
  sum->active_lanes += times * mix.active_lanes;
}

}  // namespace eaves::collect
