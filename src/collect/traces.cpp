#include "collect/traces.hpp"

#include <algorithm>
#include <set>

#include "binary/symbol_name.hpp"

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

// What one image did with one run. The same few edges lead to it in most contexts.
struct RunUse {
  bool entered = false;
  Trace::Edge latest{};
};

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
  Table<std::vector<RunUse>, capture::Routine> uses(capture.routines.size());

  const auto add_transfer = [&](const capture::Transfer& transfer) {
    const capture::RoutineId id = capture.contexts[transfer.context].routine;
    const capture::Routine& routine = capture.routines[id];
    const capture::Run* run = run_at(routine, transfer.to);
    if (run == nullptr || transfer.count == 0) return;
    Trace& trace = traces_[ids[id]];
    if (transfer.count > 0) {
      catalog_.add_effort(trace.module,
                          static_cast<std::uint64_t>(transfer.count) * run->bytes.size());
    }

    const Address bias = bias_of(capture, routine);
    Trace::Edge edge{transfer.to - bias, transfer.arrival};
    if (transfer.arrival == Arrival::branch) edge.source = ids[id];
    if (transfer.arrival == Arrival::jump && transfer.source) {
      const capture::RoutineId source = capture.contexts[transfer.source].routine;
      if (capture.routines[source].module == routine.module) edge.source = ids[source];
    }
    if (edge.source) {
      edge.from = transfer.from - bias;
    } else if (edge.arrival == Arrival::jump) {
      edge.arrival = Arrival::call;
    }
    uses[id].resize(routine.runs.size());
    RunUse& use = uses[id][static_cast<std::size_t>(run - routine.runs.data())];
    if (use.entered && use.latest == edge) return;
    use = {true, edge};
    const auto at = std::ranges::lower_bound(trace.edges, edge);
    if (at == trace.edges.end() || *at != edge) trace.edges.insert(at, edge);
  };
  for (std::uint32_t thread = 0; thread < capture.threads; ++thread) {
    std::ranges::for_each(counts_of(thread).transfers, add_transfer);
  }

  for (const capture::RoutineId id : uses.ids()) {
    const capture::Routine& routine = capture.routines[id];
    for (std::size_t i = 0; i < uses[id].size(); ++i) {
      if (!uses[id][i].entered) continue;
      const capture::Run& run = routine.runs[i];
      add_run(traces_[ids[id]], run.address - bias_of(capture, routine), run.bytes);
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
