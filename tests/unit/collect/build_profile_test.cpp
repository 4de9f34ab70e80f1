// Captures written out by hand, of generated code, so that neither engine nor binary is involved.
#include "collect/build_profile.hpp"

#include <gmock/gmock.h>
#include <xbyak/xbyak.h>

#include "base/error.hpp"

namespace eaves::collect {
namespace {

using capture::Arrival;
using capture::ContextId;
using capture::Origin;
using profile::Tally;
using testing::Contains;
using testing::HasSubstr;

// One routine: a nest of two loops around a call, and then a copy.
struct Code : Xbyak::CodeGenerator {
  Address start, outer, inner, call_site, returned, outer_end, copy, add_site, end;

  Code() {
    const auto here = [&] { return 0x1000 + getSize(); };
    start = here();
    mov(edx, 3);
    outer = here();
    L("outer");
    mov(ecx, 5);
    inner = here();
    L("inner");
    add_site = here();
    addpd(xmm0, ptr[rax]);
    call_site = here();
    call(rbx);
    returned = here();
    dec(ecx);
    jnz("inner");
    outer_end = here();
    dec(edx);
    jnz("outer");
    copy = here();
    rep();
    movsb();
    ret();
    end = here();
  }

  capture::BasicBlock block(Address from, Address to) const {
    return {from, {getCode() + (from - start), to - from}};
  }
};

class BuildProfile : public testing::Test {
 protected:
  static constexpr Address leaf_address = 0x2000;
  static constexpr ContextId top{0};
  static constexpr ContextId leaf{1};

  BuildProfile() {
    leaf_code.mulsd(Xbyak::util::xmm0, Xbyak::util::xmm0);
    leaf_code.ret();
    const Code& c = code;
    image.ending = capture::Ending::exited;
    image.routines.add(
        {{},
         c.start,
         false,
         {c.block(c.start, c.returned), c.block(c.outer, c.returned), c.block(c.inner, c.returned),
          c.block(c.returned, c.outer_end), c.block(c.outer_end, c.copy), c.block(c.copy, c.end)}});
    image.routines.add(
        {{}, leaf_address, false, {{leaf_address, {leaf_code.getCode(), leaf_code.getSize()}}}});
    image.contexts.add({{}, {0}, Origin::thread, 0});
    image.contexts.add({top, {1}, Origin::call, c.call_site});
    // Each jnz takes two bytes.
    counts.transfers = {transfer(top, Arrival::call, 0, c.start, 1),
                        transfer(top, Arrival::resume, 0, c.returned, 15),
                        transfer(top, Arrival::branch, c.outer_end - 2, c.inner, 12),
                        transfer(top, Arrival::branch, c.outer_end - 2, c.outer_end, 3),
                        transfer(top, Arrival::branch, c.copy - 2, c.outer, 2),
                        transfer(top, Arrival::branch, c.copy - 2, c.copy, 1),
                        transfer(leaf, Arrival::call, 0, leaf_address, 15)};
  }

  capture::Transfer transfer(ContextId context, Arrival arrival, Address from, Address to,
                             std::int64_t count) {
    return {context, image.edges.add({image.contexts[context].routine, {}, arrival, from, to}),
            count};
  }

  ImageReader reader(std::int32_t pid, const std::vector<capture::ThreadCounts>& threads) const {
    capture::Capture capture = image;
    capture.pid = pid;
    capture.threads = static_cast<std::uint32_t>(threads.size());
    capture.counts_of = [threads](std::uint32_t thread) { return threads[thread]; };
    return [capture] { return capture; };
  }

  void build(const std::vector<ImageReader>& images) {
    result = build_profile({.complete = true}, images);
  }
  void build() { build({reader(1, {counts})}); }

  // Over the nodes `depth` levels beneath a root.
  std::int64_t sum(int depth, std::int64_t Tally::*field) const {
    std::int64_t total = 0;
    for (const Tally& tally : result.tallies) {
      int levels = 0;
      for (auto node = tally.node; (node = result.nodes[node].parent);) ++levels;
      if (levels == depth) total += tally.*field;
    }
    return total;
  }

  std::int64_t line_sum(std::int64_t profile::Line::*field) const {
    std::int64_t total = 0;
    for (const profile::Line& line : result.lines) total += line.*field;
    return total;
  }

  std::vector<std::string> roots() const {
    std::vector<std::string> names;
    for (const profile::Node& node : result.nodes) {
      if (!node.parent) names.push_back(result.functions[node.function].name);
    }
    return names;
  }

  Code code;
  Xbyak::CodeGenerator leaf_code;
  capture::Capture image;
  capture::ThreadCounts counts;
  profile::Profile result;
};

TEST_F(BuildProfile, ACallLiesUnderItsLoopsWhoseTripsAreExact) {
  build();
  ASSERT_EQ(result.nodes.size(), 4);
  EXPECT_EQ(sum(0, &Tally::calls), 1);
  EXPECT_EQ(sum(1, &Tally::calls), 1);
  EXPECT_EQ(sum(1, &Tally::iterations), 3);
  EXPECT_EQ(sum(2, &Tally::calls), 3);
  EXPECT_EQ(sum(2, &Tally::iterations), 15);
  EXPECT_EQ(sum(3, &Tally::calls), 15);
  EXPECT_TRUE(result.run.complete);
}

TEST_F(BuildProfile, EveryInstructionIsCountedOnce) {
  build();
  EXPECT_EQ(sum(0, &Tally::instructions), 3);
  EXPECT_EQ(sum(1, &Tally::instructions), 3 * 3);
  EXPECT_EQ(sum(2, &Tally::instructions), 15 * 4);
  EXPECT_EQ(sum(3, &Tally::instructions), 15 * 2);
  EXPECT_EQ(sum(2, &Tally::bytes_read), 15 * 16);
  EXPECT_EQ(sum(2, &Tally::bytes_written), 15 * 8);
  EXPECT_EQ(line_sum(&profile::Line::instructions), 3 + 9 + 60 + 30);
  EXPECT_EQ(line_sum(&profile::Line::flop), 15 * 2 + 15);
}

TEST_F(BuildProfile, ProbeValuesAndTimeGoToTheirInstruction) {
  counts.probe_values = {{top, code.copy, 4000}, {top, code.copy, 96}};
  counts.times = {{top, code.add_site, 100, 0, 1, 70, 70}, {top, code.returned, 50, 9, 2, 20, 40}};
  counts.own_ns = 7;
  build();
  EXPECT_EQ(sum(0, &Tally::bytes_written), 4096);
  EXPECT_EQ(sum(2, &Tally::cpu_ns), 150);
  EXPECT_EQ(sum(2, &Tally::wait_ns), 9);
  EXPECT_EQ(sum(2, &Tally::first_ns), 20);
  EXPECT_EQ(sum(2, &Tally::last_ns), 70);
  EXPECT_EQ(sum(0, &Tally::cpu_ns), 7);
  EXPECT_THAT(roots(), Contains("[eaves]"));
}

TEST_F(BuildProfile, ARunLeftInTheMiddleCountsOnlyWhatRan) {
  counts.transfers = {transfer(top, Arrival::call, 0, code.start, 1),
                      transfer(top, Arrival::resume, 0, code.add_site, -1)};
  build();
  EXPECT_EQ(line_sum(&profile::Line::instructions), 2);
  EXPECT_EQ(line_sum(&profile::Line::flop), 0);
}

TEST_F(BuildProfile, NegativeSumsOfACaptureThatWasCutShortAreClamped) {
  image.ending = capture::Ending::cut_short;
  counts.transfers.back().count = -1;
  build();
  EXPECT_FALSE(result.run.complete);
  EXPECT_EQ(sum(3, &Tally::instructions), 0);
  EXPECT_EQ(sum(3, &Tally::calls), 0);
}

TEST_F(BuildProfile, ThreadsShareNodesAndAProcessKeepsItsTalliesAcrossExec) {
  image.contexts[leaf] = {{}, {1}, Origin::thread, 0};
  const capture::ThreadCounts once{{transfer(leaf, Arrival::call, 0, leaf_address, 1)}};
  build({reader(1, {once, once}), reader(2, {once}), reader(1, {once})});
  EXPECT_EQ(result.nodes.size(), 1);
  EXPECT_EQ(result.threads.size(), 3);
  ASSERT_EQ(result.tallies.size(), 3);
  EXPECT_EQ(result.tallies[0].calls, 2);
}

TEST_F(BuildProfile, HandlersAndOverflowHaveNamedRoots) {
  const ContextId handler = image.contexts.add({{}, {1}, Origin::signal, 0});
  const ContextId excess = image.contexts.add({{}, {1}, Origin::overflow, 0});
  image.contexts.add({{}, {1}, Origin::thread, 0});
  counts.transfers = {transfer(handler, Arrival::call, 0, leaf_address, 2),
                      transfer(excess, Arrival::call, 0, leaf_address, 3)};
  build();
  EXPECT_THAT(roots(), testing::ElementsAre("[signal]", "[context overflow]"));
  EXPECT_EQ(sum(1, &Tally::calls), 5);
}

TEST_F(BuildProfile, AnOpenMpBodyIsSplicedIntoTheCallerOfTheRuntime) {
  const ContextId body = image.contexts.add({leaf, {1}, Origin::region, 0});
  counts.transfers.push_back(transfer(body, Arrival::call, 0, leaf_address, 100));
  build();
  EXPECT_EQ(sum(2, &Tally::instructions), 15 * 4 + 100 * 2);
  EXPECT_EQ(sum(2, &Tally::calls), 3);
}

TEST_F(BuildProfile, ADamagedImageCostsOnlyItsOwnCounts) {
  build({[]() -> capture::Capture { fail("it is damaged"); }, reader(1, {counts})});
  EXPECT_FALSE(result.run.complete);
  EXPECT_THAT(result.run.notes, Contains(HasSubstr("it is damaged")));
  EXPECT_EQ(sum(3, &Tally::calls), 15);
}

}  // namespace
}  // namespace eaves::collect
