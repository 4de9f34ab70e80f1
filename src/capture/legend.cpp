#include "capture/legend.hpp"

#include <algorithm>
#include <cstring>

#include "capture/sparse_file.hpp"
#include "flow/circulation.hpp"
#include "x86/instruction.hpp"

namespace eaves::capture {
namespace {

using format::Meaning;

void book(ThreadCounts& counts, const Meaning& meaning, std::int64_t value) {
  if (value == 0) return;
  if (meaning.kind == Meaning::Kind::transfer)
    counts.transfers.push_back(
        {meaning.context, meaning.source, meaning.arrival, meaning.from, meaning.to, value});
  else if (meaning.kind == Meaning::Kind::amount)
    counts.amounts.push_back({meaning.context, meaning.from, value});
}

void read_page(const format::PageRecord& page, const std::vector<format::SlotRecord>& slots,
               const SparseFile& file, ThreadCounts& counts) {
  const std::size_t first = std::size_t{page.page} * format::slots_per_page;
  for (std::size_t i = 0; i < format::slots_per_page && first + i < slots.size(); ++i) {
    const format::SlotRecord& slot = slots[first + i];
    const auto kind = slot.to != 0 ? Meaning::Kind::transfer : Meaning::Kind::amount;
    book(counts, {slot.from, slot.to, page.context, page.context, kind, Arrival::branch},
         file.number_at(page.first + i * sizeof(std::int64_t)));
  }
}

void read_network(const Legend::Network& network, const SparseFile& file, ThreadCounts& counts) {
  std::vector<flow::Arc> arcs;
  arcs.reserve(network.arcs.size());
  for (const format::Arc& arc : network.arcs)
    arcs.push_back({arc.from, arc.to, arc.counter != 0, file.number_at(arc.counter)});
  if (std::ranges::all_of(arcs, [](const flow::Arc& arc) { return arc.flow == 0; })) return;
  flow::complete_flows(network.nodes, arcs);
  for (std::size_t i = 0; i < arcs.size(); ++i) book(counts, network.arcs[i].meaning, arcs[i].flow);
}

// The start of the instruction of `run` that holds the byte at `address`.
Address instruction_holding(const Run& run, Address address) {
  Address start = run.address;
  while (const auto instruction = x86::decode(run.bytes.subspan(start - run.address), start)) {
    if (instruction->end() > address) break;
    start = instruction->end();
  }
  return start;
}

void read_times(const Legend& legend, const SparseFile& file, ThreadCounts& counts) {
  std::span<const std::uint8_t> bytes = file.head();
  format::TimesHeader header{};
  if (bytes.size() < sizeof header) return;
  std::memcpy(&header, bytes.data(), sizeof header);
  bytes = bytes.subspan(sizeof header);
  counts.own_ns = header.own_ns;
  const std::size_t cells = std::min(header.cells, bytes.size() / sizeof(format::TimeCell));
  for (std::size_t i = 0; i < cells; ++i) {
    Time time{};
    std::memcpy(&time, &bytes[i * sizeof(format::TimeCell)], sizeof time);
    const Run* run =
        time.context.index < legend.routine_of.size()
            ? run_holding(legend.runs[legend.routine_of[time.context]], time.instruction)
            : nullptr;
    if (run == nullptr) {  // the journal was cut short
      counts.own_ns += time.cpu_ns;
      continue;
    }
    time.instruction = instruction_holding(*run, time.instruction);
    counts.times.push_back(time);
  }
}

void read_traffic(const format::TrafficRecord& record, const SparseFile& file,
                  ThreadCounts& counts) {
  const auto field = [&](int index) {
    return file.number_at(record.first + index * sizeof(std::int64_t));
  };
  const Volume volume{field(0), field(1), field(2), field(3), field(4)};
  if (volume.messages_sent != 0 || volume.messages_received != 0 || volume.bytes != 0)
    counts.traffic.push_back({record.context, record.rank, record.peer, volume});
}

void drop_contexts(const std::set<ContextId>& own, ThreadCounts& counts) {
  const auto is_own = [&](const auto& row) { return own.contains(row.context); };
  for (const Time& time : counts.times)
    if (is_own(time)) counts.own_ns += time.cpu_ns;
  std::erase_if(counts.transfers, is_own);
  std::erase_if(counts.amounts, is_own);
  std::erase_if(counts.times, is_own);
}

}  // namespace

const Run* run_holding(const std::vector<Run>& runs, Address address) {
  auto run = std::ranges::upper_bound(runs, address, {}, &Run::address);
  while (run != runs.begin()) {
    --run;
    if (address - run->address < run->bytes.size()) return &*run;
  }
  return nullptr;
}

ThreadCounts Legend::read_thread(const std::string& stem, std::uint32_t thread) const {
  ThreadCounts counts;
  const SparseFile file(format::counts_path(stem, thread));
  const auto filled = std::ranges::count_if(
      pages, [&](const format::PageRecord& page) { return file.has_data_at(page.first); });
  counts.transfers.reserve(filled * format::slots_per_page + tallies.size());
  for (const format::PageRecord& page : pages)
    if (file.has_data_at(page.first))
      read_page(page, slots[routine_of[page.context]], file, counts);
  for (const format::TallyRecord& tally : tallies)
    book(counts, tally.meaning, file.number_at(tally.counter));
  for (const Network& network : networks) read_network(network, file, counts);
  read_times(*this, SparseFile(format::times_path(stem, thread)), counts);
  for (const format::TrafficRecord& record : traffic) read_traffic(record, file, counts);
  if (!own.empty()) drop_contexts(own, counts);
  return counts;
}

}  // namespace eaves::capture
