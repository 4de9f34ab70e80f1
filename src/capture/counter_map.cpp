#include "capture/counter_map.hpp"

#include <algorithm>
#include <cstring>

#include "base/counting_sort.hpp"
#include "base/search.hpp"
#include "capture/sparse_file.hpp"
#include "flow/circulation.hpp"
#include "x86/instruction.hpp"

namespace eaves::capture {
namespace {

void add_to(ThreadCounts& counts, const CounterMap::Entry& entry, std::int64_t value) {
  if (value == 0 || !entry.context) return;
  if (entry.edge)
    counts.transfers.push_back({entry.context, entry.edge, value});
  else
    counts.probe_values.push_back({entry.context, entry.instruction, value});
}

void read_page(const CounterMap& counter_map, const format::PageRecord& page,
               const SparseFile& file, ThreadCounts& counts) {
  const CounterMap::Frame& frame = counter_map.frames[page.context];
  const std::vector<CounterMap::Entry>& slots = counter_map.slots[frame.routine];
  for (std::size_t i = 0; i < format::slots_per_page; ++i) {
    const std::int64_t value = file.number_at(page.first + i * sizeof(std::int64_t));
    const std::size_t slot = std::size_t{page.page} * format::slots_per_page + i;
    if (value == 0) continue;
    if (slot == format::entry_slot && frame.entry)
      add_to(counts, {page.context, frame.entry}, value);
    if (slot == format::return_slot) add_to(counts, {frame.caller, frame.back}, value);
    if (const std::size_t index = slot - format::fixed_slots;
        index < slots.size() && slots[index].instruction != 0)
      add_to(counts, {page.context, slots[index].edge, slots[index].instruction}, value);
  }
}

void read_network(const CounterMap::Network& network, const SparseFile& file,
                  ThreadCounts& counts) {
  std::vector<flow::Arc> arcs;
  arcs.reserve(network.arcs.size());
  for (const auto& [tally, from, to, unit] : network.arcs)
    arcs.push_back({from, to, tally.counter != 0, file.number_at(tally.counter) / unit});
  if (std::ranges::all_of(arcs, [](const flow::Arc& arc) { return arc.flow == 0; })) return;
  flow::complete_flows(network.nodes, arcs);
  for (std::size_t i = 0; i < arcs.size(); ++i)
    add_to(counts, network.arcs[i].tally.entry, arcs[i].flow);
}

// The start of the instruction of `basic_block` that holds the byte at `address`.
Address instruction_holding(const BasicBlock& basic_block, Address address) {
  Address start = basic_block.address;
  while (const auto instruction =
             x86::decode(basic_block.bytes.subspan(start - basic_block.address), start)) {
    if (instruction->end() > address) break;
    start = instruction->end();
  }
  return start;
}

std::vector<Moment> read_moments(const CounterMap& counter_map, std::span<const std::uint8_t> bytes,
                                 std::size_t count) {
  std::vector<Moment> moments(std::min(count, bytes.size() / sizeof(Moment)));
  std::ranges::copy(bytes.first(moments.size() * sizeof(Moment)),
                    reinterpret_cast<std::uint8_t*>(moments.data()));
  std::erase_if(moments, [&](const Moment& moment) {
    return moment.kind != Moment::Kind::start && moment.context.index >= counter_map.frames.size();
  });
  return moments;
}

void read_times(const CounterMap& counter_map, const SparseFile& file, ThreadCounts& counts) {
  std::span<const std::uint8_t> bytes = file.head();
  format::TimesHeader header{};
  if (bytes.size() < sizeof header) return;
  std::memcpy(&header, bytes.data(), sizeof header);
  counts.own_ns = header.own_ns;
  counts.lacks_timer = header.lacks_timer;
  counts.latest = header.latest;
  counts.moments = read_moments(counter_map, bytes.subspan(sizeof header), header.moments);
  bytes = file.head(format::time_cells_offset);
  const std::size_t cells = std::min(header.cells, bytes.size() / sizeof(format::TimeCell));
  for (std::size_t i = 0; i < cells; ++i) {
    Time time{};
    std::memcpy(&time, &bytes[i * sizeof(format::TimeCell)], sizeof time);
    const BasicBlock* basic_block =
        time.context.index < counter_map.frames.size()
            ? basic_block_holding(
                  counter_map.basic_blocks[counter_map.frames[time.context].routine],
                  time.instruction)
            : nullptr;
    if (basic_block == nullptr) {  // the journal was cut short
      counts.own_ns += time.cpu_ns;
      continue;
    }
    time.instruction = instruction_holding(*basic_block, time.instruction);
    counts.times.push_back(time);
  }
}

void read_traffic(const format::MessagesRecord& record, const SparseFile& file,
                  ThreadCounts& counts) {
  const auto field = [&](int index) {
    return file.number_at(record.first + index * sizeof(std::int64_t));
  };
  const Volume volume{field(0), field(1), field(2), field(3), field(4)};
  if (volume.messages_sent != 0 || volume.messages_received != 0 || volume.bytes != 0)
    counts.messages.push_back({record.context, record.rank, record.peer, volume});
}

void drop_contexts(const std::set<ContextId>& own, ThreadCounts& counts) {
  const auto is_own = [&](const auto& row) { return own.contains(row.context); };
  for (const Time& time : counts.times)
    if (is_own(time)) counts.own_ns += time.cpu_ns;
  std::erase_if(counts.transfers, is_own);
  std::erase_if(counts.probe_values, is_own);
  std::erase_if(counts.times, is_own);
  std::erase_if(counts.moments, is_own);
}

}  // namespace

const BasicBlock* basic_block_holding(const std::vector<BasicBlock>& basic_blocks,
                                      Address address) {
  auto basic_block = first_after(basic_blocks, address, &BasicBlock::address);
  while (basic_block != basic_blocks.begin()) {
    --basic_block;
    if (address - basic_block->address < basic_block->bytes.size()) return &*basic_block;
  }
  return nullptr;
}

ThreadCounts CounterMap::read_thread(const std::string& stem, std::uint32_t thread) const {
  ThreadCounts counts;
  const SparseFile file(format::counts_path(stem, thread));
  // A page of counters can straddle two pages of the file, and the thread may have written only
  // one.
  const auto is_filled = [&](const format::PageRecord& page) {
    constexpr std::size_t last = (format::slots_per_page - 1) * sizeof(std::int64_t);
    return file.has_data_at(page.first) || file.has_data_at(page.first + last);
  };
  const auto filled = std::ranges::count_if(pages, is_filled);
  counts.transfers.reserve(filled * format::slots_per_page + tallies.size());
  for (const format::PageRecord& page : pages)
    if (is_filled(page)) read_page(*this, page, file, counts);
  for (const Tally& tally : tallies) add_to(counts, tally.entry, file.number_at(tally.counter));
  for (const Network& network : networks) read_network(network, file, counts);
  counting_sort(counts.transfers, frames.size(),
                [&](const Transfer& transfer) { return transfer.context.index; });
  read_times(*this, SparseFile(format::times_path(stem, thread)), counts);
  for (const format::MessagesRecord& record : messages) read_traffic(record, file, counts);
  for (const auto& [flops, counter] : python_flops)
    if (const std::int64_t count = file.number_at(counter))
      counts.python_flops.push_back({flops.context, flops.instruction, count});
  if (!own.empty()) drop_contexts(own, counts);
  return counts;
}

}  // namespace eaves::capture
