// A capture written out by hand, of a loop that calls one function outside a lock and one inside.
#include <gmock/gmock.h>
#include <xbyak/xbyak.h>

#include "collect/events/critical_sections.hpp"
#include "collect/events/thread_record.hpp"

namespace eaves::collect {
namespace {

using capture::Arrival;
using capture::ContextId;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

class LockWaits : public testing::Test {
 protected:
  // The loop's first blocks are calls of two bytes, which lead to the contexts with these numbers.
  static constexpr ContextId loop{0}, outside{1}, take{2}, inside{3}, release{4};
  static constexpr Address start = 0x1000, callee = 0x2000, lock = 0x3000;
  static constexpr Address site_of(ContextId context) { return start + 2 * (context.index - 1); }
  static constexpr Address back_edge = start + 8, spin_loop = callee + 16;
  static constexpr std::array<std::uint8_t, 2> pause{0xf3, 0x90};

  LockWaits() {
    code.L("top");
    for (int call = 0; call < 4; ++call) code.call(Xbyak::util::rbx);
    code.jmp("top");
    capture::Routine routine{.entry = start};
    for (Address at = start; at <= back_edge; at += 2)
      routine.basic_blocks.push_back({at, {code.getCode() + (at - start), 2}, 0, 2});
    image.routines.add(routine);
    image.routines.add({.entry = callee, .basic_blocks = {{spin_loop, pause, 0, 2}}});
    image.edges.add({{0}, {}, Arrival::branch, back_edge, start});
    const capture::EdgeId entry = image.edges.add({{1}, {}, Arrival::call, 0, callee});
    image.contexts.add({{}, {0}, capture::Origin::thread, 0});
    for (const ContextId id : {outside, take, inside, release})
      image.contexts.add({loop, {1}, capture::Origin::call, site_of(id)});
    image.lock_calls = {{lock, take, false}, {0, release, true}};
    image.counts_of = [this, entry](std::uint32_t) {
      return capture::ThreadCounts{.transfers = {{take, entry, calls}}};
    };
    threads[0].sums.push_back({.place = take.index, .kind = Event::Kind::lock, .is_sampled = true});
  }

  // A sample's place in the result is ten times the number of its context.
  void sample(int thread, std::int64_t ns, ContextId context, Address instruction = spin_loop) {
    threads[thread].moments.push_back(
        {ns, 0, 10 * context.index, capture::Moment::Kind::running, context, instruction});
  }

  // Returns when each wait of thread 0 began, how long it was, and who held the lock where.
  auto waits() {
    infer_lock_waits(image, threads, 1);
    std::vector<std::tuple<std::int64_t, std::int64_t, int, int>> found;
    for (const Event& event : threads[0].events)
      if (event.is_sampled_wait())
        found.emplace_back(event.begin, event.other - event.begin, event.peer, event.tag);
    return found;
  }

  Xbyak::CodeGenerator code;
  capture::Capture image;
  std::vector<ThreadRecord> threads{3};
  std::int64_t calls = 0;
};

TEST_F(LockWaits, ASectionReachesFromTheTakingThroughTheRelease) {
  const CriticalSections sections(image);
  for (const ContextId held : {inside, release}) {
    EXPECT_THAT(sections.locks_held(held, callee), ElementsAre(lock));
    EXPECT_THAT(sections.locks_held(loop, site_of(held)), ElementsAre(lock));
  }
  EXPECT_THAT(sections.locks_held(outside, callee), IsEmpty());
  EXPECT_THAT(sections.locks_held(take, callee), IsEmpty());
  EXPECT_THAT(sections.locks_held(loop, back_edge), IsEmpty());
}

TEST_F(LockWaits, CodeThatAlsoRunsWithoutTheLockIsInNoSection) {
  image.edges.add({{0}, {}, Arrival::branch, back_edge, site_of(inside)});
  EXPECT_THAT(CriticalSections(image).locks_held(inside, callee), IsEmpty());
}

TEST_F(LockWaits, TheHolderIsTheNearestSampleOfAnotherThreadInTheSection) {
  sample(0, 1000, inside);
  sample(0, 2000, take);
  sample(0, 3000, outside);
  sample(0, 4000, take);
  sample(1, 500, inside);
  sample(1, 2000, outside);
  sample(2, 4100, release);
  EXPECT_THAT(waits(), ElementsAre(FieldsAre(1000, 1000, 1, 30), FieldsAre(3000, 1000, 2, 40)));
}

TEST_F(LockWaits, ASampleStandsForAllTheTimeBetweenEventsSinceTheLast) {
  threads[0].events = {{.begin = 200, .end = 300, .kind = Event::Kind::barrier},
                       {.begin = 700, .end = 900, .kind = Event::Kind::barrier}};
  sample(0, 800, outside);
  sample(0, 1000, take);
  sample(1, 1000, inside);
  EXPECT_THAT(waits(), ElementsAre(FieldsAre(0, 200, 1, 30), FieldsAre(300, 400, 1, 30),
                                   FieldsAre(900, 100, 1, 30)));
}

TEST_F(LockWaits, TakingAFreeLockIsNoWaiting) {
  calls = 10;
  sample(0, 1000, take, callee);
  sample(0, 2000, take);
  sample(1, 1000, outside);
  EXPECT_THAT(waits(), ElementsAre(FieldsAre(0, 1000 - 10 * 20, no_peer, 0),
                                   FieldsAre(1000, 1000, no_peer, 0)));
}

TEST_F(LockWaits, AThreadThatNeverSpinsHasNotWaited) {
  sample(0, 1000, take, callee);
  sample(1, 1000, inside);
  EXPECT_THAT(waits(), IsEmpty());
}

}  // namespace
}  // namespace eaves::collect
