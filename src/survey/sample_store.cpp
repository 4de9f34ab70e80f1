#include "survey/sample_store.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/file.hpp"

namespace eaves::survey {
namespace {

constexpr int populate_write = 23;  // MADV_POPULATE_WRITE, which old headers lack
constexpr std::size_t commit_step = 64 << 10;

// Past this size no context gets new children, so that room is left for cells.
constexpr std::size_t crowded_bytes = SampleStore::max_bytes / 2;

template <typename Chains>
auto& chain_in(Chains& chains, std::uint64_t a, std::uint64_t b) {
  constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
  return chains[((a * golden + b) * golden >> 40) % chains.size()];
}

}  // namespace

SampleStore SampleStore::map(int fd) {
  SampleStore sample_store;
  struct stat status {};
  if (fstat(fd, &status) != 0 || status.st_size < static_cast<off_t>(sizeof(Header)))
    return sample_store;
  const auto size = static_cast<std::size_t>(status.st_size);
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (start == MAP_FAILED) return sample_store;
  madvise(start, size, MADV_DONTDUMP);
  sample_store.bytes_ = {static_cast<std::uint8_t*>(start), size};
  return sample_store;
}

void SampleStore::unmap() {
  munmap(bytes_.data(), bytes_.size());
  bytes_ = {};
}

Ref SampleStore::allocate(std::size_t size) {
  size = (size + 7) / 8 * 8;
  const std::size_t start = sizeof(Header) + header().used_bytes.fetch_add(size);
  const std::size_t end = start + size;
  if (end > bytes_.size()) return 0;
  // On a full file system this fails, where a plain write would raise SIGBUS in the program.
  // Kernels before 5.14 do not know the request.
  if (const std::size_t from = header().committed_bytes; end > from) {
    const std::size_t to = std::min((end / commit_step + 1) * commit_step, bytes_.size());
    if (madvise(&bytes_[from], to - from, populate_write) != 0 && errno == EFAULT) return 0;
    header().committed_bytes = to;
  }
  return static_cast<Ref>(start);
}

template <typename T, typename Matches>
Ref SampleStore::intern(std::atomic<Ref>& chain, const T& record, Matches matches,
                        std::string_view tail) {
  for (Ref ref = chain; const T* known = find<T>(ref); ref = known->next) {
    if (matches(*known)) return ref;
  }
  if constexpr (std::is_same_v<T, Context>) {
    if (header().used_bytes > crowded_bytes && record.caller != static_cast<Ref>(Root::overflow)) {
      return 0;
    }
  }
  const Ref ref = allocate(sizeof(T) + tail.size());
  T* added = find<T>(ref);
  if (added == nullptr) return 0;
  *added = record;
  std::ranges::copy(tail, reinterpret_cast<char*>(added + 1));
  added->next = chain;
  while (!chain.compare_exchange_weak(added->next, ref)) continue;
  return ref;
}

Ref SampleStore::module(const char* path) {
  struct stat status {};
  if (*path == '/') stat(path, &status);
  const Module module{.path_size = static_cast<std::uint32_t>(std::strlen(path)),
                      .size = static_cast<std::uint64_t>(status.st_size),
                      .modified_ns = modified_ns(status)};
  const auto matches = [&](const Module& known) {
    return known.size == module.size && known.modified_ns == module.modified_ns &&
           known.path() == path;
  };
  return intern(header().modules, module, matches, path);
}

Ref SampleStore::descend(Ref caller, Address site, const Frame& frame) {
  const Context* parent = find<Context>(caller);
  Context context{.caller = caller,
                  .module = frame.module,
                  .distinct = parent != nullptr ? parent->distinct + 1 : 1,
                  .routine = frame.routine,
                  .site = site};
  const auto is_same_routine = [&](const Context& other) {
    return other.module == frame.module && other.routine == frame.routine;
  };
  for (Ref ref = caller; const Context* above = find<Context>(ref); ref = above->caller) {
    if (!is_same_routine(*above)) continue;
    if (above->distinct == parent->distinct) return ref;
    context.distinct = parent->distinct;
    break;
  }
  return intern(chain_in(header().contexts, caller, site + frame.routine), context,
                [&](const Context& known) {
                  return known.caller == caller && known.site == site && is_same_routine(known);
                });
}

void SampleStore::add(const Stack& stack, const Sample& sample) {
  Ref context = static_cast<Ref>(stack.root);
  Address site = 0;
  for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend() && context != 0; ++frame) {
    context = descend(context, site, *frame);
    site = frame->instruction;
  }
  const Frame& leaf = stack.frames.front();
  if (context == 0) context = descend(static_cast<Ref>(Root::overflow), 0, leaf);

  const auto matches = [&](const Cell& known) {
    return known.context == context && known.instruction == leaf.instruction &&
           known.pid == sample.pid && known.thread == sample.thread;
  };
  const std::uint64_t who = static_cast<std::uint64_t>(sample.pid) << 32 | sample.thread;
  const Cell fresh{0, context, sample.pid, sample.thread, leaf.instruction};
  auto& chain = chain_in(header().cells, who * 31 + context, leaf.instruction);
  Cell* cell = context != 0 ? find<Cell>(intern(chain, fresh, matches)) : nullptr;
  if (cell == nullptr) {
    ++header().totals.lost_samples;
    return;
  }
  cell->cpu_ns += sample.cpu_ns;
  cell->last_ns = sample.when_ns;
  if (cell->samples++ == 0) cell->first_ns = sample.when_ns;
}

}  // namespace eaves::survey
