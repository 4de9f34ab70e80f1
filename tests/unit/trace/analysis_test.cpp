// Traces that are written by hand, so that every figure follows from arithmetic. A tick is 1 ns.
#include "trace/analysis.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"
#include "sandbox.hpp"

namespace eaves::trace {
namespace {

constexpr std::int64_t ms = 1'000'000;
constexpr std::uint32_t in_mpi = 1;
constexpr std::uint32_t in_work = 2;
constexpr std::uint32_t in_extra = 3;

// One rank, whose clock reads `offset + rate * time`.
class Script {
 public:
  explicit Script(std::string clock = "one", double offset = 1e9, double rate = 1)
      : offset_(offset), rate_(rate) {
    encoder_.header = {std::move(clock), 1, ticks(0), 0, {UINT32_MAX, in_mpi, in_work, in_extra}};
  }

  void work(std::uint32_t place, std::int64_t until) {
    samples_.push_back({ticks(until), static_cast<float>(until - now_), place, Sample::running});
    now_ = until;
  }
  void call(Event event, std::int64_t until) {
    event.begin = ticks(now_);
    event.end = ticks(now_ = until);
    event.place = in_mpi;
    event.flags = Event::starts | Event::completes;
    events_.push_back(event);
    sum_.add(event.duration());
  }
  void message(Event::Kind kind, std::int32_t peer, std::uint32_t number, std::int64_t until) {
    call({.peer = peer, .sequence = number, .ordinal = number, .kind = kind}, until);
  }
  void leave_init_at(std::int64_t time) { encoder_.header.initialised = ticks(time); }

  std::string bytes() {
    encoder_.header.finalising = ticks(now_);
    encoder_.add_thread({.begin = ticks(0), .end = ticks(now_), .sums = {sum_}}, samples_, events_);
    return encoder_.bytes();
  }

 private:
  [[nodiscard]] std::int64_t ticks(std::int64_t time) const {
    return static_cast<std::int64_t>(offset_ + rate_ * static_cast<double>(time));
  }

  double offset_;
  double rate_;
  std::int64_t now_ = 0;
  Encoder encoder_;
  std::vector<Sample> samples_;
  std::vector<Event> events_;
  EventSum sum_{in_mpi, Event::Kind::call};
};

class Traces : public Sandbox {
 protected:
  Analysis analyse_files(Trace& trace, const std::vector<std::string>& files,
                         std::size_t intervals = 100'000) {
    trace.places = {{},
                    {in_mpi, in_mpi, in_work, Place::Group::mpi},
                    {in_work, in_work, in_work},
                    {in_extra, in_extra, in_extra}};
    trace.world_size = files.size();
    for (std::uint32_t rank = 0; rank < files.size(); ++rank) {
      write(std::to_string(rank), files[rank]);
      trace.add_rank(rank, RankFile(root / std::to_string(rank)),
                     [](std::uint32_t node) { return node % 4; });
    }
    trace.finish();
    return analyse(trace, intervals);
  }

  Analysis analyse_scripts(std::vector<Script>& scripts, std::size_t intervals = 100'000) {
    std::vector<std::string> files;
    files.reserve(scripts.size());
    for (Script& script : scripts) files.push_back(script.bytes());
    return analyse_files(trace_, files, intervals);
  }

  // In each round of 20 ms, rank 0 works for 4 ms and rank 1 for 12 ms, one after the other. A
  // message takes 2 ms.
  static void take_turns(std::vector<Script>& ranks, std::uint32_t rounds) {
    for (std::uint32_t round = 0; round < rounds; ++round) {
      const std::int64_t start = 20 * ms * round;
      ranks[0].work(in_work, start + 4 * ms);
      ranks[0].message(Event::Kind::send, 1, round, start + 4 * ms);
      ranks[1].message(Event::Kind::receive, 0, round, start + 6 * ms);
      ranks[1].work(in_extra, start + 18 * ms);
      ranks[1].message(Event::Kind::send, 0, round, start + 18 * ms);
      ranks[0].message(Event::Kind::receive, 1, round, start + 20 * ms);
    }
  }

  static double waiting_of(const Analysis& analysis, std::uint32_t lane) {
    double ns = 0;
    for (const WaitSum& wait : analysis.waits) ns += wait.lane.index == lane ? wait.time : 0;
    return ns;
  }

  Trace trace_;
};

TEST_F(Traces, EfficienciesWaitsAndThePathMatchArithmetic) {
  std::vector<Script> ranks(2);
  take_turns(ranks, 100);
  const Analysis analysis = analyse_scripts(ranks);

  const Efficiency& whole = analysis.efficiencies.at(0);
  EXPECT_NEAR(whole.time, 2000 * ms, 10);
  EXPECT_NEAR(whole.ideal_time, 1600 * ms, 10);
  EXPECT_NEAR(whole.mean_useful_time, 800 * ms, 10);
  EXPECT_NEAR(whole.most_useful_time, 1200 * ms, 10);
  EXPECT_NEAR(waiting_of(analysis, 0), 100 * 14 * ms, 10);
  EXPECT_NEAR(waiting_of(analysis, 1), (4 + 99 * 6) * ms, 10);
  EXPECT_EQ(analysis.waits.at(0).cause, (Cause{{1}, in_extra}));
  const PathFunction& first = analysis.critical_path.at(0);
  EXPECT_EQ(first.function, in_extra);
  EXPECT_NEAR(first.mean_time, 600 * ms, 10);
  EXPECT_NEAR(first.time / analysis.critical_path.at(1).time, 3, 0.05);
  EXPECT_NEAR(analysis.messages.at(Analysis::pair_of(0, 1)).time, 100 * 2 * ms, 200);
}

TEST_F(Traces, OffsetAndDriftBetweenNodesAreTakenOut) {
  std::vector<Script> ranks{Script("one"), Script("two", 7e12, 1 + 3e-4)};
  ranks[1].leave_init_at(9 * ms);
  take_turns(ranks, 1000);
  const Analysis analysis = analyse_scripts(ranks);

  EXPECT_NEAR(waiting_of(analysis, 0), 1000 * 14 * ms, 50 * ms);
  for (const auto& [pair, times] : analysis.messages) {
    EXPECT_NEAR(times.least_time, 2 * ms, 0.05 * ms);
    EXPECT_NEAR(times.most_time, 2 * ms, 0.05 * ms);
  }
}

// Only one of the two bounds on the offset is close.
TEST_F(Traces, ANodeThatIsAlwaysLateIsNotTakenForAClockError) {
  std::vector<Script> ranks{Script("one"), Script("two", 5e11, 1 - 1e-4)};
  ranks[1].leave_init_at(3 * ms);
  for (std::uint32_t round = 0; round < 200; ++round) {
    ranks[0].work(in_work, 20 * ms * round + 5 * ms);
    ranks[1].work(in_extra, 20 * ms * (round + 1) - 5'000);
    for (Script& rank : ranks)
      rank.call({.sequence = round, .kind = Event::Kind::collective}, 20 * ms * (round + 1));
  }
  EXPECT_NEAR(waiting_of(analyse_scripts(ranks), 0), 200 * 15 * ms, 10 * ms);
}

// No line fits a clock that jumps back and forth.
TEST_F(Traces, NoMessageArrivesBeforeItWasSent) {
  std::vector<Script> ranks{Script("one"), Script("two")};
  for (std::uint32_t round = 0; round < 100; ++round) {
    const std::int64_t start = 20 * ms * round;
    const std::int64_t error = round / 10 % 2 != 0 ? 2 * ms : -2 * ms;
    ranks[0].work(in_work, start + 5 * ms);
    ranks[0].message(Event::Kind::send, 1, round, start + 5 * ms);
    ranks[1].message(Event::Kind::receive, 0, round, start + 5 * ms + error);
    ranks[1].work(in_work, start + 15 * ms + error);
    ranks[1].message(Event::Kind::send, 0, round, start + 15 * ms + error);
    ranks[0].message(Event::Kind::receive, 1, round, start + 15 * ms);
  }
  const Analysis analysis = analyse_scripts(ranks);
  ASSERT_EQ(analysis.timeline.messages.size(), 200);
  for (const Message& message : analysis.timeline.messages)
    EXPECT_LE(message.sent, message.received);
}

// The master opens a region at 100 ms and has nothing to do in it. The worker takes 30 ms to start,
// and then works for 40 ms.
TEST_F(Traces, AWorkerIsNotBlamedForItsIdleTimeBeforeTheRegion) {
  const auto wait = [](Event::Kind kind, std::int64_t begin, std::int64_t ready, std::int64_t end,
                       std::int32_t awaited) {
    return Event{begin * ms, end * ms, ready * ms, 0, in_mpi, awaited, 0, 0, 0, 0, 0, kind};
  };
  Encoder encoder;
  encoder.header.nodes = {UINT32_MAX, in_mpi, in_work, in_extra};
  encoder.add_thread({.thread = 0, .end = 180 * ms}, {{100 * ms, 100 * ms, in_work}},
                     {wait(Event::Kind::barrier, 100, 170, 171, 1)});
  encoder.add_thread(
      {.thread = 1, .end = 180 * ms},
      {{130 * ms, 130 * ms, in_mpi, Sample::long_call},
       {170 * ms, 40 * ms, in_extra, Sample::blocked}},
      {wait(Event::Kind::idle, 0, 100, 130, 0), wait(Event::Kind::barrier, 170, 170, 172, 1)});
  const Analysis analysis = analyse_files(trace_, {encoder.bytes()});

  const auto barrier = std::ranges::find(analysis.waits, Pattern::barrier, &WaitSum::pattern);
  ASSERT_NE(barrier, analysis.waits.end());
  EXPECT_NEAR(barrier->time, 70 * ms, 10);
  EXPECT_EQ(barrier->cause.function, in_extra);
}

// Each of 64 ranks works for 3 ms and is in a call for 1 ms, far too often to be shown.
TEST_F(Traces, ACoarseTimelineHasTheRightShareOfRanksAtEachTime) {
  constexpr std::int64_t rounds = 2000;
  std::vector<Script> ranks(64);
  for (Script& rank : ranks) {
    for (std::int64_t round = 0; round < rounds; ++round) {
      rank.work(in_work, (4 * round + 3) * ms);
      rank.call({.kind = Event::Kind::call}, (4 * round + 4) * ms);
    }
  }
  const Analysis analysis = analyse_scripts(ranks, 6400);

  for (std::int64_t time = 10 * ms; time < 4 * rounds * ms; time += 77 * ms) {
    int working = 0;
    for (const std::vector<LaneInterval>& lane : analysis.timeline.lanes)
      working += std::ranges::upper_bound(lane, time, {}, &Interval::end)->place == in_work ? 1 : 0;
    EXPECT_NEAR(working, 48, 12) << time;
  }
}

TEST_F(Traces, ADamagedFileIsRefusedOrReadSafely) {
  std::vector<Script> ranks(2);
  take_turns(ranks, 5);
  const std::vector<std::string> whole{ranks[0].bytes(), ranks[1].bytes()};
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  int refused = 0;
  for (int attempt = 0; attempt < 100; ++attempt) {
    std::vector<std::string> files = whole;
    files[1][random() % files[1].size()] = static_cast<char>(random());
    try {
      Trace trace;
      analyse_files(trace, files);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace eaves::trace
