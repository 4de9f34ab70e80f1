// What the engine recorded of one process image (a process between two execs), in the form that the
// rest of Eaves reads. It speaks of addresses only: names, lines and loops are worked out later.
//
// Executions are not stored per instruction. Code is cut into basic blocks, and the engine counts
// how often control arrived at the start of each. An instruction ran as often as the basic blocks
// that hold it were entered, added up.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/id.hpp"
#include "base/kernel_time.hpp"
#include "base/probe_time.hpp"
#include "base/volume.hpp"
#include "capture/python.hpp"
#include "capture/zone.hpp"

namespace eaves::capture {

// An ELF file that was mapped as code. Mapping it again makes another Module.
struct Module {
  std::string path;  // absolute, or "[vdso]"
  Address bias;      // run-time address minus address in the file
  // Of the file as it was mapped, to notice that it has been replaced since.
  std::uint64_t size;
  std::int64_t modified_ns;
  // The engine found no debug information for it, and has let its calls share contexts.
  bool is_lineless = false;
  bool is_interpreter = false;  // it is CPython, whose work is shown as that of Python functions
};
using ModuleId = Id<Module>;

// Straight-line code, from a place that control arrived at up to the next jump, branch, call,
// return or system call. Basic blocks may overlap; two that share an instruction end together. A
// basic block can also end on a plain instruction, and then a `branch` transfer leads to the one
// that follows.
struct BasicBlock {
  Address address;
  std::span<const std::uint8_t> bytes;  // valid while the Capture lives
  // A block that ends in a call or jump to a PLT stub may include the stub's instructions: an
  // indirect jump, and an endbr64 before it if there are two.
  std::uint8_t stub_instructions = 0;
  std::uint8_t last_bytes = 0;

  [[nodiscard]] Address last() const { return address + bytes.size() - last_bytes; }  // instruction
};

// Machine code that the engine took for one function: the range of one unwind entry or sized
// symbol, or, where there is neither, all that is reached by jumps from one call target. The latter
// can span several symbols. Code that is rewritten or reloaded becomes a new Routine.
struct Routine {
  ModuleId module;                       // none for generated code
  Address entry;                         // the start of that range, or that call target
  bool has_unwind_entry;                 // or a sized symbol
  std::vector<BasicBlock> basic_blocks;  // by address; some may never have been entered

  // If it is a binding of an MPI function: the C name, and the module that has the C function.
  std::string mpi_name;
  ModuleId mpi_module;
  bool is_mpi_callback = false;  // the program has given it to MPI to call
};
using RoutineId = Id<Routine>;

// An ELF file by which a JIT compiler has described its code, through GDB's interface.
struct JitObject {
  std::span<const std::uint8_t> bytes;  // valid while the Capture lives
  std::size_t routines_before;          // how many routines had been reached by then
};

// How a context came to lie beneath its parent.
enum class Origin : std::uint8_t {
  thread,    // a root: the first code of a process or a thread, or code whose caller is unknown
  call,      // `site` called it
  jump,      // `site` jumped to it: a tail call, a PLT stub's jump, or a jump to a cold part
  signal,    // a root: a signal handler
  region,    // an OpenMP body, run by any thread; the parent is the runtime call that opened it
  task,      // the same for TBB, OpenBLAS and std::async, whose bodies are functions of their own
  overflow,  // a root: stands for all calls of its routine that came past a limit
  own,       // a root: a call that the engine had the program make; nothing under it has counts
  unknown,   // a root: the outermost frame that a survey could find, of a stack that goes on
  cold,      // stands for the calls of its routine, anywhere beneath the parent, that were not kept
  interpreter,  // a root: holds one context for each routine that an interpreter runs for itself
  python,       // runs no code, and stands for a line on a Python call path (PythonLine)
  extension,    // the interpreter called it, on the line that its parent stands for
};

// Whether the parent may have run on another thread.
constexpr bool is_handed_over(Origin origin) {
  return origin == Origin::region || origin == Origin::task;
}

// A routine on one call path. All threads share these. Recursion is folded onto an ancestor
// wherever that leaves the routines and loops on the path as they are.
struct Context {
  Id<Context> parent;  // has a lower id
  RoutineId routine;
  Origin origin;
  // An instruction of the parent's routine, for `call` and `jump`; otherwise 0. In a lineless
  // module, a call outside all loops may stand for other such calls.
  Address site;
};
using ContextId = Id<Context>;

// The instruction `site` of `caller` has made a call that is counted in a context of Origin::cold.
struct ColdCall {
  ContextId caller;
  ContextId callee;
  Address site;
};

// A context that takes one of OpenMP's locks, or releases one.
struct LockCall {
  Address lock;  // the first that it took; a runtime's global lock is known by its function
  ContextId context;
  bool releases;
};

enum class Arrival : std::uint8_t {
  branch,  // from the instruction `from` in the same context, by a jump or by falling through
  call,    // by a call (a folded recursive one too), or as a handler, a thread or an OpenMP body
  jump,    // by a jump from the instruction `from` in another context, whose routine is `source`
  resume,  // where it had left off: by a return, a longjmp, an exception, or after a signal
};

// An edge by which control arrives at the basic block that starts at `to`, in any context of
// `routine`.
struct Edge {
  RoutineId routine;
  RoutineId source;  // of a jump
  Arrival arrival;
  Address from;  // of a branch or a jump
  Address to;
  // A cold call within a module that may have a debug file also has `from`, in this routine.
  RoutineId cold_caller;

  bool operator==(const Edge&) const = default;
};
using EdgeId = Id<Edge>;

// The edge was taken `count` times. A basic block that was left in the middle shows as a
// negative `resume` at the first instruction that did not run.
struct Transfer {
  ContextId context;
  EdgeId edge;
  std::int64_t count;
};

// The sum of what an instruction's value probe measured (x86/value_probe.hpp). One instruction may
// have several.
struct ProbeValue {
  // In place of an instruction: the sum is how often the context's innermost region was begun.
  static constexpr Address region_entries = 0;
  // Likewise: the sum is added to the context's calls. It moves a call that was under way when its
  // path was given contexts.
  static constexpr Address moved_calls = 1;

  ContextId context;
  Address instruction;
  std::int64_t sum;
};

struct Time {
  ContextId context;
  Address instruction;  // inside one of the routine's basic blocks
  std::int64_t cpu_ns;
  std::int64_t wait_ns;
  std::int64_t samples;
  std::int64_t first_ns;  // CLOCK_MONOTONIC at the first and last sample; 0 without one
  std::int64_t last_ns;
  ProbeTime probes;   // a part of `cpu_ns`
  KernelTime kernel;  // likewise

  Time& operator+=(const Time& other);
};

// Where a thread was from its previous moment up to this one. A thread keeps a bounded number of
// these, so in a long run they are an even sample of its wall time.
struct Moment {
  enum class Kind : std::uint8_t { start, running, waiting };  // a start has no place

  std::int64_t ns;  // CLOCK_MONOTONIC
  Address instruction;
  ContextId context;
  Kind kind;
  std::int64_t blocked_ns = 0;  // of `waiting`: for how long before `ns`
  std::int64_t ticks = 0;       // `ns` on the clock of events
};

// An MPI communicator. Its id is the same in all its members.
struct Communicator {
  std::uint64_t id;
  std::uint32_t group;  // an index into Capture::groups
};

// What the MPI calls of one context moved between two world ranks, either of which may be no_peer.
struct Messages {
  ContextId context;
  std::int32_t rank;
  std::int32_t peer;
  Volume volume;
};

// How often the interpreter ran one of its own FLOP instructions for a context of Origin::python.
// The interpreter's context has counted these executions too.
struct PythonFlops {
  ContextId context;
  std::span<const std::uint8_t> instruction;
  std::int64_t count;
};

// The counts of one thread. A thread that starts after another has ended may continue its counts.
// The same key can occur more than once in a list.
struct ThreadCounts {
  std::vector<Transfer> transfers;  // those of a context together, and without the implied ones
  std::vector<ProbeValue> probe_values;
  std::vector<Time> times;
  std::vector<Messages> messages;
  std::vector<PythonFlops> python_flops;
  std::vector<Moment> moments;  // in order
  std::int64_t own_ns = 0;      // CPU time spent in the engine and in the probes of baseline code
  Moment latest{};              // only its two times are set
  bool lacks_timer = false;     // the kernel gave it none, so it has no samples
};

enum class Ending : std::uint8_t {
  cut_short,  // still running, or killed without notice: sums may be off by one, even below zero
  exited,
  replaced,   // by exec
  signalled,  // the counts are exact up to the signal
};

struct MemoryTrace;
struct ThreadEvents;

struct Capture {
  std::string program;  // the executable's absolute path
  std::int32_t pid = 0;
  std::int64_t start_ns = 0;  // CLOCK_MONOTONIC
  Ending ending = Ending::cut_short;
  bool counts_lost = false;        // something ran uncounted; a note says what
  bool is_counted = true;          // if not, transfers only say which edges exist
  std::vector<std::string> notes;  // sentences for the user

  Table<Module> modules;
  Table<Routine> routines;
  std::vector<JitObject> jit_objects;
  std::vector<std::string> jitdumps;  // the paths of those that the process announced
  Table<Edge> edges;                  // some may never have been taken, and some may be alike
  std::vector<EdgeId> implied;        // have no counts of their own (implied.hpp)
  Table<Context> contexts;  // a forked child inherits its parent's, so many may have no counts
  Table<PythonFunction> python_functions;
  Table<PythonFrame> python_frames;
  std::vector<ColdCall> cold_calls;
  // Recursion that would have been folded onto these contexts, or beneath them, was counted as
  // cold.
  std::vector<ContextId> partial_contexts;
  // The pause and region state of each root context, which holds for its whole tree. A root outside
  // all pauses and regions has no entry.
  std::map<ContextId, Zone> zones;

  // Threads are read one at a time, so that many threads need no more memory than one.
  std::uint32_t threads = 0;
  std::function<ThreadCounts(std::uint32_t thread)> counts_of;

  std::set<std::uint32_t> helpers;  // the threads that MPI has started for itself

  // The events of a thread (event_file.hpp), given the ticks at the end of the process.
  std::function<ThreadEvents(std::uint32_t thread, std::int64_t end)> events_of;
  std::vector<LockCall> lock_calls;
  std::vector<Communicator> communicators;        // all but the world, which is number 0
  std::vector<std::vector<std::int32_t>> groups;  // world ranks; none stands for all

  // These are set only if memory accesses were traced (memory_trace.hpp).
  std::function<MemoryTrace(std::uint32_t thread)> memory_trace_of;
  std::string caches;  // that were modelled
  bool traced_all = false;
};

// Reads the image whose journal is `path`. Fails if it is damaged.
Capture read_capture(const std::filesystem::path& path);

// The journals in a capture folder, oldest first.
std::vector<std::filesystem::path> journals_in(const std::filesystem::path& folder);

// What MPI has told a process of its place in MPI_COMM_WORLD.
struct MpiWorld {
  std::int32_t rank = 0;
  std::int32_t size = 0;  // 0 until MPI is initialised

  bool operator==(const MpiWorld&) const = default;
};

// Returns nothing unless some process of a capture folder has used MPI, and all that did agree.
std::optional<MpiWorld> mpi_world_in(const std::filesystem::path& folder);

// The processes that have written to a capture folder and are still running.
std::vector<std::int32_t> live_processes(const std::filesystem::path& folder);

}  // namespace eaves::capture
