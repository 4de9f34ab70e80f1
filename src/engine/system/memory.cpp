#include "engine/system/memory.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/file.hpp"
#include "capture/file_request.hpp"
#include "engine/engine.hpp"
#include "engine/system/calls.hpp"
#include "engine/translate/invalidation.hpp"

namespace eaves::engine {
namespace {

constexpr int access_bits = PROT_READ | PROT_WRITE | PROT_EXEC;

Range pages(Address begin, Address bytes) { return {begin, align_up(begin + bytes)}; }

// The translator has to read code, so none is execute-only.
void keep_readable(std::uint64_t& protection) {
  if ((protection & PROT_EXEC) != 0) protection |= PROT_READ;
}

std::int64_t within_limits(const SystemCall& call) {
  return this_thread().process->limits.request_memory(call);
}

// ThreadSanitizer fences off the space that it does not use, only to catch stray mappings. That is
// where the thread areas of further threads go (core/layout.hpp).
bool is_sanitizer_fence(const Mapping& mapping) {
  return mapping.protection == PROT_NONE && mapping.range.end == Layout::sanitizer_floor &&
         mapping.range.size() > 1024 * gib;
}

std::vector<Mapping> forget(Engine& engine, Range range) {
  engine.routines.forget_generated_functions(range);
  retire_code_in(engine, range);
  return engine.mappings.unmap(range);
}

// Adds the module whose code segment has just been mapped at `address`. Returns null if none was.
Module* module_for(Engine& engine, int fd, Address offset, Address address) {
  struct stat status {};
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  const MappedFile file(fd);
  const std::optional<ElfImage> image = ElfImage::open(file.bytes());
  if (!image) {
    engine.clients.notify(&Client::other_file_mapped, path_of_descriptor(fd));
    return nullptr;
  }
  for (const Elf64_Phdr& segment : image->segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0 ||
        !Range{align_down(segment.p_offset), segment.p_offset + segment.p_filesz}.holds(offset))
      continue;
    const Address bias = address - offset - (segment.p_vaddr - segment.p_offset);
    capture::Module identity{path_of_descriptor(fd), bias,
                             static_cast<std::uint64_t>(status.st_size), modified_ns(status)};
    if (Module* earlier = engine.routines.earlier_module(identity)) return earlier;
    identity.is_lineless = engine.settings.shares_contexts && !image->may_have_lines(identity.path);
    capture::request_keeping(engine.settings.server, identity.path);
    Module* module = engine.routines.add_module(*image, identity);
    engine.clients.notify(&Client::module_loaded, *module, *image, identity);
    return module;
  }
  return nullptr;
}

// The real break belongs to the engine's own allocator.
std::int64_t sys_brk(Engine& engine, Address wanted) {
  Range& heap = engine.heap;
  const Range change{align_up(heap.end), align_up(wanted)};
  if (wanted < heap.begin || change.end < wanted) return static_cast<std::int64_t>(heap.end);
  if (change.end < change.begin) {
    forget(engine, {change.end, change.begin});
    heap.end = wanted;
    engine.lock.unlock();  // see is_plain_data()
    system_call(SYS_munmap, change.end, change.begin - change.end);
    engine.lock.lock();
  }
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
  if (change.end <= change.begin ||
      !failed(
          within_limits({SYS_mmap, {change.begin, change.size(), read_write, flags, word(-1), 0}})))
    heap.end = wanted;
  return static_cast<std::int64_t>(heap.end);
}

std::int64_t sys_munmap(Engine& engine, const SystemCall& call) {
  const std::int64_t result = call();
  if (!failed(result)) forget(engine, pages(call.args[0], call.args[1]));
  return result;
}

std::int64_t sys_mremap(Engine& engine, const SystemCall& call) {
  const std::int64_t result = within_limits(call);
  if (failed(result)) return result;
  const Mapping* old = engine.mappings.at(call.args[0]);
  Mapping moved = old != nullptr ? *old : Mapping{};
  moved.range = pages(result, call.args[2]);
  if (moved.range.begin != call.args[0]) moved.module = nullptr;
  if ((call.args[3] & MREMAP_DONTUNMAP) == 0) forget(engine, pages(call.args[0], call.args[1]));
  forget(engine, moved.range);
  engine.mappings.map(moved);
  return result;
}

std::int64_t sys_shmat(Engine& engine, const SystemCall& call) {
  const std::int64_t result = within_limits(call);
  shmid_ds segment{};
  if (failed(result) || failed(system_call(SYS_shmctl, call.args[0], IPC_STAT, &segment)))
    return result;
  const Range range = pages(result, segment.shm_segsz);
  forget(engine, range);
  engine.mappings.map({range, PROT_READ | ((call.args[2] & SHM_EXEC) != 0 ? PROT_EXEC : 0), true});
  return result;
}

std::int64_t sys_shmdt(Engine& engine, const SystemCall& call) {
  const std::int64_t result = call();
  if (const Mapping* segment = engine.mappings.at(call.args[0]);
      segment != nullptr && !failed(result))
    forget(engine, segment->range);
  return result;
}

// Whether the call is the first mapping of a library. Only a dynamic loader still passes
// MAP_DENYWRITE. For a library that is aligned beyond a page, glibc first reserves a larger range.
bool begins_library(const Engine& engine, const Thread& thread, const SystemCall& call) {
  const auto& [address, bytes, protection, flags, fd, offset] = call.args;
  if (call.number != SYS_mmap || address != 0 || (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0)
    return false;
  if ((flags & MAP_ANONYMOUS) == 0) return (flags & MAP_DENYWRITE) != 0;
  return protection == PROT_NONE && engine.dynamic_loader != nullptr &&
         thread.context->routine->module == engine.dynamic_loader;
}

// Maps a library near the code cache, if there is room. A mere hint would not do: for a large file,
// the kernel ignores a hint unless there is a huge page to spare.
std::int64_t map_library(Engine& engine, const SystemCall& call) {
  if (const auto room = engine.mappings.room_in(engine.layout.libraries, align_up(call.args[1]))) {
    SystemCall near = call;
    near.args[0] = *room;
    near.args[3] |= MAP_FIXED_NOREPLACE;
    if (const std::int64_t result = sys_mmap(engine, near); !failed(result)) return result;
  }
  return sys_mmap(engine, call);
}

// Whether the call is about private data alone, of which the engine keeps no record. It is then
// made without the lock: it may take long, or wait for a userfaultfd monitor that needs the lock to
// run.
bool is_plain_data(const Engine& engine, const SystemCall& call) {
  const auto& args = call.args;
  const auto is_unknown = [&](Address begin, Address bytes) {
    return !engine.layout.libraries.holds(begin) &&
           !engine.mappings.has_any_in(pages(begin, bytes));
  };
  if (call.number == SYS_munmap) return is_unknown(args[0], args[1]);
  if (this_thread().process->limits.limits_memory()) return false;
  switch (call.number) {
    case SYS_mremap: return (args[3] & MREMAP_FIXED) == 0 && is_unknown(args[0], args[1]);
    case SYS_mmap:
      return (args[2] & PROT_EXEC) == 0 &&
             (args[3] & (MAP_ANONYMOUS | MAP_SHARED)) == MAP_ANONYMOUS &&
             is_unknown(args[0], args[1]) &&
             !is_sanitizer_fence({pages(args[0], args[1]), static_cast<int>(args[2])});
    default: return false;
  }
}

}  // namespace

std::string path_of_descriptor(int fd) {
  std::error_code ignored;
  return std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", fd), ignored);
}

std::int64_t sys_mmap(Engine& engine, SystemCall call) {
  auto& [address, bytes, protection, flags, fd, offset] = call.args;
  keep_readable(protection);
  const bool from_file = (flags & MAP_ANONYMOUS) == 0;
  const std::int64_t result = within_limits(call);
  if (failed(result)) return result;

  // A library's .bss counts as part of its file, or its place would be offered to the next library.
  Mapping mapping{pages(result, bytes), static_cast<int>(protection & access_bits),
                  (flags & MAP_SHARED) != 0, from_file || engine.layout.libraries.holds(result)};
  if (is_sanitizer_fence(mapping)) system_call(SYS_munmap, result, bytes);
  if (from_file && mapping.executable())
    mapping.module = module_for(engine, static_cast<int>(fd), offset, mapping.range.begin);
  forget(engine, mapping.range);
  engine.mappings.map(mapping);
  return result;
}

std::int64_t sys_mprotect(Engine& engine, SystemCall call) {
  std::uint64_t& protection = call.args[2];
  keep_readable(protection);
  const std::int64_t result = within_limits(call);
  if (failed(result)) return result;

  Range range = pages(call.args[0], call.args[1]);
  if ((protection & PROT_GROWSDOWN) != 0)
    range.begin -= align_up(std::min<Address>(kernel_limit(RLIMIT_STACK).rlim_cur, 64 * gib));
  // New protection may change whether code has to check its own bytes, so its translations go.
  const Mapping* first = engine.mappings.at(range.begin);
  const int access = static_cast<int>(protection & access_bits);
  if (first == nullptr || first->protection != access || first->range.end < range.end) {
    retire_code_in(engine, range);
    engine.mappings.protect(range, access);
  }
  return result;
}

// Except for plain data, the lock is held throughout, so that nothing is translated from memory
// that is going away.
std::int64_t change_memory(Engine& engine, Thread& thread, const SystemCall& call) {
  std::unique_lock locked(engine.lock);
  const bool is_library = begins_library(engine, thread, call);
  if (!is_library && is_plain_data(engine, call)) {
    locked.unlock();
    return pass_on(engine, thread, call);
  }
  if (call.number != SYS_brk && call.number != SYS_shmat && call.number != SYS_shmdt)
    engine.write_protection.forget(pages(call.args[0], call.args[1]));
  if (call.number == SYS_mremap && (call.args[3] & MREMAP_FIXED) != 0)
    engine.write_protection.forget(pages(call.args[4], call.args[2]));
  thread.system_call_at = thread.move.from;
  const std::int64_t result = [&] {
    switch (call.number) {
      case SYS_brk: return sys_brk(engine, call.args[0]);
      case SYS_mmap: return is_library ? map_library(engine, call) : sys_mmap(engine, call);
      case SYS_munmap: return sys_munmap(engine, call);
      case SYS_mremap: return sys_mremap(engine, call);
      case SYS_shmat: return sys_shmat(engine, call);
      case SYS_shmdt: return sys_shmdt(engine, call);
      default: return sys_mprotect(engine, call);
    }
  }();
  thread.system_call_at = 0;
  return result;
}

void forget_discarded_code(Engine& engine, const SystemCall& call) {
  if (call.args[2] != MADV_DONTNEED && call.args[2] != MADV_REMOVE) return;
  const Locked locked(engine.lock);
  retire_code_in(engine, pages(call.args[0], call.args[1]));
}

}  // namespace eaves::engine
