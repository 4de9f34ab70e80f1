#include "collect/layout/coverage.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "base/counting_sort.hpp"
#include "binary/symbol_name.hpp"
#include "capture/counter_map.hpp"
#include "collect/generated_modules.hpp"

namespace eaves::collect {
namespace {

using capture::Arrival;

bool same_start(std::span<const std::uint8_t> a, std::span<const std::uint8_t> b) {
  const std::size_t size = std::min(a.size(), b.size());
  return std::ranges::equal(a.first(size), b.first(size));
}

// Code can be patched before it first runs, differently in each process.
bool has_same_code(const Coverage& coverage, const capture::Routine& routine, Address bias) {
  return std::ranges::all_of(coverage.basic_blocks, [&](const Coverage::BasicBlock& known) {
    const capture::BasicBlock* basic_block =
        capture::basic_block_holding(routine.basic_blocks, known.address + bias);
    return basic_block == nullptr ||
           same_start(basic_block->bytes.subspan(known.address + bias - basic_block->address),
                      coverage.bytes_of(known));
  });
}

// Adds `more` to `sorted`, which holds each item once. Most often it is empty, or has them all.
template <typename Item>
void unite(std::vector<Item>& sorted, std::span<Item> more) {
  std::ranges::sort(more);
  more = {more.begin(), std::unique(more.begin(), more.end())};
  if (std::ranges::includes(sorted, more)) return;
  std::vector<Item> both;
  both.reserve(sorted.size() + more.size());
  std::ranges::set_union(sorted, more, std::back_inserter(both));
  sorted = std::move(both);
}

// `entered` is in order of address, and has each block once.
void add_basic_blocks(Coverage& coverage, std::span<const capture::BasicBlock* const> entered,
                      Address bias) {
  std::vector<Coverage::BasicBlock>& known = coverage.basic_blocks;
  if (known.empty()) {
    std::size_t bytes = 0;
    for (const capture::BasicBlock* basic_block : entered) bytes += basic_block->bytes.size();
    known.reserve(entered.size());
    coverage.code.reserve(bytes);
  }
  auto at = known.begin();
  for (const capture::BasicBlock* basic_block : entered) {
    const Coverage::BasicBlock added{
        basic_block->address - bias, static_cast<std::uint32_t>(basic_block->bytes.size()),
        static_cast<std::uint32_t>(coverage.code.size()), basic_block->stub_instructions};
    while (at != known.end() && *at < Coverage::BasicBlock{added.address, added.size}) ++at;
    if (at != known.end() && at->address == added.address && at->size == added.size) continue;
    at = known.insert(at, added);
    coverage.code.insert(coverage.code.end(), basic_block->bytes.begin(), basic_block->bytes.end());
  }
}

}  // namespace

CoverageTable::ByRoutine CoverageTable::identify(const capture::Capture& capture) {
  Table<profile::ModuleId, capture::Module> modules;
  for (const capture::Module& module : capture.modules) {
    modules.add(catalog_.mapped_module(module));
  }
  ByRoutine ids;
  // A routine that occurs twice in one mapping has been rewritten.
  std::set<std::pair<capture::ModuleId, Address>> seen;
  GeneratedModules generated(capture, catalog_);
  for (const capture::RoutineId id : capture.routines.ids()) {
    const capture::Routine& routine = capture.routines[id];
    const Address bias = bias_of(capture, routine);
    Coverage coverage{routine.module ? modules[routine.module] : generated.of(id),
                      routine.entry - bias, routine.has_unwind_entry};
    if (routine.module && seen.emplace(routine.module, routine.entry).second) {
      CoverageId& shared = by_entry_[{coverage.module, coverage.entry}];
      if (!shared) shared = coverages_.add(coverage);
      if (has_same_code(coverages_[shared], routine, bias)) {
        ids.add(shared);
        continue;
      }
    }
    ids.add(coverages_.add(std::move(coverage)));
  }
  return ids;
}

CoverageTable::ByRoutine CoverageTable::add(
    const capture::Capture& capture, capture::ImpliedEdges& implied,
    const std::function<const capture::ThreadCounts&(std::uint32_t)>& counts_of) {
  ByRoutine ids = identify(capture);
  Table<std::optional<std::int64_t>, capture::Edge> sums(capture.edges.size());
  // Threads are read last to first, so that the main thread's counts stay cached for the next pass.
  for (std::uint32_t thread = capture.threads; thread-- > 0;) {
    for (const capture::Transfer& transfer : counts_of(thread).transfers) {
      sums[transfer.edge] = sums[transfer.edge].value_or(0) + transfer.count;
    }
  }
  std::vector<capture::Transfer> taken;
  taken.reserve(sums.size());
  for (const capture::EdgeId edge : sums.ids()) {
    if (sums[edge]) taken.push_back({{}, edge, *sums[edge]});
  }
  implied.complete(taken);
  sums = {};
  const std::vector<std::uint32_t> ends =
      counting_sort(taken, capture.routines.size(), [&](const capture::Transfer& transfer) {
        return capture.edges[transfer.edge].routine.index;
      });
  std::uint32_t begin = 0;
  for (const capture::RoutineId id : capture.routines.ids()) {
    const std::uint32_t end = ends[id.index];
    learn(capture, implied, ids, id,
          std::span(taken).first(end).subspan(std::exchange(begin, end)));
  }
  return ids;
}

void CoverageTable::learn(const capture::Capture& capture, const capture::ImpliedEdges& implied,
                          const ByRoutine& ids, capture::RoutineId id,
                          std::span<const capture::Transfer> taken) {
  const capture::Routine& routine = capture.routines[id];
  const Address bias = bias_of(capture, routine);
  Coverage& coverage = coverages_[ids[id]];
  entered_.assign(routine.basic_blocks.size(), nullptr);
  edges_.clear();
  for (const capture::Transfer& transfer : taken) {
    const capture::BasicBlock* basic_block = implied.target_of(transfer.edge);
    if (basic_block == nullptr) continue;
    entered_[basic_block - routine.basic_blocks.data()] = basic_block;
    catalog_.add_effort(coverage.module,
                        std::max<std::int64_t>(transfer.count, 1) * basic_block->bytes.size());

    const capture::Edge& edge = capture.edges[transfer.edge];
    CoverageId source = edge.arrival == Arrival::branch ? ids[id] : CoverageId{};
    if (edge.source && capture.routines[edge.source].module == routine.module)
      source = ids[edge.source];
    edges_.push_back({edge.to - bias,
                      edge.arrival == Arrival::jump && !source ? Arrival::call : edge.arrival,
                      source, source ? edge.from - bias : 0});
  }
  std::erase(entered_, nullptr);
  add_basic_blocks(coverage, entered_, bias);
  unite(coverage.edges, std::span(edges_));
}

void CoverageTable::join_cold_parts() {
  for (const CoverageId part : coverages_.ids()) {
    for (const Coverage::Edge& edge : coverages_[part].edges) {
      // A function runs before its cold part does, and so has the lower id.
      const CoverageId head = edge.source;
      if (edge.arrival != Arrival::jump || head >= part || coverages_[head].head ||
          !is_cold_part(part, head)) {
        continue;
      }
      coverages_[part].head = head;
      coverages_[head].cold_parts.push_back(part);
      break;
    }
  }
}

// `head` is known to jump to `part`.
bool CoverageTable::is_cold_part(CoverageId part, CoverageId head) {
  const Coverage& cold = coverages_[part];
  const Coverage& hot = coverages_[head];
  const binary::Binary* binary = catalog_.binary_of(cold.module);
  if (binary == nullptr || binary->is_stub(cold.entry) || binary->is_stub(hot.entry)) return false;
  const binary::Symbol* symbol = binary->symbols().find(cold.entry);
  if (symbol != nullptr && (symbol->has_size || symbol->start == cold.entry)) {
    const binary::SymbolName name = binary::parse_symbol(symbol->name);
    const binary::Symbol* other = binary->symbols().find(hot.entry);
    return name.piece == binary::Piece::cold && other != nullptr &&
           binary::parse_symbol(other->name).piece != binary::Piece::cold;
  }
  const bool is_called = std::ranges::any_of(
      cold.edges, [](const Coverage::Edge& edge) { return edge.arrival == Arrival::call; });
  return !is_called && std::ranges::any_of(hot.edges, [&](const Coverage::Edge& edge) {
    return edge.source == part && edge.to != hot.entry;
  });
}

}  // namespace eaves::collect
