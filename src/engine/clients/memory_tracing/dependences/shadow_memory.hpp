// Remembers the latest accesses to each byte that one thread has touched, within a fixed room.
//
// Memory is shadowed in small pages. A page has a cell for every 8 bytes, until a smaller or an
// unaligned access makes it finer. When the room is full, a page that has not been used lately is
// given up. Nothing here calls the C library's allocator, so it needs no lock.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "capture/dependence_cells.hpp"
#include "engine/core/kernel.hpp"

namespace eaves::engine {

// One access: when it happened, by which point, and how far into it the cell lay. Later is greater.
struct Stamp {
  static constexpr unsigned offset_bits = 6;
  static constexpr unsigned time_shift = offset_bits + 23;
  static constexpr std::uint64_t last_time = UINT64_MAX >> time_shift;

  std::uint64_t bits = 0;

  [[nodiscard]] std::uint64_t time() const { return bits >> time_shift; }
  [[nodiscard]] std::uint64_t place() const { return bits % (1U << time_shift); }
  [[nodiscard]] capture::PointNumber point() const { return place() >> offset_bits; }
  [[nodiscard]] int offset() const { return static_cast<int>(bits % (1U << offset_bits)); }
};

struct ShadowCell {
  Stamp write;
  // The reads since that write, the latest first. Each loop of a nest needs the latest read from an
  // earlier iteration of its own, so these serve three loops beside the current iteration.
  std::array<Stamp, 4> reads;
};

class ShadowMemory {
 public:
  static constexpr Address page_bytes = 256;

  // `room` is address space, which is mapped as it is needed.
  explicit ShadowMemory(Range room);
  ~ShadowMemory();
  ShadowMemory(const ShadowMemory&) = delete;
  ShadowMemory& operator=(const ShadowMemory&) = delete;

  // Calls visit(cell, address) for the cells of `bytes` at `address`, at the time `now`.
  template <typename Visit>
  void for_each_cell(Address address, Address bytes, std::uint64_t now, Visit visit) {
    for (const Address end = address + bytes; address < end;) {
      Page* page = recent_[address / page_bytes % recent_.size()];
      if (page->number != address / page_bytes || ((address | end) & page->mask) != 0) [[unlikely]]
        page = prepare(address, end);
      page->last_use = now;
      const Address at = address;
      address += page->mask + 1;
      visit(page->cell(at % page_bytes >> page->shift), at);
    }
  }

  void forget(Range range);
  void clear();
  [[nodiscard]] bool could_hold(Address bytes) const {
    return (bytes >> coarsest_shift) * sizeof(ShadowCell) < chunk_area_.room.size();
  }
  void lose_all(std::uint64_t now) {
    clear();
    lost_time_ = now;
  }

  // The time of the latest access that was given up for lack of room since the last call, or 0.
  std::uint64_t take_lost_time() { return std::exchange(lost_time_, 0); }
  [[nodiscard]] bool has_lost() const { return lost_time_ != 0; }
  [[nodiscard]] bool is_usable() const { return heads_ != nullptr; }

 private:
  static constexpr unsigned coarsest_shift = 3;
  static constexpr std::size_t cells_per_chunk = page_bytes >> coarsest_shift;
  using Chunk = std::array<ShadowCell, cells_per_chunk>;

  struct Page {
    Address number = UINT64_MAX;
    std::uint64_t last_use = 0;
    unsigned shift = coarsest_shift;  // a cell covers 2 to this power of bytes
    unsigned mask = (1U << coarsest_shift) - 1;
    std::array<Chunk*, 1U << coarsest_shift> chunks{};
    std::uint64_t use_at_sweep = 0;
    Page* next = nullptr;  // with the same hash

    [[nodiscard]] ShadowCell& cell(std::size_t index) const {
      return (*chunks[index / cells_per_chunk])[index % cells_per_chunk];
    }
  };

  // A part of the room, which is mapped from its start.
  struct Area {
    Range room;
    Address mapped = room.begin;
    Address used = room.begin;

    void* take(Address bytes);  // null if it is full
  };

  Page*& head_of(Address number);
  Page* find(Address address, bool adds);
  // Returns the page of `address`, with cells that are fine enough for the access up to `end`.
  Page* prepare(Address address, Address end);
  void refine(Page& page, unsigned shift);
  Chunk* new_chunk(const Page* spared);
  void evict(const Page* spared);

  Area head_area_;
  Area page_area_;
  Area chunk_area_;
  const std::size_t head_count_;
  Page** heads_ = nullptr;
  Page none_;
  std::array<Page*, 4096> recent_{};
  Page* free_pages_ = nullptr;
  Chunk* free_chunks_ = nullptr;  // each holds the address of the next
  std::size_t sweep_ = 0;
  std::uint64_t lost_time_ = 0;
};

}  // namespace eaves::engine
