// A whole result as the views see it: the trees of all threads, processes and ranks merged into
// one.
//
// A Context is a top-down row and a Code a bottom-up row. Both get their figures from the same
// tree through attribute(), so they always agree.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/id.hpp"
#include "profile/ownership.hpp"
#include "profile/profile.hpp"
#include "views/model/cost.hpp"
#include "views/model/traffic.hpp"

namespace eaves::views {

using profile::Location;

// Says how a row's CPU time was spread over threads and over the wall clock (timeline.hpp).
struct Timing {
  std::int64_t elapsed_ns = 0;  // of the slowest host
  std::uint32_t threads = 0;    // the most that ran at once on a host, summed over hosts
  std::uint32_t hosts = 0;      // that have a sample; in a very large job, one may count twice
};

// A cost with the timing that its rates need.
struct TimedCost : Cost {
  Timing timing;
};

// Counts instructions by class, sorted by class.
struct Mixes : std::vector<profile::Mix> {
  void add(const profile::Mix& mix);
  Mixes& operator+=(const Mixes& other);
};

// A member is what the load is balanced between: a thread, a rank, a node or the whole job.
struct Member {
  std::string name;
  std::uint32_t rank = 0;  // its first
  std::string host;
  profile::Thread thread;  // where members are threads
  bool is_idle = false;    // a thread that did next to no work (idle.hpp)
};
using MemberId = Id<Member>;

enum class Members : std::uint8_t { none, automatic, thread, rank, node, all };

// Names a member that is a node, or that is all processes together.
std::string joined_member_name(Members kind, const std::string& host);

// A share is what one member did in one function. It is kept small, as there may be millions.
struct Share {
  MemberId member;
  // The member is an idle thread, but ran the function in a context in which a working thread did
  // too. That happens when a team has no work to give it.
  bool is_in_team = false;
  std::int64_t calls = 0;
  std::int64_t mpi_bytes = 0;  // its self; not known for a thread
  MemberCost self;             // FLOPs are not known for a thread either
  MemberCost total;
};

struct Context;
using ContextId = Id<Context>;

// A function, a loop, or a group that stands for several functions.
struct Code {
  enum class Kind : std::uint8_t { function, loop, group };

  Kind kind = Kind::function;
  profile::Function::Kind function_kind = profile::Function::Kind::named;  // of a function
  std::string name;       // as shown: with parameters where overloads need telling apart
  std::string bare_name;  // without them
  std::string parameters;
  Id<Code> function;  // that holds a loop; otherwise itself
  profile::ModuleId module;
  Location location;
  Address offset = 0;                // of a loop
  Location library_location;         // of a loop, as in profile::Loop
  std::vector<std::string> aliases;  // the other functions that have this very code

  std::vector<ContextId> contexts;  // may be empty, for a function that only lends its name
  bool inlined = false;             // in some context
  bool called = false;              // in some context, so that it has a count of calls
  bool is_mpi = false;              // an MPI function
  bool is_python = false;           // a Python function, whose calls are not counted
  bool lacks_callees = false;       // its total is a lower bound, as in profile::Node
  std::int64_t calls = 0;
  std::int64_t iterations = 0;
  std::int64_t waited_ns = 0;  // of an MPI function, for other ranks; known only with the events
  TimedCost self;
  TimedCost total;
  TimedCost loopless;         // of a function: the part of its self that is in no loop's self
  std::vector<Share> shares;  // in order of member

  [[nodiscard]] bool is_loop() const { return kind == Kind::loop; }
  [[nodiscard]] bool is_named() const { return function_kind == profile::Function::Kind::named; }
  [[nodiscard]] bool is_region() const { return function_kind == profile::Function::Kind::region; }
  [[nodiscard]] bool is_waiting() const {
    return function_kind == profile::Function::Kind::waiting;
  }
  [[nodiscard]] bool is_overhead() const {
    return function_kind == profile::Function::Kind::overhead;
  }
  // Adds an empty share if the member has none yet.
  Share& share_of(MemberId member);
};
using CodeId = Id<Code>;

// The metrics of a context that are not dense, such as FLOPs and time. Most contexts have none.
struct Extras {
  TimedCost self;
  TimedCost total;
};

struct Context {
  ContextId parent;  // has a lower id
  CodeId code;
  profile::Node::Kind kind = profile::Node::Kind::called;
  bool recursive = false;   // the same code lies above it, whose total holds this one's
  bool is_partial = false;  // these two are as in profile::Node
  bool lacks_callees = false;
  std::uint32_t depth = 0;
  Location call_site;
  // The context's own instructions count as the self of these two: the nearest function at or above
  // it, and the nearest loop above it with no real call in between, if there is one.
  ContextId function;
  ContextId loop;

  std::int64_t calls = 0;
  std::int64_t iterations = 0;
  // Model::self_of() and total_of() put these together.
  DenseCost dense_self;
  DenseCost dense_total;
  Id<Extras> extras;
  Mixes own_mixes;
};

// An instruction of hot code, over all contexts, threads and ranks.
struct Instruction {
  CodeId function;  // the innermost
  CodeId loop;      // the innermost, if any
  Location location;
  std::string text;
  std::vector<std::uint8_t> bytes;
  std::int64_t executions = 0;
  std::int64_t cpu_ns = 0;
  bool is_on_chain = false;
};

// Holds the data of memory tracing, with the ids of the Model in its locations.
struct Accesses {
  struct Key {
    CodeId site;  // these two stand in for the row's own
    CodeId function;
    profile::Access::Key rest;

    bool operator<(const Key& other) const {
      return std::tie(site, function, rest) < std::tie(other.site, other.function, other.rest);
    }
  };

  profile::Tracing tracing;
  std::map<Key, profile::Access> rows;
  std::map<CodeId, profile::CacheTraffic> traffic;  // of dots (dots.hpp)
  std::map<CodeId, profile::LoopSpan> spans;
  // These two are of dots too. A result has the kernel's time even if nothing was traced.
  std::map<CodeId, profile::Stalls> stalls;
  std::map<CodeId, std::vector<profile::StallSource>> stall_sources;

  [[nodiscard]] bool collected() const { return !tracing.caches.empty(); }
  [[nodiscard]] profile::CacheTraffic traffic_of(CodeId code) const {
    const auto found = traffic.find(code);
    return found != traffic.end() ? found->second : profile::CacheTraffic{};
  }
};

// A profile::Dependence with the ids of the Model. These two stand in for the functions of its
// ends.
struct LoopDependence : profile::Dependence {
  CodeId source_function;
  CodeId sink_function;
};

// By machine loop. views/dependences/verdicts.hpp draws the conclusions.
struct Dependences {
  std::map<CodeId, profile::LoopWatch> watches;
  std::multimap<CodeId, LoopDependence> rows;
};

struct Events;

// Says how much of a result's events (views/events/) is to be read.
struct EventNeeds {
  enum class Use : std::uint8_t { none, in_passing, always };  // in passing: unless they are many

  Use use = Use::none;
  std::size_t intervals = 0;  // about the most that the timeline may have
};

struct Model {
  profile::Run run;  // of all ranks together
  machine::Machine machine;
  std::vector<machine::Roof> roofs;
  machine::Constants constants;
  isa::FlopRule flop_rule = isa::FlopRule::standard;
  bool major_groups = false;
  bool has_lower_bounds = false;  // because of cold calls

  std::uint32_t ranks = 0;  // that were merged
  std::uint32_t hosts = 0;
  std::int64_t processes = 0;
  std::int64_t threads = 0;
  Cost total;                    // of the program,
  std::int64_t overhead_ns = 0;  // which leaves out what Eaves spent
  Mixes mixes;                   // of the program
  Timing timing;                 // of the program
  std::int64_t idle_threads = 0;
  std::int64_t idle_ns = 0;  // their part of the total's waiting

  eaves::Table<profile::Module> modules;
  eaves::Table<profile::File> files;
  eaves::Table<Code> codes;
  eaves::Table<Context> contexts;
  std::deque<Extras> extras;  // never moved

  Members member_kind = Members::none;
  eaves::Table<Member> members;
  MpiActivity mpi;
  std::shared_ptr<const Events> events;  // null unless they were needed, and there are any

  // The nanoseconds of the timed copies of dots (dots.hpp).
  std::map<std::pair<CodeId, profile::Experiment::Variant>, profile::Estimate> experiments;
  // The CPU time that was sampled at their accesses, and at those with irregular addresses.
  struct AccessTime {
    std::int64_t all_ns = 0;
    std::int64_t irregular_ns = 0;
  };
  std::map<CodeId, AccessTime> access_times;

  Accesses access;
  Dependences dependences;

  // Lines, excerpts and instructions are empty unless the profiles were read with their source.
  using Lines = std::map<std::pair<Location, CodeId>, LineCost>;
  Lines lines;
  Lines user_lines;  // the same, but what was inlined from a library lies at the user's call
  std::map<Location, std::string> excerpts;
  std::map<std::pair<profile::ModuleId, Address>, Instruction> disassembly;
  std::map<std::pair<profile::ModuleId, Address>, std::string> producers;  // as in the Profile

  Code& operator[](CodeId id) { return codes[id]; }
  const Code& operator[](CodeId id) const { return codes[id]; }
  Context& operator[](ContextId id) { return contexts[id]; }
  const Context& operator[](ContextId id) const { return contexts[id]; }

  [[nodiscard]] bool has_measured(const Metric& metric) const;

  [[nodiscard]] TimedCost self_of(ContextId id) const;
  [[nodiscard]] TimedCost total_of(ContextId id) const;

  // The context of the function that called or inlined this function, or that holds this loop.
  [[nodiscard]] ContextId caller_of(ContextId id) const;
  // The run-time library of a function or a loop. Code without a module is the system's.
  [[nodiscard]] profile::Runtime runtime_of(const Code& code) const;
  // The names of the functions from the outermost down to the context's own.
  [[nodiscard]] std::vector<std::string> path_of(ContextId id) const;

  // These give file names without folders, and an empty string for what is unknown.
  [[nodiscard]] std::string module_name(profile::ModuleId id) const;
  [[nodiscard]] std::string place(Location location) const;  // FILE:LINE

  // Whether the share's member is among those that a function's work should be divided between.
  [[nodiscard]] bool takes_part(const Share& share) const {
    return !members[share.member].is_idle || share.is_in_team;
  }

  // Counts the hosts on which a row ran.
  [[nodiscard]] std::uint32_t hosts_of(const Timing& timing) const;
  // Returns a row's wall time, which is what its rates divide by.
  [[nodiscard]] std::int64_t elapsed_ns(const TimedCost& cost) const;
};

}  // namespace eaves::views
