#include "engine/cache/write_protection.hpp"

#include <algorithm>
#include <utility>

#include "engine/cache/unit.hpp"

namespace eaves::engine {
namespace {

constexpr Range all_memory{0, ~Address{0}};
// Each protected page can split a mapping in three, and the kernel allows 65,530 by default.
constexpr std::uint32_t most_protected_pages = 4096;

}  // namespace

bool WriteProtection::protect_page(Context& context, Address address) {
  const Mapping* mapping = mappings_.at(address);
  if (mapping == nullptr || mapping->shared) return false;
  if (!mapping->changeable()) return true;

  Page& page = pages_[address];
  if (!page.is_protected()) {
    if (protected_pages_ == most_protected_pages) return false;
    by_address_.add(arena_, address);
    by_address_.find(address)->store(&page);
    page.protection = mapping->protection;
    page.state = Page::State::read_only;
    ++protected_pages_;
    if (failed(system_call(SYS_mprotect, address, page_bytes, page.protection & ~PROT_WRITE))) {
      release_page(address, page);
      return false;
    }
  }
  if (std::ranges::count(page.contexts, &context) == 0) page.contexts.push_back(&context);
  return page.state == Page::State::read_only;
}

void WriteProtection::release_page(Address address, Page& page) {
  for (Context* context : std::exchange(page.contexts, {})) set_optimised(*context, false);
  system_call(SYS_mprotect, address, page_bytes, page.protection);
  page.state = Page::State::writable;
  --protected_pages_;
}

void WriteProtection::forget(Range range) {
  constexpr int most_late_faults = 64;  // one for each thread that was writing just then
  for (auto at = pages_.lower_bound(range.begin); at != pages_.end() && at->first < range.end;
       ++at) {
    auto& [address, page] = *at;
    if (page.state == Page::State::forgotten) continue;
    if (page.is_protected()) release_page(address, page);
    page.late_faults = most_late_faults;
    page.state = Page::State::forgotten;
  }
}

WriteProtection::Page* WriteProtection::page_at(Address address) const {
  const auto* entry = by_address_.find(address);
  return entry != nullptr ? entry->load() : nullptr;
}

bool WriteProtection::note_write(Address address) {
  Page* page = page_at(address);
  if (page == nullptr) return false;
  Page::State state = Page::State::read_only;
  page->state.compare_exchange_strong(state, Page::State::written);
  if (state == Page::State::forgotten) return page->late_faults > 0 && --page->late_faults >= 0;
  has_written_ = true;
  return true;
}

void WriteProtection::allow_write(Address address) {
  if (const Page& page = *page_at(address); page.is_protected())
    system_call(SYS_mprotect, align_down(address), page_bytes, page.protection);
}

// The other threads are halted, because they may be in optimised code and would not notice a write.
bool WriteProtection::release(Thread& thread, Range range, Page::State least) {
  const auto for_each_due = [&](auto visit) {
    const Locked locked(lock_);
    const auto end = pages_.lower_bound(range.end);
    for (auto at = pages_.lower_bound(align_down(range.begin)); at != end; ++at)
      if (at->second.state >= least) visit(at->first, at->second);
  };
  bool is_any_due = false;
  for_each_due([&](Address, Page&) { is_any_due = true; });
  if (!is_any_due) return false;
  threads_.halt_others(thread, Threads::Scope::address_space);
  for_each_due([&](Address address, Page& page) { release_page(address, page); });
  threads_.release(thread);
  return true;
}

void WriteProtection::release_written(Thread& thread) {
  if (has_written_ && has_written_.exchange(false))
    release(thread, all_memory, Page::State::written);
}

// Any argument may be a buffer, and the next one its length.
void WriteProtection::release_arguments(Thread& thread, const SystemCall& call) {
  constexpr Address lowest_mapping = 64 * kib;
  constexpr Address longest_transfer = 2 * gib;
  for (std::size_t i = 0; i < call.args.size() && protected_pages_ != 0; ++i) {
    const Address begin = call.args[i];
    const Address next = i + 1 < call.args.size() ? call.args[i + 1] : 0;
    const Address end = begin + (next != 0 && next <= longest_transfer ? next : 1);
    if (begin >= lowest_mapping && begin < end)
      release(thread, {begin, end}, Page::State::read_only);
  }
}

bool WriteProtection::release_all(Thread& thread) {
  return protected_pages_ != 0 && release(thread, all_memory, Page::State::read_only);
}

}  // namespace eaves::engine
