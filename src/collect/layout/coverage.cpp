#include "collect/layout/coverage.hpp"

#include <algorithm>
#include <optional>
#include <set>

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

void add_basic_block(Coverage& coverage, const capture::BasicBlock& basic_block, Address bias) {
  const Coverage::BasicBlock added{
      basic_block.address - bias, static_cast<std::uint32_t>(basic_block.bytes.size()),
      static_cast<std::uint32_t>(coverage.code.size()), basic_block.stub_instructions};
  const auto at = std::ranges::lower_bound(coverage.basic_blocks,
                                           Coverage::BasicBlock{added.address, added.size});
  if (at != coverage.basic_blocks.end() && at->address == added.address && at->size == added.size)
    return;
  coverage.basic_blocks.insert(at, added);
  coverage.code.insert(coverage.code.end(), basic_block.bytes.begin(), basic_block.bytes.end());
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
  for (const capture::EdgeId edge : sums.ids()) {
    if (sums[edge]) taken.push_back({{}, edge, *sums[edge]});
  }
  implied.complete(taken);
  for (const capture::Transfer& transfer : taken) {
    learn(capture, ids, capture.edges[transfer.edge], std::max<std::int64_t>(transfer.count, 1));
  }
  for (const CoverageId id : ids) {
    std::vector<Coverage::Edge>& edges = coverages_[id].edges;
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  }
  return ids;
}

void CoverageTable::learn(const capture::Capture& capture, const ByRoutine& ids,
                          const capture::Edge& edge, std::uint64_t count) {
  const capture::Routine& routine = capture.routines[edge.routine];
  const capture::BasicBlock* basic_block =
      capture::basic_block_holding(routine.basic_blocks, edge.to);
  if (basic_block == nullptr) return;
  const Address bias = bias_of(capture, routine);
  Coverage& coverage = coverages_[ids[edge.routine]];
  add_basic_block(coverage, *basic_block, bias);
  catalog_.add_effort(coverage.module, count * basic_block->bytes.size());

  CoverageId source = edge.arrival == Arrival::branch ? ids[edge.routine] : CoverageId{};
  if (edge.source && capture.routines[edge.source].module == routine.module)
    source = ids[edge.source];
  coverage.edges.push_back({edge.to - bias,
                            edge.arrival == Arrival::jump && !source ? Arrival::call : edge.arrival,
                            source, source ? edge.from - bias : 0});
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
