// The engine runs the program inside its own process, from a cache of translated code, and counts
// how often each piece runs in each calling context. docs/architecture.md has the whole picture.
//
// Rules for code in this folder:
//  - The C library is used only under `lock`, or before the program starts (core/lock.hpp).
//  - No descriptor stays open, and nothing is printed unless the process must end.
//  - The program's memory is read through core/safe_copy.hpp, unless it is known to be mapped.
//  - The signal handler can run between any two instructions. It takes no lock.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "capture/launch.hpp"
#include "engine/cache/code_cache.hpp"
#include "engine/cache/unit.hpp"
#include "engine/cache/write_protection.hpp"
#include "engine/code/mappings.hpp"
#include "engine/code/routines.hpp"
#include "engine/core/arena.hpp"
#include "engine/core/layout.hpp"
#include "engine/core/lock.hpp"
#include "engine/record/journal.hpp"
#include "engine/thread/client.hpp"
#include "engine/thread/threads.hpp"
#include "engine/tree/contexts.hpp"
#include "engine/tree/coroutines.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

struct Engine {
  Engine(capture::Settings launch_settings, Address cache_bytes, const EntryPoints& entries)
      : settings(std::move(launch_settings)), layout(cache_bytes), cache(layout.cache, entries) {}

  [[nodiscard]] const Stubs& stubs() const { return cache.stubs(); }

  const capture::Settings settings;
  const Layout layout;
  Lock lock;
  Clients clients;

  Journal journal{settings.folder, layout.journal};
  Threads threads{layout, journal, settings.event_bytes};
  Mappings mappings;
  Routines routines{mappings, journal, clients};
  Arena arena;
  Contexts contexts{settings, journal, threads, arena, routines};
  Links links{arena, threads};
  Coroutines coroutines;

  CodeCache cache;
  std::deque<Fragment> baseline_fragments;
  std::deque<Unit> units;
  WriteProtection write_protection{lock, threads, arena, mappings};
  std::uint32_t networks = 0;  // how many flow networks the journal has, one for each unit
  // Counters that subtract what was counted ahead when a thread stopped (dispatch/stop.hpp). The
  // key holds the fields of the counter's meaning.
  std::map<std::tuple<capture::ContextId, Address, Address, format::Meaning::Kind>, Counter>
      corrections;

  std::set<Address> unsupported;  // instructions that the user has been told about

  std::string program;  // the executable's absolute path
  Address program_entry = 0;
  const Module* dynamic_loader = nullptr;
  Range heap;  // the program's heap, for which the engine emulates brk
};

}  // namespace eaves::engine
