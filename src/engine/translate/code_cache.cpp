#include "engine/translate/code_cache.hpp"

#include <sys/mman.h>

#include "base/error.hpp"
#include "engine/translate/assembler.hpp"

namespace eaves::engine {
namespace {

Range map_cache(Range memory) {
  if (!map_fresh(memory, PROT_READ | PROT_WRITE | PROT_EXEC))
    fail("cannot map executable memory for the code cache; raise 'ulimit -v' if it is set");
  // A small program stays within the first small pages, and starts sooner for that.
  constexpr Address small_pages = 2 * mib;
  if (memory.size() > small_pages)
    madvise(pointer_to(memory.begin + small_pages), memory.size() - small_pages, MADV_HUGEPAGE);
  return memory;
}

}  // namespace

CodeCache::CodeCache(Range memory)
    : memory_(map_cache(memory)),
      assembler_(std::make_unique<Assembler>(memory)),
      gate_(*assembler_),
      // On a page of their own: writing near code that is running makes the processor start over.
      translations_(align_up(assembler_->here())) {
  empty();
}

CodeCache::~CodeCache() = default;

void CodeCache::empty() {
  assembler_->setSize(translations_ - memory_.begin);
  sites_.clear();
  exits_.clear();
  exits_.add(Exit{.kind = Exit::Kind::stop});
}

Address CodeCache::room() const { return memory_.end - assembler_->here(); }

bool CodeCache::nearly_full() const { return room() < memory_.size() / 8; }

Site& CodeCache::mark(Site site) {
  site.offset = static_cast<std::uint32_t>(assembler_->getSize());
  return sites_.add(site);
}

Site* CodeCache::last_site() const {
  return sites_.size() == 0 ? nullptr : &sites_[sites_.size() - 1];
}

void CodeCache::emit_exit(const Exit& exit) {
  Assembler& a = *assembler_;
  a.mov(a.own_dword(field::exit), exits_.size());
  auto* index = pointer_to<std::uint32_t>(a.here() - sizeof(std::uint32_t));
  a.jump_to(gate_.enter);
  if (exit.kind != Exit::Kind::move || exit.context != nullptr) {
    exits_.add(exit);
    return;
  }
  a.setSize(align_up(a.getSize(), alignof(Passage)));
  *index = in_code + static_cast<std::uint32_t>(a.getSize());
  const Passage passage{exit.move, exit.target};
  a.append({pointer_to(word(&passage)), sizeof passage});
}

const Site* CodeCache::site_at(Address code) const {
  if (code < translations_ || code >= memory_.end) return nullptr;
  std::uint32_t low = 0;
  for (std::uint32_t high = sites_.size(); high - low > 1;) {
    const std::uint32_t middle = low + (high - low) / 2;
    (start_of(sites_[middle]) <= code ? low : high) = middle;
  }
  return &sites_[low];
}

}  // namespace eaves::engine
