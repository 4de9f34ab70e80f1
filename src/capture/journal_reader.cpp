#include "capture/journal_reader.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/index.hpp"

namespace eaves::capture {
namespace {

namespace fs = std::filesystem;
using Bytes = std::span<const std::uint8_t>;

// A journal lies in the program's address space, where a wild store can reach it: trust no index.
class JournalReader {
 public:
  JournalReader(Capture& capture, Source& source) : capture_(capture), source_(source) {}

  // Reads the first `limit` bytes of a journal, after those that it inherits.
  format::Header read(const fs::path& path, std::uint64_t limit) {
    Bytes bytes = source_.journals.emplace_back(path).head();
    if (bytes.empty()) return {.counts_lost = true};
    const std::size_t size = bytes.size();
    auto header = take<format::Header>(bytes);
    header.parent_file.back() = '\0';
    if (header.inherited_size != 0) {
      const fs::path parent = path.parent_path() / fs::path(header.parent_file.data()).filename();
      check(parent < path);
      read(parent, header.inherited_size);
      capture_.notes.clear();
      capture_.helpers.clear();
    }
    const std::uint64_t end = std::min(limit, header.size);
    check(end >= sizeof header && end <= size);
    make_room(end);
    for (bytes = bytes.first(end - sizeof header); !bytes.empty();) {
      const auto head = take<format::RecordHead>(bytes);
      check(head.size <= bytes.size());
      read_record(head.type, bytes.first(head.size));
      bytes = bytes.subspan(head.size);
    }
    return header;
  }

 private:
  static void check(bool sound) {
    if (!sound) fail("the record of what the program ran is damaged");
  }

  // Reserved memory costs nothing until it is used, whereas growing a vector touches twice as much.
  void make_room(std::uint64_t journal_bytes) {
    const std::size_t records = journal_bytes / sizeof(format::ContextRecord) / 2;
    capture_.contexts.reserve(records);
    capture_.edges.reserve(2 * records);
    capture_.implied.reserve(records);
    source_.counter_map.tallies.reserve(2 * records);
    source_.counter_map.frames.reserve(records);
    source_.counter_map.pages.reserve(2 * records);
  }

  template <typename T>
  static T take(Bytes& bytes) {
    check(bytes.size() >= sizeof(T));
    T value;
    std::memcpy(&value, bytes.data(), sizeof value);
    bytes = bytes.subspan(sizeof value);
    return value;
  }

  template <typename T>
  static T& row(std::vector<T>& table, std::uint32_t index) {
    check(index < table.size());
    return table[index];
  }

  EdgeId intern(const Edge& edge) {
    return edges_.intern(
        hash_of(edge.routine.index, edge.to, edge.from, edge.arrival),
        [&](EdgeId id) { return capture_.edges[id] == edge; },
        [&] { return capture_.edges.add(edge); });
  }

  EdgeId edge_of(RoutineId routine, Arrival arrival, RoutineId source, Address from, Address to) {
    const bool has_from = arrival == Arrival::branch || arrival == Arrival::jump;
    return intern({routine, arrival == Arrival::jump ? source : RoutineId{}, arrival,
                   has_from ? from : 0, to});
  }

  CounterMap::Entry entry_of(const format::Meaning& meaning) {
    using Kind = format::Meaning::Kind;
    if (meaning.kind == Kind::nothing) return {};
    const RoutineId routine = row(capture_.contexts, meaning.context.index).routine;
    const RoutineId source = row(capture_.contexts, meaning.source.index).routine;
    if (meaning.kind == Kind::probe_value) return {meaning.context, {}, meaning.from};
    const ModuleId module = capture_.routines[routine].module;
    if (is_cold_call(meaning) && module && !capture_.modules[module].is_lineless &&
        module == capture_.routines[source].module)
      return {meaning.context,
              intern({routine, {}, Arrival::call, meaning.from, meaning.to, source})};
    return {meaning.context, edge_of(routine, meaning.arrival, source, meaning.from, meaning.to)};
  }

  void read_context(const format::ContextRecord& record) {
    CounterMap& counter_map = source_.counter_map;
    const auto [site, parent, routine, first_page, origin, call_length] = record;
    const Address entry = row(capture_.routines, routine.index).entry;
    check(origin != Origin::cold || parent);
    const Id<PythonFrame> python_frame =
        origin == Origin::python ? PythonLine::unpack(site).frame : Id<PythonFrame>{};
    check(!python_frame || python_frame.index < capture_.python_frames.size());
    CounterMap::Frame frame{routine};
    if (parent) {
      const CounterMap::Frame& above = row(counter_map.frames, parent.index);
      if (origin == Origin::jump) {
        frame = {routine, edge_of(routine, Arrival::jump, above.routine, site, entry), above.caller,
                 above.back};
      } else if (call_length != 0) {
        frame = {routine, edge_of(routine, Arrival::call, {}, 0, entry), parent,
                 edge_of(above.routine, Arrival::resume, {}, 0, site + call_length)};
      }
    }
    const ContextId id = capture_.contexts.add({parent, routine, origin, site});
    counter_map.frames.add(frame);
    counter_map.pages.push_back({id, 0, first_page});
    if (origin == Origin::own || counter_map.own.contains(parent)) counter_map.own.insert(id);
  }

  [[nodiscard]] bool is_cold_call(const format::Meaning& meaning) const {
    return meaning.kind == format::Meaning::Kind::transfer && meaning.arrival == Arrival::call &&
           capture_.contexts[meaning.context].origin == Origin::cold;
  }

  void read_slot(const format::SlotRecord& slot) {
    const EdgeId edge =
        slot.to != 0 ? capture_.edges.add({slot.routine, {}, Arrival::branch, slot.from, slot.to})
                     : EdgeId{};
    row(source_.counter_map.slots, slot.routine.index).push_back({{}, edge, slot.from});
  }

  void read_network(Bytes bytes) {
    CounterMap::Network network{take<format::NetworkRecord>(bytes).nodes, {}};
    check(network.nodes <= bytes.size());
    network.arcs.reserve(bytes.size() / sizeof(format::Arc));
    while (!bytes.empty()) {
      const auto arc = take<format::Arc>(bytes);
      check(arc.from < network.nodes && arc.to < network.nodes && arc.unit != 0);
      network.arcs.push_back({{entry_of(arc.meaning), arc.counter}, arc.from, arc.to, arc.unit});
    }
    source_.counter_map.networks.push_back(std::move(network));
  }

  void read_record(format::Type type, Bytes bytes) {
    using namespace format;
    CounterMap& counter_map = source_.counter_map;
    const auto text = [&] { return std::string(bytes.begin(), bytes.end()); };
    switch (type) {
      case Type::program:
        take<ProgramRecord>(bytes);
        capture_.program = text();
        return;
      case Type::note:
        if (!take<NoteRecord>(bytes).withdrawn) capture_.notes.push_back(text());
        return;
      case Type::module: {
        const auto module = take<ModuleRecord>(bytes);
        capture_.modules.add(
            {text(), module.bias, module.size, module.modified_ns, module.is_lineless});
        return;
      }
      case Type::jit_object:
        take<JitObjectRecord>(bytes);
        return capture_.jit_objects.push_back({bytes, capture_.routines.size()});
      case Type::jitdump: take<JitdumpRecord>(bytes); return capture_.jitdumps.push_back(text());
      case Type::routine: {
        const auto routine = take<RoutineRecord>(bytes);
        check(!routine.module || routine.module.index < capture_.modules.size());
        capture_.routines.add({routine.module, routine.entry, routine.bounded, {}});
        counter_map.basic_blocks.emplace_back();
        counter_map.slots.emplace_back();
        return;
      }
      case Type::basic_block: {
        const auto basic_block = take<BasicBlockRecord>(bytes);
        row(counter_map.basic_blocks, basic_block.routine.index)
            .push_back({basic_block.address, bytes, basic_block.stub_instructions,
                        basic_block.last_bytes});
        return check(basic_block.stub_instructions <= 2 && basic_block.last_bytes <= bytes.size());
      }
      case Type::context: return read_context(take<ContextRecord>(bytes));
      case Type::zone: {
        const auto zone = take<ZoneRecord>(bytes);
        capture_.zones[zone.root] = {zone.paused, text()};
        return;
      }
      case Type::partial:
        capture_.partial_contexts.push_back(take<PartialRecord>(bytes).context);
        return check(capture_.partial_contexts.back().index < capture_.contexts.size());
      case Type::slot: return read_slot(take<SlotRecord>(bytes));
      case Type::implied: {
        const auto [from, to, routine] = take<ImpliedRecord>(bytes);
        capture_.implied.push_back(capture_.edges.add({routine, {}, Arrival::branch, from, to}));
        return check(routine.index < capture_.routines.size());
      }
      case Type::page:
        counter_map.pages.push_back(take<PageRecord>(bytes));
        return check(counter_map.pages.back().context.index < capture_.contexts.size());
      case Type::tally: {
        const auto tally = take<TallyRecord>(bytes);
        counter_map.tallies.push_back({entry_of(tally.meaning), tally.counter});
        if (const Meaning& call = tally.meaning; is_cold_call(call))
          capture_.cold_calls.push_back({call.source, call.context, call.from});
        return;
      }
      case Type::mpi_routine: {
        const auto record = take<MpiRoutineRecord>(bytes);
        Routine& routine = row(capture_.routines, record.routine.index);
        routine.is_mpi_callback = routine.is_mpi_callback || bytes.empty();
        if (bytes.empty()) return;
        routine.mpi_name = text();
        routine.mpi_module = record.module;
        return check(record.module.index < capture_.modules.size());
      }
      case Type::interpreter:
        row(capture_.modules, take<InterpreterRecord>(bytes).module.index).is_interpreter = true;
        return;
      case Type::python_function: {
        const auto function = take<PythonFunctionRecord>(bytes);
        const std::string both = text();
        capture_.python_functions.add({both.substr(0, both.find('\0')),
                                       both.substr(both.find('\0') + 1), function.first_line,
                                       function.is_qualified});
        return;
      }
      case Type::python_frame: {
        const PythonFrame frame = take<PythonFrameRecord>(bytes).frame;
        check(!frame.parent || frame.parent.index < capture_.python_frames.size());
        capture_.python_frames.add(frame);
        return check(frame.function.index < capture_.python_functions.size());
      }
      case Type::python_flop: {
        const auto flop = take<PythonFlopRecord>(bytes);
        counter_map.python_flops.push_back({{flop.context, bytes}, flop.counter});
        return check(flop.context.index < capture_.contexts.size());
      }
      case Type::messages:
        counter_map.messages.push_back(take<MessagesRecord>(bytes));
        return check(counter_map.messages.back().context.index < capture_.contexts.size());
      case Type::group: {
        take<GroupRecord>(bytes);
        std::vector<std::int32_t>& members = capture_.groups.emplace_back();
        while (!bytes.empty()) members.push_back(take<std::int32_t>(bytes));
        return;
      }
      case Type::communicator:
        capture_.communicators.push_back(take<CommunicatorRecord>(bytes));
        return check(capture_.communicators.back().group < capture_.groups.size());
      case Type::helper: return void(capture_.helpers.insert(take<HelperRecord>(bytes).thread));
      case Type::lock_call:
        capture_.lock_calls.push_back(take<LockCallRecord>(bytes).call);
        return check(capture_.lock_calls.back().context.index < capture_.contexts.size());
      case Type::tracing:
        capture_.traced_all = take<TracingRecord>(bytes).exact;
        capture_.caches = text();
        return;
      case Type::cell:
        source_.cells.push_back(take<CellRecord>(bytes));
        return check(source_.cells.back().context.index < capture_.contexts.size());
      case Type::network: return read_network(bytes);
      case Type::leak: {
        const auto leak = take<LeakRecord>(bytes);
        CounterMap::Network& network = row(counter_map.networks, leak.network);
        check(leak.node < network.nodes);
        network.arcs.push_back({{{}, leak.counter}, leak.node, 0});
        return;
      }
    }
    check(false);
  }

  Capture& capture_;
  Source& source_;
  Index<Edge> edges_;
};

// If a thread was stopped inside a basic block and never resumed, the instructions that it did not
// reach become a block of their own.
void complete_basic_blocks(const Capture& capture, CounterMap& counter_map) {
  for (std::vector<BasicBlock>& basic_blocks : counter_map.basic_blocks)
    std::ranges::sort(basic_blocks, {}, &BasicBlock::address);
  for (const CounterMap::Tally& tally : counter_map.tallies) {
    if (!tally.entry.edge) continue;
    const Edge& edge = capture.edges[tally.entry.edge];
    std::vector<BasicBlock>& basic_blocks = counter_map.basic_blocks[edge.routine];
    const BasicBlock* whole =
        edge.arrival == Arrival::resume ? basic_block_holding(basic_blocks, edge.to) : nullptr;
    if (whole == nullptr || whole->address == edge.to) continue;
    const BasicBlock rest{edge.to, whole->bytes.subspan(edge.to - whole->address),
                          whole->stub_instructions, whole->last_bytes};
    basic_blocks.insert(std::ranges::upper_bound(basic_blocks, edge.to, {}, &BasicBlock::address),
                        rest);
  }
}

}  // namespace

format::Header read_journal(const fs::path& path, Capture& capture, Source& source) {
  const format::Header header = JournalReader(capture, source).read(path, UINT64_MAX);
  complete_basic_blocks(capture, source.counter_map);
  for (const RoutineId id : capture.routines.ids())
    capture.routines[id].basic_blocks = source.counter_map.basic_blocks[id];
  return header;
}

}  // namespace eaves::capture
