#include "collect/traces.hpp"

#include <algorithm>
#include <set>

#include "binary/symbol_name.hpp"
#include "collect/recent.hpp"

namespace eaves::collect {
namespace {

using capture::Arrival;

bool same_start(std::span<const std::uint8_t> a, std::span<const std::uint8_t> b) {
  const std::size_t size = std::min(a.size(), b.size());
  return std::ranges::equal(a.first(size), b.first(size));
}

// Code can be patched before it first runs, differently in each process.
bool has_same_code(const Trace& trace, const capture::Routine& routine, Address bias) {
  return std::ranges::all_of(trace.runs, [&](const Trace::Run& known) {
    const capture::Run* run = run_at(routine, known.address + bias);
    return run == nullptr || same_start(run->bytes.subspan(known.address + bias - run->address),
                                        trace.bytes_of(known));
  });
}

void add_run(Trace& trace, Address address, std::span<const std::uint8_t> bytes) {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  const auto at = std::ranges::lower_bound(trace.runs, Trace::Run{address, size, 0});
  if (at != trace.runs.end() && at->address == address && at->size == size) return;
  trace.runs.insert(at, {address, size, static_cast<std::uint32_t>(trace.code.size())});
  trace.code.insert(trace.code.end(), bytes.begin(), bytes.end());
}

}  // namespace

const capture::Run* run_at(const capture::Routine& routine, Address address) {
  auto run = std::ranges::upper_bound(routine.runs, address, {}, &capture::Run::address);
  while (run != routine.runs.begin()) {
    --run;
    if (address - run->address < run->bytes.size()) return &*run;
  }
  return nullptr;
}

Traces::ByRoutine Traces::identify(const capture::Capture& capture) {
  Table<profile::ModuleId, capture::Module> modules;
  for (const capture::Module& module : capture.modules) {
    modules.add(catalog_.module({module.path, module.size, module.modified_ns}));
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
    const capture::Capture& capture,
    const std::function<const capture::ThreadCounts&(std::uint32_t)>& counts_of) {
  ByRoutine ids = identify(capture);
  Table<std::vector<bool>, capture::Routine> entered(capture.routines.size());
  Table<std::uint64_t, capture::Routine> effort(capture.routines.size());

  // Returns the size of the run.
  const auto learn = [&](const capture::Transfer& transfer, TraceId source) -> std::uint32_t {
    const capture::RoutineId id = capture.contexts[transfer.context].routine;
    const capture::Routine& routine = capture.routines[id];
    const capture::Run* run = run_at(routine, transfer.to);
    if (run == nullptr) return 0;
    entered[id].resize(routine.runs.size());
    entered[id][static_cast<std::size_t>(run - routine.runs.data())] = true;

    const Address bias = bias_of(capture, routine);
    const Trace::Edge edge{
        transfer.to - bias,
        transfer.arrival == Arrival::jump && !source ? Arrival::call : transfer.arrival, source,
        source ? transfer.from - bias : 0};
    std::vector<Trace::Edge>& edges = traces_[ids[id]].edges;
    const auto at = std::ranges::lower_bound(edges, edge);
    if (at == edges.end() || *at != edge) edges.insert(at, edge);
    return static_cast<std::uint32_t>(run->bytes.size());
  };

  Recent<3, std::uint32_t> sizes(cache_size_for(capture));
  for (std::uint32_t thread = 0; thread < capture.threads; ++thread) {
    for (const capture::Transfer& transfer : counts_of(thread).transfers) {
      if (transfer.count == 0) continue;
      const capture::RoutineId id = capture.contexts[transfer.context].routine;
      TraceId source = transfer.arrival == Arrival::branch ? ids[id] : TraceId{};
      if (transfer.arrival == Arrival::jump && transfer.source) {
        const capture::RoutineId other = capture.contexts[transfer.source].routine;
        if (capture.routines[other].module == capture.routines[id].module) source = ids[other];
      }
      const std::uint32_t size = sizes.get(key_of(capture, transfer, source.index),
                                           [&] { return learn(transfer, source); });
      if (transfer.count > 0) effort[id] += static_cast<std::uint64_t>(transfer.count) * size;
    }
  }

  for (const capture::RoutineId id : entered.ids()) {
    const capture::Routine& routine = capture.routines[id];
    Trace& trace = traces_[ids[id]];
    catalog_.add_effort(trace.module, effort[id]);
    for (std::size_t i = 0; i < entered[id].size(); ++i) {
      const capture::Run& run = routine.runs[i];
      if (entered[id][i]) add_run(trace, run.address - bias_of(capture, routine), run.bytes);
    }
  }
  return ids;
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
