// One launched program and its children as a tree of source-level contexts, with what each did.
//
// Functions, inlined functions and loops lie on the one tree, and every instruction is attributed
// to exactly one node: the innermost. Self and total values of rows are derived from this, not
// stored.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/id.hpp"
#include "base/probe_time.hpp"
#include "base/volume.hpp"
#include "dependence/terms.hpp"
#include "isa/operation.hpp"
#include "machine/constants.hpp"
#include "machine/roofs.hpp"
#include "memory/pattern.hpp"
#include "profile/stalls.hpp"

namespace eaves::profile {

struct Module {
  enum class Kind : std::uint8_t {
    file,
    vdso,
    kernel,
    generated,  // code that the program wrote to memory
    stand_in,   // holds rows that have no code
  };
  static constexpr std::array<std::string_view, 5> kind_names{"file", "vdso", "kernel", "generated",
                                                              "stand-in"};

  std::string path;      // for any kind but a file, a name in brackets
  std::string build_id;  // in hex; may be empty. A survey puts a checksum in place of none
  Kind kind = Kind::file;
};
using ModuleId = Id<Module>;

struct File {
  // What became of its source text, from the least that is known to the most.
  enum class Text : std::uint8_t {
    unknown,
    missing,    // it is the user's and matters, but was not found
    present,    // it was there, but none of it was wanted
    changed,    // it is not what the program was built from, and is withheld
    unchecked,  // a copy is shown that could not be fully checked
    found,
  };
  static constexpr std::array<std::string_view, 6> text_names{"",        "missing",   "present",
                                                              "changed", "unchecked", "found"};

  std::string path;
  std::string md5;  // in hex, if the compiler gave one. Several are joined, and match no text
  // When the oldest module that has code from it and no checksum was written, since 1970; or 0.
  std::int64_t built_ns = 0;
  Text text = Text::unknown;
};
using FileId = Id<File>;

struct Location {
  FileId file;
  std::uint32_t line = 0;  // 0 where unknown

  auto operator<=>(const Location&) const = default;
};

// A source function, inlined or not, or a row that takes the place of one.
struct Function {
  // All kinds but the first have a name in brackets, which is only for display.
  enum class Kind : std::uint8_t {
    named,
    unnamed,   // code without a symbol
    region,    // lies above the roots of all paths that ran in it. Its calls are its entries
    overhead,  // the root that takes the time which Eaves itself spends
    stand_in,  // any other row without code, such as "[signal]"
    waiting,   // the functions of an OpenMP runtime that spin, with all that they call
  };
  static constexpr std::array<std::string_view, 6> kind_names{"named",    "unnamed",  "region",
                                                              "overhead", "stand-in", "waiting"};

  std::string name;        // qualified, without parameters
  std::string parameters;  // such as "(int, double)", to tell overloads apart; may be empty
  ModuleId module;
  Location location;
  bool is_mpi = false;  // then all that runs beneath it is its own, the user's callbacks aside
  // The other functions that have this very code, as after a linker has folded them; one a line.
  std::string aliases;
  Kind kind = Kind::named;
  bool is_collective = false;  // of an MPI function
  bool is_python = false;      // its calls are not counted
};
using FunctionId = Id<Function>;

// A machine-code loop.
struct Loop {
  FunctionId function;  // the innermost source function that holds all of it
  ModuleId module;
  Address offset = 0;  // of its header, as an address in the module's file
  Location location;
  // For a loop in a library's header, if `location` is the user's line that led there.
  Location library_location;
};
using LoopId = Id<Loop>;

struct Node {
  enum class Kind : std::uint8_t { called, inlined, loop };

  Id<Node> parent;  // has a lower id; none for a root, which is always `called`
  Kind kind = Kind::called;
  FunctionId function;  // of a loop: that of the nearest function node above it
  LoopId loop;
  Location call_site;  // of a function. Calls from different places are different contexts
  // Some of the calls by this path were counted in a row of cold calls, so all its figures but the
  // FLOPs are lower bounds. This holds for all nodes beneath it too.
  bool is_partial = false;
  // Some of what it called was counted in such a row that is not beneath it. Its totals, but for
  // the FLOPs, are then lower bounds.
  bool lacks_callees = false;
};
using NodeId = Id<Node>;

struct Thread {
  std::int32_t pid = 0;
  std::uint32_t number = 0;  // within its process, from 0
};
using ThreadId = Id<Thread>;

// What one thread did in one node. There is at most one for each pair.
struct Tally {
  NodeId node;
  ThreadId thread;
  std::int64_t calls = 0;  // of a loop: entries. Unknown, and 0, for an inlined function
  std::int64_t iterations = 0;
  std::int64_t instructions = 0;
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;
  std::int64_t cpu_ns = 0;
  std::int64_t wait_ns = 0;
  std::int64_t samples = 0;
  std::int64_t first_ns = 0;  // CLOCK_MONOTONIC at the first and last sample; 0 without one
  std::int64_t last_ns = 0;
  ProbeTime probes;  // a part of `cpu_ns`, here and below
};

// Executed instructions of one class.
struct Mix {
  isa::Class kind;
  std::int64_t instructions = 0;
  std::int64_t operations = 0;
  std::int64_t masked_lanes = 0;  // lanes of the instructions that ran under a mask,
  std::int64_t active_lanes = 0;  // and how many of them were on
};

// The mix of a node, over all threads, by class. To keep large trees small, a node without
// floating-point, masked or much vector work lists only `integer` of the general-purpose classes;
// instructions that no class accounts for are general-purpose ones.
struct NodeMix {
  NodeId node;
  Mix mix;
};

// What the calls of one MPI function's node moved, over all threads. A nonblocking receive belongs
// to the call that posted it.
struct NodeMessages {
  NodeId node;
  std::int32_t rank = no_peer;  // as MPI told it; known wherever `peer` is
  std::int32_t peer = no_peer;
  Volume volume;
};

// What the code of one source line did, over all contexts and threads. Code without a line is
// gathered per function, with no location.
struct Line {
  FunctionId function;
  Location location;
  std::int64_t instructions = 0;
  std::int64_t flop = 0;
  std::int64_t advisor_flop = 0;
  std::int64_t bytes = 0;
  std::int64_t cpu_ns = 0;
  // For code that was inlined from a library's header: the user's function and line that called it.
  FunctionId user_function;
  Location user_location;
  ProbeTime probes;
};

// Source text around the lines that matter, so that a result opens without the sources.
struct Excerpt {
  Location location;
  std::string text;
};

// A basic block of hot code, over all contexts and threads. A call ends a block.
struct Block {
  ModuleId module;
  Address offset = 0;
  std::int64_t executions = 0;
};
using BlockId = Id<Block>;

// How often control went from the end of one block to the start of another, in the same call of
// a function. A call's edge leads to where it returned.
struct Edge {
  BlockId source;
  BlockId target;  // none for all the blocks that are not stored
  std::int64_t count = 0;
};

// An instruction of hot code, over all contexts and threads.
struct Disassembly {
  FunctionId function;  // the innermost
  LoopId loop;          // the innermost, if any
  ModuleId module;
  Address offset = 0;
  Location location;
  std::string text;
  std::int64_t executions = 0;
  std::int64_t cpu_ns = 0;
  ProbeTime probes;
  std::vector<std::uint8_t> bytes;  // empty in a result of format version 1
  BlockId block;                    // none if the listing has only a part of its block
  bool is_on_chain = false;         // the dependency chain that its loop was found to wait for
};

// The compiler and options of a module's disassembly, from `offset` up to the next such row.
struct Producer {
  ModuleId module;
  Address offset = 0;
  std::string text;
};

// How long a copy of a loop's own code took, or of a function's code outside loops, with all its
// data in L1 and all its branches predicted.
struct Experiment {
  enum class Variant : std::uint8_t {
    unchanged,
    no_chains,
    no_divisions,
    no_chains_or_divisions,
    interleaved,            // no chains, and unrolled
    no_repeated_divisions,  // by a divisor that was divided by before
    no_conversions,
    no_gathers,
    no_spills,
    no_branches,  // selects, which wait for the condition
    vectors_256,
    vectors_512,
  };
  static constexpr std::array<std::string_view, 12> variant_names{
      "unchanged",      "no-chains",
      "no-divisions",   "no-chains-or-divisions",
      "interleaved",    "no-repeated-divisions",
      "no-conversions", "no-gathers",
      "no-spills",      "no-branches",
      "vectors-256",    "vectors-512"};

  FunctionId function;
  LoopId loop;
  Variant variant = Variant::unchanged;
  std::int64_t instructions = 0;  // of the program, whose work the copy would do
  std::int64_t ns = 0;            // in this time
};

// How addresses were traced.
struct Tracing {
  std::string caches;  // that were modelled (memory/geometry.hpp); empty if nothing was traced
  bool exact = false;  // every access was traced, not bursts of them
  std::string loop;    // the function or loop that the user asked about, if any
  bool has_other_caches = false;  // than those of the machine that ran the program
};

// What an access went to.
struct Variable {
  enum class Kind : std::uint8_t { unknown, global, stack, heap, per_thread, in_register };
  static constexpr std::array<std::string_view, 6> kind_names{"",     "global",       "stack",
                                                              "heap", "thread-local", "register"};
  static constexpr std::string_view caller_separator = " < ";

  Kind kind = Kind::unknown;
  std::string name;       // may be empty
  Location allocated_at;  // of a heap block
  Address address = 0;    // at run time; of one of them, where there were several
  std::uint64_t bytes = 0;
  // The user's calls that led to `allocated_at`, innermost first: "init.c:9 < main.c:4".
  std::string callers;

  // What the source knows it by.
  [[nodiscard]] auto identity() const { return std::tuple(kind, name, allocated_at, callers); }
};

// A memory access as the source has it, over all contexts in which `site` is the nearest loop.
struct Access {
  enum class Direction : std::uint8_t { read, write, both };
  static constexpr std::array<std::string_view, 3> direction_names{"read", "write", "both"};

  LoopId site;
  FunctionId function;
  Location location;
  Direction direction = Direction::read;
  memory::Pattern pattern = memory::Pattern::uniform;
  std::int64_t stride_bytes = 0;  // unless it is irregular or a gather
  std::uint32_t element_bytes = 0;
  Variable variable;
  std::uint32_t twin = 0;  // tells apart rows that are alike but for the block that they go to

  std::int64_t count = 0;                                           // of instructions
  std::array<std::int64_t, memory::pattern_names.size()> counts{};  // by pattern

  using Key =
      std::tuple<LoopId, FunctionId, Location, Direction, memory::Pattern, std::int64_t,
                 std::tuple<Variable::Kind, std::string, Location, std::string>, std::uint32_t>;
  [[nodiscard]] Key key() const {
    return {site, function, location, direction, pattern, stride_bytes, variable.identity(), twin};
  }
  std::int64_t& count_of(memory::Pattern which) { return counts[static_cast<std::size_t>(which)]; }
  Access& operator+=(const Access& other);
};

// A modelled figure, for so many of a node's instructions. The others were not traced enough.
struct Estimate {
  std::int64_t value = 0;
  std::int64_t instructions = 0;

  Estimate& operator+=(const Estimate& other);
};

struct CacheTraffic {
  Estimate l1_misses;
  std::array<Estimate, 3> bytes{};  // that L2, L3 and DRAM gave or took
  // A sample of the lines that were brought into L1, and how much of them was used there.
  std::int64_t lines_fetched = 0;
  std::int64_t bytes_used = 0;

  CacheTraffic& operator+=(const CacheTraffic& other);
};

// Over all threads.
struct NodeTraffic {
  NodeId node;
  CacheTraffic traffic;
};

// Over all threads.
struct NodeStalls {
  NodeId node;
  Stalls stalls;
};

// A source line, and the variable if it has one, behind some of a node's stalls.
struct StallSource {
  enum class Kind : std::uint8_t {
    page_fault,
    misprediction,
    dependent_miss,
    independent_miss,  // that no prefetcher hides
    conflict_miss,
    false_sharing,
    true_sharing,
  };
  static constexpr std::array<std::string_view, 7> kind_names{
      "page-fault",    "misprediction", "dependent-miss", "independent-miss",
      "conflict-miss", "false-sharing", "true-sharing"};

  NodeId node;
  Kind kind = Kind::page_fault;
  Location location;
  Variable variable;
  std::int64_t weight = 0;  // compares it with others of its kind
};

// A memory operand of stored hot code, as one thread ran it in one context.
struct MemoryOperand {
  ModuleId module;
  Address offset = 0;        // of its instruction
  std::uint32_t number = 0;  // among that instruction's accesses, of which reads come first
  bool is_regular = false;
  std::int64_t step_bytes = 0;  // if so, from one iteration of the nearest machine loop to the next
  Address address = 0;          // in one iteration, which is the same for the operands of a loop
};

// As far as it was traced; 0 where it was not.
struct LoopSpan {
  LoopId loop;
  std::int64_t fewest_trips = 0;
  std::int64_t most_trips = 0;
  std::int64_t footprint_bytes = 0;  // in one process, with all that lies beneath the loop

  void add_trips(std::int64_t fewest, std::int64_t most);
};

// A dependence between the iterations of a loop, for one pair of instructions.
struct Dependence {
  struct End {
    FunctionId function;
    Location location;  // the user's line, even if the instruction is a library's
    ModuleId module;
    Address offset = 0;
  };

  LoopId loop;
  dependence::Type type = dependence::Type::read_after_write;
  dependence::Role role = dependence::Role::plain;
  dependence::Combiner combiner = dependence::Combiner::none;
  bool is_float = false;      // of a reduction
  bool is_forward = false;    // its source comes first within an iteration
  bool is_regular = false;    // both ends have the same stride, so its distance is fixed
  bool in_register = false;   // the machine code carries it in one, wherever the variable lies
  std::int64_t distance = 1;  // the least, in the source's iterations
  std::int64_t machine_distance = 1;  // 0 if both ends lie in one iteration of an unrolled loop
  End source;
  End sink;
  Variable variable;

  using Key = std::tuple<LoopId, dependence::Type, dependence::Role, ModuleId, Address, ModuleId,
                         Address, std::string>;
  [[nodiscard]] Key key() const {
    return {loop,          type,        role,        source.module,
            source.offset, sink.module, sink.offset, variable.name};
  }
  // That which binds most is the least.
  [[nodiscard]] auto binding_order() const {
    return std::tuple(role, type != dependence::Type::read_after_write, is_forward, distance,
                      variable.kind == Variable::Kind::unknown, type);
  }
};

// How much of a loop was watched for dependences, over all its contexts, and what its code is like.
struct LoopWatch {
  LoopId loop;
  std::int64_t unrolling = 1;   // the source's iterations in one of the machine's
  std::int64_t iterations = 0;  // of the source, that were watched
  std::int64_t window = 0;      // the most of them in a row
  // All iterations of the machine's loop in the contexts that leave no doubt.
  std::int64_t covered_iterations = 0;
  dependence::Doubt doubt = dependence::Doubt::none;  // about some other context
  bool outgrew_shadow = false;
  dependence::Obstacles obstacles;
  dependence::VectorUse vector_use;

  // Adds a context that was watched less. The facts about the code stay as they are.
  LoopWatch& operator+=(const LoopWatch& other);
};

// Work that ran but is not in the result, because of a pause or of --only.
struct Omission {
  std::string reason;  // in words, such as "while paused"
  std::int64_t flop = 0;
  std::int64_t instructions = 0;
  std::int64_t cpu_ns = 0;
};

// What ran, where, and how it ended.
struct Run {
  std::vector<std::string> command;
  std::string host;
  std::uint32_t cpus = 0;  // hardware threads that the whole job may use on this host; 0 if unknown
  std::int64_t started = 0;     // seconds since 1970
  std::int64_t elapsed_ns = 0;  // wall time of the program
  // As a shell gives it: 128 + N after signal N. -1 if nobody saw the program end.
  std::int32_t exit_code = -1;
  bool complete = false;
  bool counted = true;             // instructions, calls and bytes were measured
  bool timed = true;               // time was sampled
  std::uint32_t rank = 0;          // in MPI_COMM_WORLD
  std::uint32_t world_size = 1;    // how many files the whole result has
  std::string job;                 // equal in the ranks of one MPI job; empty outside one
  std::vector<std::string> notes;  // why it is incomplete, and anything else the user should know
  std::vector<Omission> omissions;
  std::vector<std::string> unmatched;  // the names given to --only that matched nothing
  bool only_is_ignored = false;        // none of those names matched, so all work was kept
};

struct Profile {
  Run run;
  machine::Machine machine;
  std::vector<machine::Roof> roofs;  // may be empty
  machine::Constants constants;

  Table<Module> modules;
  Table<File> files;
  Table<Function> functions;
  Table<Loop> loops;
  Table<Node> nodes;
  Table<Thread> threads;

  std::vector<Tally> tallies;
  std::vector<NodeMix> mixes;
  std::vector<NodeMessages> traffic;
  std::vector<Line> lines;
  std::vector<Excerpt> excerpts;
  Table<Block> blocks;
  std::vector<Edge> edges;
  std::vector<Disassembly> disassembly;
  std::vector<Producer> producers;
  std::vector<Experiment> experiments;

  Tracing tracing;
  std::vector<Access> accesses;  // the most frequent first
  std::vector<NodeTraffic> cache_traffic;
  std::vector<LoopSpan> spans;
  std::vector<NodeStalls> stalls;
  std::vector<StallSource> stall_sources;
  std::vector<MemoryOperand> operands;  // by module, offset and number
  std::vector<LoopWatch> watches;
  std::vector<Dependence> dependences;
};

}  // namespace eaves::profile
