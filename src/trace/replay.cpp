#include "trace/replay.hpp"

#include <algorithm>
#include <memory_resource>
#include <unordered_map>

#include "trace/matching.hpp"

namespace eaves::trace {
namespace {

// Both MPIs send a smaller message without any further help from the sender or the receiver.
constexpr std::int64_t largest_eager_bytes = 4096;
// Members of a collective operation are searched one by one only for a call of this length.
constexpr std::int64_t long_collective_ns = 10'000;
// A receive waits this much longer, and then four times as long again, for a send that a clock
// error has put after it.
constexpr std::int64_t first_patience_ns = 1'000;
constexpr std::int64_t last_patience_ns = 300'000'000;
// A thinned trace leaves operations without their other ends. They are dropped past this many.
constexpr std::size_t many_messages = 1 << 20;
constexpr int most_calls_ahead = 64;

// The entry of a call by which a thread takes part in an operation.
struct Post {
  LaneId lane;
  std::int64_t time = INT64_MIN;
  std::int64_t ideal_time = INT64_MIN;
};

struct OpenMessage {
  struct End {
    Post start;
    std::int64_t completing = INT64_MIN;  // when the call began that completes it
    bool is_done = false;
  };

  std::array<End, 2> ends;  // the sender's and the receiver's
  std::uint32_t users = 0;  // calls that are under way
};

struct OpenCollective {
  std::vector<Post> arrivals;
  Post last;
  Post root;
  std::int64_t last_ideal_time = INT64_MIN;
  std::size_t exits = 0;
  std::uint32_t users = 0;
};

// Like calls of one lane whose other ends were all found.
struct Experience {
  double calls = 0;
  double time = 0;
  double waited = 0;
};

struct LaneState {
  struct Operation {
    OperationKey key;
    OpenMessage* message = nullptr;
    OpenCollective* collective = nullptr;
  };

  explicit LaneState(const Lane& lane) : reader(lane) {}

  CallReader reader;
  std::vector<Operation> operations;  // for each event of the current call
  std::int64_t saved = 0;
  std::int64_t patience = 0;
  std::int64_t in_step_with_ranks = 0;
  std::array<std::int64_t, 2> in_step_with_team{};  // the last two times, the later one first
  std::unordered_map<std::uint32_t, Experience> experience;  // by place
};

// What a call turns out to have depended on.
struct Outcome {
  struct Latest {
    std::int64_t time = INT64_MIN;
    LaneId lane;
    Pattern pattern = Pattern::late_sender;

    void raise(std::int64_t other_time, LaneId other, Pattern other_pattern) {
      if (other_time > time) *this = {other_time, other, other_pattern};
    }
  };

  Latest data;      // the last sender, or member of a collective operation
  Latest receiver;  // the last that was in time to have held the call up
  std::int64_t ideal_time = INT64_MIN;
  bool can_wait = false;
  bool synchronises = false;
  // The operations whose other ends are missing: the first that brings data, if any does.
  const Event* unmatched = nullptr;
  bool has_one_unmatched_peer = true;

  void miss(const Event& event) {
    if (unmatched != nullptr && unmatched->peer != event.peer) has_one_unmatched_peer = false;
    if (unmatched == nullptr || unmatched->kind == Event::Kind::send) unmatched = &event;
  }
};

class Replay {
 public:
  Replay(Trace& trace, Observer& observer)
      : trace_(trace), observer_(observer), states_(trace.lanes.begin(), trace.lanes.end()) {}

  void run() {
    for (const LaneId lane : trace_.lanes.ids()) enter_next(lane);
    while (!queue_.empty()) {
      const auto [time, lane] = queue_.pop();
      if (postpones(lane)) {
        queue_.push({time + states_[lane].patience, lane});
        continue;
      }
      leave(lane);
      enter_next(lane);
      if (messages_.size() > next_sweep_) sweep();
    }
  }

 private:
  // A lane's next call is entered as soon as its last one is over, which may be ahead of its time.
  // A call that only starts messages depends on no other lane, so it need not wait for its turn,
  // by which time the lane's state would have left the processor's cache.
  void enter_next(LaneId lane) {
    const auto is_start = [](const Event& event) {
      return event.is_message() && !completes(event);
    };
    for (int ahead = 0;; ++ahead) {
      const std::span<const Event> call = states_[lane].reader.next();
      if (call.empty()) return;
      enter(lane, call);
      if (ahead == most_calls_ahead || !std::ranges::all_of(call, is_start))
        return queue_.push({call.front().end, lane});
      leave(lane);
    }
  }

  void enter(LaneId lane, std::span<const Event> call) {
    LaneState& state = states_[lane];
    const Rank& rank = *trace_.lanes[lane].rank;
    state.operations.assign(call.size(), {});
    state.patience = 0;
    const Post post{lane, call.front().begin, call.front().begin - state.saved};
    for (std::size_t i = 0; i < call.size(); ++i) {
      if (call[i].is_message()) post_message(rank, call[i], post, state.operations[i]);
      if (is_collective(call[i])) post_collective(rank, call[i], post, state.operations[i]);
    }
  }

  static std::size_t side_of(const Event& event) { return event.kind == Event::Kind::send ? 0 : 1; }

  void post_message(const Rank& rank, const Event& event, const Post& post,
                    LaneState::Operation& operation) {
    const std::optional<OperationKey> key = message_key(trace_, rank, event);
    if (!key) return;
    OpenMessage& message = messages_[*key];
    operation = {*key, &message};
    ++message.users;
    if (event.kind == Event::Kind::probe) return;
    OpenMessage::End& end = message.ends[side_of(event)];
    if (event.has(Event::starts)) {
      end.start = post;
    } else if (!end.start.lane) {
      end.start = {post.lane, event.other, event.other - (post.time - post.ideal_time)};
    }
    if (event.has(Event::completes)) end.completing = post.time;
  }

  static bool starts(const Event& event) {
    return event.has(Event::starts) || event.kind == Event::Kind::finalize;
  }
  static bool completes(const Event& event) {
    return event.has(Event::completes) || event.kind == Event::Kind::finalize;
  }

  void post_collective(const Rank& rank, const Event& event, const Post& post,
                       LaneState::Operation& operation) {
    operation.key = collective_key(rank, event);
    OpenCollective& collective = *(operation.collective = &collectives_[operation.key]);
    ++collective.users;
    if (!starts(event)) return;
    collective.arrivals.push_back(post);
    if (post.time > collective.last.time) collective.last = post;
    collective.last_ideal_time = std::max(collective.last_ideal_time, post.ideal_time);
    if (event.peer == static_cast<std::int32_t>(rank.number)) collective.root = post;
  }

  [[nodiscard]] bool is_whole(const Rank& rank, const Event& message) const {
    return rank.least_level == 0 && trace_.mpi_rank(message.peer)->least_level == 0;
  }

  bool postpones(LaneId lane) {
    LaneState& state = states_[lane];
    if (trace_.nodes == 1 || state.patience > last_patience_ns) return false;
    const std::span<const Event> call = state.reader.current();
    for (std::size_t i = 0; i < call.size(); ++i) {
      const OpenMessage* message = state.operations[i].message;
      if (message != nullptr && !message->ends[0].start.lane && completes(call[i]) &&
          is_whole(*trace_.lanes[lane].rank, call[i])) {
        state.patience = std::max(4 * state.patience, first_patience_ns);
        return true;
      }
    }
    return false;
  }

  void leave(LaneId lane) {
    LaneState& state = states_[lane];
    const std::span<const Event> call = state.reader.current();
    const Event& first = call.front();
    waits_.clear();
    if (first.kind == Event::Kind::init) {
      state.in_step_with_ranks = first.end;
    } else if (first.is_mpi()) {
      leave_mpi(lane, state);
    } else if (!first.encloses()) {
      leave_openmp(lane, state, first);
    }
    observer_.add(Call{lane, call, waits_, state.saved});
  }

  void leave_openmp(LaneId lane, LaneState& state, const Event& event) {
    const Rank& rank = *trace_.lanes[lane].rank;
    const auto found = rank.lanes.find(static_cast<std::uint32_t>(event.peer));
    Wait wait{.pattern = event.kind == Event::Kind::barrier ? Pattern::barrier
                         : event.kind == Event::Kind::lock  ? Pattern::lock
                                                            : Pattern::serial,
              .begin = event.begin,
              .ready = event.other,
              .late = found != rank.lanes.end() ? found->second : LaneId{},
              .late_rank = static_cast<std::int32_t>(rank.number),
              .is_estimated = event.has(Event::is_inferred)};
    if (wait.pattern == Pattern::serial) {
      wait.begin = std::max(wait.begin, rank.begin);
      wait.ready = std::min(wait.ready, rank.end);
    }
    wait.since = wait.begin;
    if (wait.pattern == Pattern::barrier && wait.late) {
      const auto [later, earlier] = states_[wait.late].in_step_with_team;
      // What the late thread passed during the wait held nobody back, as with libomp's reductions.
      const std::int64_t passed = later <= wait.begin ? later : std::min(earlier, wait.begin);
      wait.since = std::max(state.in_step_with_team[0], passed);
    }
    if (wait.duration() > 0 && wait.late != lane) waits_.push_back(wait);
    if (wait.pattern == Pattern::barrier)
      state.in_step_with_team = {event.end, state.in_step_with_team[0]};
    // A worker that is slow to start was in step with the others when the region was opened.
    if (wait.pattern == Pattern::serial) state.in_step_with_team = {event.end, event.other};
  }

  void leave_mpi(LaneId lane, LaneState& state) {
    const Rank& rank = *trace_.lanes[lane].rank;
    const std::span<const Event> call = state.reader.current();
    Outcome outcome;
    for (std::size_t i = 0; i < call.size(); ++i) {
      if (!completes(call[i])) continue;
      outcome.can_wait = true;
      if (call[i].is_message()) depend_on_message(rank, call[i], state.operations[i], outcome);
      if (const OpenCollective* collective = state.operations[i].collective)
        depend_on_collective(rank, call[i], *collective, outcome);
    }
    const Event& first = call.front();
    if (outcome.data.time > first.end)
      trace_.lanes[lane].delays.push_back(state.reader.delay(outcome.data.time));

    add_wait(lane, first.begin, outcome.data);
    add_wait(lane, std::max(first.begin, outcome.data.time), outcome.receiver);
    if (outcome.can_wait && (outcome.unmatched != nullptr || rank.least_level != 0))
      use_experience(lane, first, outcome);
    if (outcome.synchronises) state.in_step_with_ranks = first.end;
    // An estimated wait would be no shorter on any network.
    const bool is_estimated = !waits_.empty() && waits_.back().is_estimated;
    const std::int64_t ideal_begin =
        first.begin - state.saved + (is_estimated ? waits_.back().duration() : 0);
    state.saved = first.end - std::max(ideal_begin, outcome.ideal_time);
    for (std::size_t i = 0; i < call.size(); ++i) release(lane, call[i], state.operations[i]);
  }

  void depend_on_message(const Rank& rank, const Event& event,
                         const LaneState::Operation& operation, Outcome& outcome) const {
    if (operation.message == nullptr) return outcome.miss(event);
    const bool sends = event.kind == Event::Kind::send;
    const OpenMessage::End& other = operation.message->ends[sends ? 1 : 0];
    const auto is_during = [&](std::int64_t time) {
      return time > event.begin && time <= event.end;
    };
    if (!other.start.lane || (other.start.time > event.end && !is_whole(rank, event))) {
      // A send can be over before its receive begins, which is certain if that has been kept.
      const bool is_kept = level_of(event.sequence) >= trace_.mpi_rank(event.peer)->least_level;
      if (!sends || !(is_kept || other.start.lane)) outcome.miss(event);
      return;
    }
    // A large message may move only while the other end is in the call that completes it.
    const bool needs_help = event.bytes > largest_eager_bytes && is_during(other.completing);
    const std::int64_t ready = needs_help ? other.completing : other.start.time;
    if (!sends) {
      outcome.data.raise(ready, other.start.lane, Pattern::late_sender);
    } else if (is_during(ready)) {
      outcome.receiver.raise(ready, other.start.lane, Pattern::late_receiver);
    }
    if (!sends || is_during(other.start.time))
      outcome.ideal_time = std::max(outcome.ideal_time, other.start.ideal_time);
  }

  // Where the operation does not say whom a member needs, that is taken to be the last one who came
  // while the member was in its call.
  void depend_on_collective(const Rank& rank, const Event& event, const OpenCollective& collective,
                            Outcome& outcome) const {
    const bool has_all = collective.arrivals.size() >= member_count(trace_, rank, event);
    const bool is_root = event.peer == static_cast<std::int32_t>(rank.number);
    const bool is_final = event.kind == Event::Kind::finalize;
    const bool needs_all =
        !is_final && (event.tag == Event::all_to_all || (event.tag == Event::to_root && is_root));
    const bool needs_root = !is_final && event.tag == Event::from_root && !is_root;
    const bool may_lack_members =
        trace_.ranks.size() < trace_.world_size || level_of(event.sequence) < highest_least_level_;
    if (!has_all && (needs_all || (may_lack_members && !(needs_root && collective.root.lane))))
      outcome.miss(event);

    Post last = collective.last;
    if (needs_all) {
      outcome.ideal_time = std::max(outcome.ideal_time, collective.last_ideal_time);
    } else if (needs_root && collective.root.time > event.begin) {
      last = collective.root;
    } else if (last.time > event.end) {
      last = {};
      if (event.duration() >= long_collective_ns) {
        for (const Post& arrival : collective.arrivals)
          if (arrival.time <= event.end && arrival.time > last.time) last = arrival;
      }
    }
    if (needs_root) outcome.ideal_time = std::max(outcome.ideal_time, collective.root.ideal_time);
    if (last.time > event.begin) outcome.ideal_time = std::max(outcome.ideal_time, last.ideal_time);
    outcome.data.raise(std::min(last.time, event.end), last.lane, Pattern::collective);
    outcome.synchronises |= has_all && event.tag == Event::all_to_all;
  }

  void add_wait(LaneId lane, std::int64_t begin, const Outcome::Latest& latest) {
    if (latest.time <= begin || latest.lane == lane) return;
    Wait wait{latest.pattern,
              begin,
              latest.time,
              latest.lane,
              static_cast<std::int32_t>(trace_.lanes[latest.lane].rank->number),
              states_[lane].in_step_with_ranks};
    const auto [low, high] = std::minmax(lane.index, latest.lane.index);
    const std::uint64_t pair = std::uint64_t{low} << 32 | high;
    if (latest.pattern != Pattern::collective) {
      wait.since = std::max(wait.since, std::exchange(met_[pair], latest.time));
    } else if (const auto last_met = met_.find(pair); last_met != met_.end()) {
      wait.since = std::max(wait.since, last_met->second);
    }
    wait.since = std::min(wait.since, begin);
    waits_.push_back(wait);
  }

  // A call whose other ends are missing has waited as like calls have. If it is far longer than
  // those, it has waited for all but the time that they take once the others are ready.
  void use_experience(LaneId lane, const Event& call, const Outcome& outcome) {
    Experience& like = states_[lane].experience[call.place];
    const auto time = static_cast<double>(call.duration());
    const auto waited = static_cast<double>(waits_.empty() ? 0 : waits_.back().ready - call.begin);
    if (outcome.unmatched == nullptr) {
      like = {like.calls + 1, like.time + time, like.waited + waited};
      return;
    }
    const Event& missing = *outcome.unmatched;
    const bool sends = missing.kind == Event::Kind::send;
    const bool is_unusual = time * like.calls >= 4 * like.time;
    const bool may_block = !sends || missing.bytes > largest_eager_bytes || like.waited > 0;
    double estimate = like.time > 0 ? time * like.waited / like.time : 0;
    if (is_unusual && may_block)
      estimate = time - (like.calls > 0 ? (like.time - like.waited) / like.calls
                                        : least_of(trace_.lanes[lane], call));
    if (estimate <= 2 * waited) return;

    Wait wait{.pattern = is_collective(missing) ? Pattern::collective
                         : sends                ? Pattern::late_receiver
                                                : Pattern::late_sender,
              .begin = call.begin,
              .ready = call.begin + static_cast<std::int64_t>(estimate),
              .since = call.begin,
              .is_estimated = true};
    if (missing.is_message() && outcome.has_one_unmatched_peer) wait.late_rank = missing.peer;
    if (const Rank* late = trace_.mpi_rank(wait.late_rank)) wait.late = late->main_lane;
    if (wait.duration() > 0 && wait.late != lane) waits_.assign(1, wait);
  }

  // The time of the shortest call of the lane in that place.
  static double least_of(const Lane& lane, const Event& call) {
    std::int64_t least = call.duration();
    for (const EventSum& sum : lane.sums)
      if (sum.place == call.place) least = std::min(least, sum.least_time);
    return static_cast<double>(least);
  }

  void release(LaneId lane, const Event& event, const LaneState::Operation& operation) {
    if (OpenMessage* message = operation.message) {
      const Post& send = message->ends[0].start;
      if (event.kind == Event::Kind::receive && completes(event) && send.lane &&
          send.time <= event.end)
        observer_.add(Message{send.lane, lane, send.time, event.end, event.bytes});
      if (event.kind != Event::Kind::probe && (completes(event) || !event.has(Event::is_awaited)))
        message->ends[side_of(event)].is_done = true;
      if (--message->users == 0 && message->ends[0].is_done && message->ends[1].is_done)
        messages_.erase(operation.key);
    }
    if (OpenCollective* collective = operation.collective) {
      if (completes(event)) ++collective->exits;
      // Once anybody has left a barrier, nobody else will come.
      const bool is_closed = event.tag == Event::all_to_all &&
                             event.kind != Event::Kind::finalize && highest_least_level_ != 0;
      const std::size_t members = is_closed ? collective->arrivals.size()
                                            : member_count(trace_, *trace_.lanes[lane].rank, event);
      if (--collective->users == 0 && collective->exits >= members)
        collectives_.erase(operation.key);
    }
  }

  void sweep() {
    if (highest_least_level_ != 0)
      std::erase_if(messages_, [](const auto& entry) { return entry.second.users == 0; });
    next_sweep_ = 2 * messages_.size() + many_messages;
  }

  static std::uint8_t highest_least_level(const Trace& trace) {
    std::uint8_t highest = 0;
    for (const Rank& rank : trace.ranks) highest = std::max(highest, rank.least_level);
    return highest;
  }

  Trace& trace_;
  Observer& observer_;
  const std::uint8_t highest_least_level_ = highest_least_level(trace_);
  Table<LaneState, Lane> states_;
  LaneQueue queue_;
  std::pmr::unsynchronized_pool_resource memory_;
  std::pmr::unordered_map<OperationKey, OpenMessage, OperationKey::Hash> messages_{&memory_};
  std::unordered_map<OperationKey, OpenCollective, OperationKey::Hash> collectives_;
  // When one of two lanes last stopped waiting for the other.
  std::unordered_map<std::uint64_t, std::int64_t> met_;
  std::vector<Wait> waits_;  // of the current call
  std::size_t next_sweep_ = many_messages;
};

}  // namespace

void replay(Trace& trace, Observer& observer) { Replay(trace, observer).run(); }

}  // namespace eaves::trace
