// Handles the system calls that change the program's mappings, and with them its code.
#pragma once

#include <cstdint>
#include <string>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Handles brk, mmap, munmap, mprotect, mremap, shmat and shmdt.
std::int64_t change_memory(Engine& engine, Thread& thread, const SystemCall& call);

// Call this before madvise, which can turn code back into zeros or into the file's bytes.
void forget_discarded_code(Engine& engine, const SystemCall& call);

// These need the engine's lock, and are the program's calls of the same names.
std::int64_t sys_mmap(Engine& engine, SystemCall call);
std::int64_t sys_mprotect(Engine& engine, SystemCall call);

// The path of an open file, or nothing.
std::string path_of_descriptor(int fd);

}  // namespace eaves::engine
