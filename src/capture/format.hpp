// The files that the engine writes for one process image. They are mapped into the process and
// written in place, so they hold what ran however the process ends. They outlive a
// collection only if that was killed, and only the Eaves that wrote them reads them.
//
//   STEM.journal   a Header, then records that are only ever appended. It says what counters mean.
//   STEM.N.counts  thread N's counters. Every thread has each counter at the same offset.
//   STEM.N.times   a TimesHeader, thread N's Moments, and its TimeCells.
//   STEM.N.events  thread N's events, if it has any (event_file.hpp).
//
// The files are sparse and far longer than their contents.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "base/id.hpp"
#include "capture/capture.hpp"

namespace eaves::capture::format {

// Changes whenever these files do.
constexpr int revision = 6;

// The offset of a 64-bit counter in a counts file, or 0 for none.
using Counter = std::uint32_t;

inline std::string counts_path(const std::string& stem, std::uint32_t thread) {
  return stem + '.' + std::to_string(thread) + ".counts";
}
inline std::string times_path(const std::string& stem, std::uint32_t thread) {
  return stem + '.' + std::to_string(thread) + ".times";
}
constexpr const char* journal_extension = ".journal";

struct Header {
  std::uint64_t size;  // up to the end of the last whole record
  std::int64_t start_ns;
  std::int32_t pid;
  std::uint32_t threads;
  Ending ending;
  bool counts_lost;
  // A forked child's records continue the first `inherited_size` bytes of its parent's journal.
  std::uint64_t inherited_size;
  std::array<char, 64> parent_file;
  MpiWorld mpi_world;
};

// A record is a RecordHead, one of the structs below, and for some of them a tail. Nothing is
// aligned. Modules, routines, contexts and networks are numbered in the order of their records.
enum class Type : std::uint8_t {
  program,
  note,
  module,
  routine,
  basic_block,
  context,
  zone,
  partial,
  jit_object,
  jitdump,
  interpreter,
  python_function,
  python_frame,
  python_flop,
  slot,
  implied,
  page,
  tally,
  network,
  leak,
  mpi_routine,
  messages,
  group,
  communicator,
  helper,
  lock_call,
  tracing,  // this record and the next are in memory_trace.hpp
  cell,
};

struct RecordHead {
  Type type : 8;
  std::uint32_t size : 24;  // of what follows
};

struct ProgramRecord {  // tail: the path
  static constexpr Type type = Type::program;
};

struct NoteRecord {  // tail: the sentence
  static constexpr Type type = Type::note;
  bool withdrawn;
};

struct ModuleRecord {  // tail: the path
  static constexpr Type type = Type::module;
  Address bias;
  std::uint64_t size;
  std::int64_t modified_ns;
  bool is_lineless;
};

struct JitObjectRecord {  // tail: the ELF file
  static constexpr Type type = Type::jit_object;
};

struct JitdumpRecord {  // tail: the path
  static constexpr Type type = Type::jitdump;
};

struct RoutineRecord {
  static constexpr Type type = Type::routine;
  Address entry;
  ModuleId module;
  bool bounded;
};

struct BasicBlockRecord {  // tail: the code
  static constexpr Type type = Type::basic_block;
  Address address;
  RoutineId routine;
  std::uint8_t stub_instructions;
  std::uint8_t last_bytes;  // of its last instruction
};

struct ContextRecord {
  static constexpr Type type = Type::context;
  Address site;
  ContextId parent;
  RoutineId routine;
  Counter first_page;
  Origin origin;
  std::uint8_t call_length;  // of the instruction at `site`, if that is a call
};

struct ZoneRecord {  // tail: the regions
  static constexpr Type type = Type::zone;
  ContextId root;
  bool paused;
};

struct PartialRecord {  // see Capture::partial_contexts
  static constexpr Type type = Type::partial;
  ContextId context;
};

struct LockCallRecord {
  static constexpr Type type = Type::lock_call;
  LockCall call;
};

// The meaning of a counted number: a Transfer's count, or the ProbeValue of the instruction `from`.
struct Meaning {
  enum class Kind : std::uint8_t { nothing, transfer, probe_value };

  Address from;
  Address to;
  ContextId context;
  ContextId source;
  Kind kind;
  Arrival arrival;
};

// Code that serves all contexts of a routine counts in slots, numbered per routine. Each context
// has its own counters for them, in pages that it gets as it needs them.
constexpr std::uint32_t slots_per_page = 8;

// The first slots have no records. They mean the same in every context that has a `site`.
constexpr std::uint32_t entry_slot = 0;  // counts arrivals from the site at the routine's entry
// Counts returns to the instruction after the call that led here, directly or through tail calls.
constexpr std::uint32_t return_slot = 1;
constexpr std::uint32_t fixed_slots = 2;

struct SlotRecord {  // a branch; or without `to`, a probe value; or without either, no count at all
  static constexpr Type type = Type::slot;
  Address from;
  Address to;
  RoutineId routine;
};

// A forward edge that needs no counter: it was taken whenever its instruction ran, except for what
// is counted as leaving from there, along this edge or another. It is the edge that was taken
// first, which is usually the most frequent one. A branch without `to` is one that left by no edge.
struct ImpliedRecord {
  static constexpr Type type = Type::implied;
  Address from;
  Address to;
  RoutineId routine;
};

struct PageRecord {
  static constexpr Type type = Type::page;
  ContextId context;
  std::uint32_t page;
  Counter first;
};

struct TallyRecord {
  static constexpr Type type = Type::tally;
  Meaning meaning;
  Counter counter;
};

// Optimised code counts only some arcs of its flow network; the others follow from them
// (flow/circulation.hpp). Node 0 stands for all other code.
struct Arc {
  Meaning meaning;
  std::uint32_t from;
  std::uint32_t to;
  Counter counter;
  std::int32_t unit = 1;  // what each pass adds to the counter
};

struct NetworkRecord {  // tail: the Arcs
  static constexpr Type type = Type::network;
  std::uint32_t nodes;
};

// Adds an arc from `node` to node 0, which counts the threads that were stopped at `node`.
struct LeakRecord {
  static constexpr Type type = Type::leak;
  std::uint32_t network;
  std::uint32_t node;
  Counter counter;
};

struct MpiRoutineRecord {  // tail: the C name, or nothing for a callback
  static constexpr Type type = Type::mpi_routine;
  RoutineId routine;
  ModuleId module;
};

struct InterpreterRecord {
  static constexpr Type type = Type::interpreter;
  ModuleId module;
};

struct PythonFunctionRecord {  // tail: the name, a NUL and the file
  static constexpr Type type = Type::python_function;
  std::uint32_t first_line;
  bool is_qualified;
};

struct PythonFrameRecord {
  static constexpr Type type = Type::python_frame;
  PythonFrame frame;
};

struct PythonFlopRecord {  // tail: the instruction
  static constexpr Type type = Type::python_flop;
  ContextId context;
  Counter counter;
};

struct MessagesRecord {
  static constexpr Type type = Type::messages;
  ContextId context;
  std::int32_t rank;
  std::int32_t peer;
  Counter first;  // of the fields of a Volume
};

struct GroupRecord {  // tail: the world ranks of a communicator's members
  static constexpr Type type = Type::group;
};

struct CommunicatorRecord : Communicator {
  static constexpr Type type = Type::communicator;
};

struct HelperRecord {
  static constexpr Type type = Type::helper;
  std::uint32_t thread;
};

struct TimesHeader {
  std::int64_t own_ns;
  std::uint64_t cells;
  std::uint32_t moments;
  bool lacks_timer;
  Moment latest;  // holds the last times at which the thread was seen
};

// The parts of a times file. Each is written from its start, and is followed by a hole.
constexpr std::size_t time_cells_offset = 512 * std::size_t{1024};
constexpr std::size_t most_moments = (time_cells_offset - sizeof(TimesHeader)) / sizeof(Moment);

struct TimeCell {
  Time time;           // its `instruction` may be any byte of the instruction
  std::uint32_t next;  // the engine's own
};

}  // namespace eaves::capture::format
