// The ways in which a program asks to pause, to resume, or to begin or end a region. Each only
// posts a Marker (zones.hpp).
//
//   `fs addr32 nop` with a tag in ebx   SSC marks, and eaves.h, which has a name at rdi
//   write() to minus (2^30 + a tag)     eaves.f90
//   a hooked function                   LIKWID's markers, and MPI_Pcontrol
//   ITT                                 loads our library, which uses eaves.h
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "capture/launch.hpp"
#include "engine/core/kernel.hpp"
#include "engine/thread/hook.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {

class ElfImage;

const Hook* find_marker_hook(std::string_view name);

bool is_marker_tag(std::uint32_t tag);
// Returns whether the marking instruction that the thread has just run has a known tag. Takes the
// lock if so.
bool read_mark(Thread& thread);
// Returns whether this call of write() is a mark. Takes the lock if so.
bool read_written_mark(Thread& thread, const SystemCall& call);

// Names Eaves' ITT library in the environment, but only if the program may use ITT. Other programs
// keep the environment that they would have had.
void offer_itt(const capture::Settings& settings, const ElfImage& program,
               std::vector<std::string>& environment);

}  // namespace eaves::engine
