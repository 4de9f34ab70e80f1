#include "collect/layout/traces.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "binary/symbol_name.hpp"
#include "capture/counter_map.hpp"

namespace eaves::collect {
namespace {

using capture::Arrival;

bool same_start(std::span<const std::uint8_t> a, std::span<const std::uint8_t> b) {
  const std::size_t size = std::min(a.size(), b.size());
  return std::ranges::equal(a.first(size), b.first(size));
}

// Code can be patched before it first runs, differently in each process.
bool has_same_code(const Trace& trace, const capture::Routine& routine, Address bias) {
  return std::ranges::all_of(trace.basic_blocks, [&](const Trace::BasicBlock& known) {
    const capture::BasicBlock* basic_block =
        capture::basic_block_holding(routine.basic_blocks, known.address + bias);
    return basic_block == nullptr ||
           same_start(basic_block->bytes.subspan(known.address + bias - basic_block->address),
                      trace.bytes_of(known));
  });
}

void add_basic_block(Trace& trace, const capture::BasicBlock& basic_block, Address bias) {
  const Trace::BasicBlock added{
      basic_block.address - bias, static_cast<std::uint32_t>(basic_block.bytes.size()),
      static_cast<std::uint32_t>(trace.code.size()), basic_block.stub_instructions};
  const auto at =
      std::ranges::lower_bound(trace.basic_blocks, Trace::BasicBlock{added.address, added.size});
  if (at != trace.basic_blocks.end() && at->address == added.address && at->size == added.size)
    return;
  trace.basic_blocks.insert(at, added);
  trace.code.insert(trace.code.end(), basic_block.bytes.begin(), basic_block.bytes.end());
}

}  // namespace

Traces::ByRoutine Traces::identify(const capture::Capture& capture) {
  Table<profile::ModuleId, capture::Module> modules;
  for (const capture::Module& module : capture.modules) {
    modules.add(catalog_.mapped_module(module));
  }
  ByRoutine ids;
  // A routine that occurs twice in one mapping has been rewritten.
  std::set<std::pair<capture::ModuleId, Address>> seen;
  for (const capture::Routine& routine : capture.routines) {
    const Address bias = bias_of(capture, routine);
    Trace trace{routine.module ? modules[routine.module] : catalog_.generated_module(),
                routine.entry - bias, routine.has_unwind_entry};
    if (routine.module && seen.emplace(routine.module, routine.entry).second) {
      TraceId& shared = by_entry_[{trace.module, trace.entry}];
      if (!shared) shared = traces_.add(trace);
      if (has_same_code(traces_[shared], routine, bias)) {
        ids.add(shared);
        continue;
      }
    }
    ids.add(traces_.add(std::move(trace)));
  }
  return ids;
}

Traces::ByRoutine Traces::add(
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
  for (const TraceId id : ids) {
    std::vector<Trace::Edge>& edges = traces_[id].edges;
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  }
  return ids;
}

void Traces::learn(const capture::Capture& capture, const ByRoutine& ids, const capture::Edge& edge,
                   std::uint64_t count) {
  const capture::Routine& routine = capture.routines[edge.routine];
  const capture::BasicBlock* basic_block =
      capture::basic_block_holding(routine.basic_blocks, edge.to);
  if (basic_block == nullptr) return;
  const Address bias = bias_of(capture, routine);
  Trace& trace = traces_[ids[edge.routine]];
  add_basic_block(trace, *basic_block, bias);
  catalog_.add_effort(trace.module, count * basic_block->bytes.size());

  TraceId source = edge.arrival == Arrival::branch ? ids[edge.routine] : TraceId{};
  if (edge.source && capture.routines[edge.source].module == routine.module)
    source = ids[edge.source];
  trace.edges.push_back({edge.to - bias,
                         edge.arrival == Arrival::jump && !source ? Arrival::call : edge.arrival,
                         source, source ? edge.from - bias : 0});
}

void Traces::join_cold_parts() {
  for (const TraceId part : traces_.ids()) {
    for (const Trace::Edge& edge : traces_[part].edges) {
      // A function runs before its cold part does, and so has the lower id.
      const TraceId head = edge.source;
      if (edge.arrival != Arrival::jump || head >= part || traces_[head].head ||
          !is_cold_part(part, head)) {
        continue;
      }
      traces_[part].head = head;
      traces_[head].cold_parts.push_back(part);
      break;
    }
  }
}

// `head` is known to jump to `part`.
bool Traces::is_cold_part(TraceId part, TraceId head) {
  const Trace& cold = traces_[part];
  const Trace& hot = traces_[head];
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
      cold.edges, [](const Trace::Edge& edge) { return edge.arrival == Arrival::call; });
  return !is_called && std::ranges::any_of(hot.edges, [&](const Trace::Edge& edge) {
    return edge.source == part && edge.to != hot.entry;
  });
}

}  // namespace eaves::collect
