#include "engine/cache/code_cache.hpp"

#include <sys/mman.h>

#include "base/error.hpp"
#include "engine/cache/assembler.hpp"

namespace eaves::engine {
namespace {

Range map_cache(Range memory) {
  if (!map_fresh(memory, PROT_READ | PROT_WRITE | PROT_EXEC))
    fail("cannot map executable memory for the code cache; raise 'ulimit -v' if it is set");
  // Only the middle gets huge pages. A small program uses just the ends, and so starts sooner.
  constexpr Address small_pages = 2 * mib;
  if (memory.size() > 2 * small_pages)
    madvise(pointer_to(memory.begin + small_pages), memory.size() - 2 * small_pages, MADV_HUGEPAGE);
  return memory;
}

}  // namespace

CodeCache::CodeCache(Range memory, const EntryPoints& entries)
    : memory_(map_cache(memory)),
      assembler_(std::make_unique<Assembler>(memory)),
      stubs_(*assembler_, entries),
      fast_dispatch_(*assembler_, stubs_.enter),
      // Translations start on a new page, since a write near running code flushes the pipeline.
      translations_(align_up(assembler_->here())) {
  empty();
}

CodeCache::~CodeCache() = default;

void CodeCache::empty() {
  assembler_->setSize(translations_ - memory_.begin);
  assembler_->set_end(exit_stubs_ = memory_.end);
  garbage_ = 0;
  is_mostly_garbage_ = false;
  sites_.clear();
  exits_.clear();
  exits_.add(Exit{.reason = Exit::Stop{}});
}

Address CodeCache::room() const { return exit_stubs_ - assembler_->here(); }

bool CodeCache::nearly_full() const { return is_mostly_garbage_ || room() < memory_.size() / 8; }

void CodeCache::add_garbage(std::size_t blocks, std::size_t all_blocks) {
  constexpr std::size_t least_garbage = 20'000;  // about 10 MB
  garbage_ += blocks;
  if (garbage_ > least_garbage + all_blocks) is_mostly_garbage_ = true;
}

Site& CodeCache::mark(Site site) {
  site.offset = static_cast<std::uint32_t>(assembler_->getSize());
  return sites_.add(site);
}

Site* CodeCache::last_site() const {
  return sites_.size() == 0 ? nullptr : &sites_[sites_.size() - 1];
}

Exit& CodeCache::emit_exit(const Exit& exit, Address entry) {
  assembler_->set(field::exit, exits_.size());
  assembler_->jump_to(entry);
  return exits_.add(exit);
}

void CodeCache::emit_hooked_exit(const Exit& exit) {
  Assembler& a = *assembler_;
  a.set(field::exit, exits_.size());
  a.mov(a.own(field::reg(rsi)), a.rsi);
  a.mov(a.rsi, word(&exits_.add(exit)));
  a.jump_to(stubs_.enter_hooked);
}

Address CodeCache::add_stub(const Exit& exit) {
  constexpr Address stub_bytes = 17;
  if (room() < stub_bytes) fail("the code cache is full");
  const std::size_t size = assembler_->getSize();
  exit_stubs_ -= stub_bytes;
  assembler_->setSize(exit_stubs_ - memory_.begin);
  emit_exit(exit);
  assembler_->setSize(size);
  assembler_->set_end(exit_stubs_);
  return exit_stubs_;
}

const Site* CodeCache::site_at(Address code) const {
  if (code < translations_ || code >= exit_stubs_) return nullptr;
  std::uint32_t low = 0;
  for (std::uint32_t high = sites_.size(); high - low > 1;) {
    const std::uint32_t middle = low + (high - low) / 2;
    (start_of(sites_[middle]) <= code ? low : high) = middle;
  }
  return &sites_[low];
}

}  // namespace eaves::engine
