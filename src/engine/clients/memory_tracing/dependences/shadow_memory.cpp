#include "engine/clients/memory_tracing/dependences/shadow_memory.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/index.hpp"

namespace eaves::engine {
namespace {

constexpr Address shadow_growth_bytes = 256 * kib;

// Returns the part of `room` between two of its 128ths.
Range part_of_room(Range room, Address from, Address to) {
  const Address unit = room.size() / 128;
  return {align_down(room.begin + from * unit), align_down(room.begin + to * unit)};
}

}  // namespace

void* ShadowMemory::Area::take(Address bytes) {
  if (used + bytes > mapped) {
    const Range more{mapped, std::min(align_up(used + bytes + shadow_growth_bytes), room.end)};
    if (used + bytes > more.end || !map_fresh(more, read_write)) {
      room.end = mapped;
      return nullptr;
    }
    mapped = more.end;
  }
  return pointer_to<void>(std::exchange(used, used + bytes));
}

ShadowMemory::ShadowMemory(Range room)
    : head_area_{part_of_room(room, 0, 1)},
      page_area_{part_of_room(room, 1, 12)},
      chunk_area_{part_of_room(room, 12, 128)},
      head_count_(std::bit_floor(head_area_.room.size() / sizeof(Address))) {
  // One page at its finest, and another that is being refined, have to fit.
  constexpr std::size_t fewest_chunks = 32;
  if (page_area_.take(fewest_chunks * sizeof(Page)) != nullptr &&
      chunk_area_.take(fewest_chunks * sizeof(Chunk)) != nullptr)
    heads_ = static_cast<Page**>(head_area_.take(head_count_ * sizeof(Address)));
  page_area_.used = page_area_.room.begin;
  recent_.fill(&none_);
  clear();
}

ShadowMemory::~ShadowMemory() {
  for (const Area* area : {&head_area_, &page_area_, &chunk_area_}) {
    if (area->mapped != area->room.begin) unmap({area->room.begin, area->mapped});
  }
}

void ShadowMemory::clear() {
  for (Address at = page_area_.room.begin; at < page_area_.used; at += sizeof(Page))
    head_of(std::exchange(pointer_to<Page>(at)->number, none_.number)) = nullptr;
  page_area_.used = page_area_.room.begin;
  chunk_area_.used = chunk_area_.room.begin;
  free_pages_ = nullptr;
  free_chunks_ = nullptr;
  lost_time_ = 0;
}

// Neighbouring pages have neighbouring heads, which suits the caches when memory is read in order.
ShadowMemory::Page*& ShadowMemory::head_of(Address number) {
  constexpr Address neighbours = 64;
  return heads_[(hash_of(number / neighbours) * neighbours + number % neighbours) &
                (head_count_ - 1)];
}

ShadowMemory::Page* ShadowMemory::find(Address address, bool adds) {
  const Address number = address / page_bytes;
  Page* page = head_of(number);
  while (page != nullptr && page->number != number) page = page->next;
  if (page == nullptr) {
    if (!adds) return nullptr;
    Chunk* const chunk = new_chunk(nullptr);
    *chunk = {};
    if (free_pages_ == nullptr) page = static_cast<Page*>(page_area_.take(sizeof(Page)));
    if (page == nullptr) {
      if (free_pages_ == nullptr) evict(nullptr);
      page = std::exchange(free_pages_, free_pages_->next);
    }
    *page = {.number = number, .chunks = {chunk}, .next = head_of(number)};
    head_of(number) = page;
  }
  return recent_[number % recent_.size()] = page;
}

[[gnu::noinline]] ShadowMemory::Page* ShadowMemory::prepare(Address address, Address end) {
  Page* page = find(address, true);
  refine(*page, std::countr_zero(address | std::min(end, (page->number + 1) * page_bytes)));
  return page;
}

// Each half of a cell starts as the whole was, and lies so much further into its accesses.
void ShadowMemory::refine(Page& page, unsigned shift) {
  for (; page.shift > shift; --page.shift, page.mask /= 2) {
    const std::size_t chunks = 1U << (coarsest_shift - page.shift);
    for (std::size_t i = chunks; i < 2 * chunks; ++i) page.chunks[i] = new_chunk(&page);
    for (std::size_t i = chunks * cells_per_chunk; i-- > 0;) {
      ShadowCell upper = page.cell(2 * i) = page.cell(i);
      const auto advance = [&](Stamp& stamp) {
        const unsigned half = 1U << (page.shift - 1);
        if (stamp.bits != 0 && stamp.offset() + half < 1U << Stamp::offset_bits) stamp.bits += half;
      };
      advance(upper.write);
      std::ranges::for_each(upper.reads, advance);
      page.cell(2 * i + 1) = upper;
    }
  }
}

ShadowMemory::Chunk* ShadowMemory::new_chunk(const Page* spared) {
  if (free_chunks_ == nullptr) {
    if (void* fresh = chunk_area_.take(sizeof(Chunk))) return static_cast<Chunk*>(fresh);
    evict(spared);
  }
  return std::exchange(free_chunks_, pointer_to<Chunk>(free_chunks_->front().write.bits));
}

// This is the clock algorithm: a page goes if it has not been used since the last sweep.
void ShadowMemory::evict(const Page* spared) {
  const std::size_t count = (page_area_.used - page_area_.room.begin) / sizeof(Page);
  Page* page = nullptr;
  do {
    sweep_ = (sweep_ + 1) % count;
    page = pointer_to<Page>(page_area_.room.begin) + sweep_;
  } while (page == spared || page->number == none_.number ||
           std::exchange(page->use_at_sweep, page->last_use) != page->last_use);

  Page** link = &head_of(page->number);
  while (*link != page) link = &(*link)->next;
  *link = page->next;
  for (Chunk* chunk : page->chunks) {
    if (chunk != nullptr) chunk->front().write.bits = word(std::exchange(free_chunks_, chunk));
  }
  lost_time_ = std::max(lost_time_, page->last_use);
  *page = {.next = std::exchange(free_pages_, page)};
}

void ShadowMemory::forget(Range range) {
  const auto forget_in = [&](const Page& page) {
    const Address begin = std::max(range.begin, page.number * page_bytes);
    const Address end = std::min(range.end, (page.number + 1) * page_bytes);
    for (Address at = begin; at < end; at += 1U << page.shift)
      page.cell(at % page_bytes >> page.shift) = {};
  };
  const std::span pages(pointer_to<Page>(page_area_.room.begin), pointer_to<Page>(page_area_.used));
  if (range.size() / page_bytes > pages.size()) {
    for (const Page& page : pages) {
      if (page.number != none_.number) forget_in(page);
    }
    return;
  }
  for (Address at = align_down(range.begin, page_bytes); at < range.end; at += page_bytes) {
    if (const Page* page = find(at, false)) forget_in(*page);
  }
}

}  // namespace eaves::engine
