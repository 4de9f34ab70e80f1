// Writes the events of a job that never ran: events FOLDER RANKS EVENTS.
//
// In each step of 1 ms, a rank works for a random time, exchanges messages with both its neighbours
// and joins a reduction. One rank is later than all others, and which one that is keeps changing.
// Each node of 64 ranks has a clock with an offset and a drift of its own. events.py makes the
// profiles that go with this.
#include <fstream>
#include <string>

#include "base/index.hpp"
#include "trace/recording.hpp"

namespace {

using eaves::Event;
using eaves::trace::Sample;

enum Place : std::uint32_t { sweep = 1, chemistry, irecv, isend, waitall, allreduce, places };
constexpr std::int64_t step_ns = 1'000'000;
constexpr std::int64_t late_ns = 350'000;
constexpr std::int64_t call_ns = 1'000;
constexpr std::uint32_t events_per_step = 9;
constexpr int ranks_per_node = 64;

class SyntheticRank {
 public:
  SyntheticRank(int rank, int ranks) : rank_(rank), ranks_(ranks) {}

  std::string bytes(std::uint32_t steps) {
    for (std::uint32_t step = 0; step < steps; ++step) add_step(step);
    eaves::trace::Encoder encoder;
    encoder.header = {std::to_string(rank_ / ranks_per_node), 1, ticks(0), ticks(now_)};
    for (std::uint32_t place = 1; place < places; ++place) encoder.header.nodes.push_back(place);
    encoder.add_thread({.begin = ticks(0), .end = ticks(now_), .sums = sums_}, samples_, events_);
    return encoder.bytes();
  }

 private:
  [[nodiscard]] std::int64_t ticks(std::int64_t time) const {
    const std::int64_t node = rank_ / ranks_per_node;
    return (node + 1) * 1'000'000'000'000 + time + time / 1'000'000 * (node * 7 % 40);
  }
  [[nodiscard]] bool is_late(int rank, std::uint32_t step) const {
    return static_cast<int>(step / 500 * 37) % ranks_ == rank;
  }
  [[nodiscard]] std::int64_t ready(int rank, std::uint32_t step) const {
    return step * step_ns + 400'000 + eaves::hash_of(rank, step) % 200'000 +
           (is_late(rank, step) ? late_ns : 0);
  }

  void call(Place place, std::int64_t end, std::initializer_list<Event> operations) {
    for (Event event : operations) {
      event.begin = ticks(now_);
      event.end = ticks(end);
      event.place = place;
      event.flags |= Event::continues;
      events_.push_back(event);
    }
    events_.back().flags &= ~Event::continues;
    sums_[place - irecv].add(end - std::exchange(now_, end));
  }

  void add_step(std::uint32_t step) {
    const std::int64_t start = std::exchange(now_, ready(rank_, step));
    const std::int64_t extra = is_late(rank_, step) ? late_ns : 0;
    samples_.push_back({ticks(now_ - extra), static_cast<float>(now_ - extra - start), sweep});
    if (extra != 0) samples_.push_back({ticks(now_), late_ns, chemistry});

    const std::array peers{(rank_ + ranks_ - 1) % ranks_, (rank_ + 1) % ranks_};
    std::array<Event, 4> messages;
    for (std::uint32_t i = 0; i < messages.size(); ++i) {
      const bool sends = i >= 2;
      messages[i] = {.bytes = 1024,
                     .peer = peers[i % 2],
                     .tag = static_cast<std::int32_t>(sends ? i % 2 : 1 - i),
                     .sequence = step,
                     .ordinal = step,
                     .request = 4 * step + i + 1,
                     .kind = sends ? Event::Kind::send : Event::Kind::receive,
                     .flags = Event::starts | Event::is_awaited};
      call(sends ? isend : irecv, now_ + call_ns, {messages[i]});
      messages[i].flags = Event::completes;
    }
    const std::int64_t all_sent =
        std::max({ready(rank_, step), ready(peers[0], step), ready(peers[1], step)}) + 4 * call_ns;
    call(waitall, all_sent + 2 * call_ns, {messages[0], messages[1], messages[2], messages[3]});
    call(allreduce, (step + 1) * step_ns,
         {{.other = 8,
           .bytes = 8,
           .sequence = step,
           .kind = Event::Kind::collective,
           .flags = Event::starts | Event::completes}});
  }

  int rank_;
  int ranks_;
  std::int64_t now_ = 0;
  std::vector<Event> events_;
  std::vector<Sample> samples_;
  std::vector<eaves::EventSum> sums_{{irecv, Event::Kind::call},
                                     {isend, Event::Kind::call},
                                     {waitall, Event::Kind::call},
                                     {allreduce, Event::Kind::call}};
};

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const int ranks = std::stoi(arguments[2]);
  const std::uint32_t steps = (std::stoul(arguments[3]) + events_per_step - 1) / events_per_step;
  for (int rank = 0; rank < ranks; ++rank) {
    std::ofstream file(std::string(arguments[1]) + "/rank-" + std::to_string(rank) + ".events");
    if (!(file << SyntheticRank(rank, ranks).bytes(steps)).flush()) return 1;
  }
}
