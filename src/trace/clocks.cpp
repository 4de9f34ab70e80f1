#include "trace/clocks.hpp"

#include <algorithm>
#include <limits>
#include <queue>
#include <unordered_map>

#include "trace/matching.hpp"

namespace eaves::trace {
namespace {

constexpr std::size_t time_slices = 32;
constexpr std::size_t most_hints_per_slice = 9;
// Quartz clocks differ by a twentieth of this.
constexpr double greatest_drift = 2e-3;
// Bounds that are this close leave nothing for hints to decide.
constexpr double close_bounds_ns = 20'000;
// A receive that took this long for a small message has probably waited for it.
constexpr std::int64_t long_receive_ns = 50'000;
constexpr std::int64_t small_message_bytes = 65'536;
constexpr double unbounded = std::numeric_limits<double>::infinity();

// How far one clock is ahead of another at a time.
struct Lead {
  double time = 0;
  double ns = 0;
};

struct LeadLine {
  double at_zero = 0;
  double drift = 0;
};

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// What is known of the lead of one node's clock over another's.
class LeadEvidence {
 public:
  void add_upper_bound(std::size_t slice, Lead lead) {
    ++count_;
    if (Lead& known = slices_[slice].upper; lead.ns < known.ns) known = lead;
  }
  void add_lower_bound(std::size_t slice, Lead lead) {
    ++count_;
    if (Lead& known = slices_[slice].lower; lead.ns > known.ns) known = lead;
  }
  void add_hint(std::size_t slice, Lead lead) {
    if (std::vector<Lead>& hints = slices_[slice].hints; hints.size() < most_hints_per_slice)
      hints.push_back(lead);
  }

  // A receive has waited, so the bound that it gives is as close as the network allows.
  void add_close_bound(bool is_upper) { (is_upper ? has_close_upper_ : has_close_lower_) = true; }

  [[nodiscard]] std::uint64_t count() const { return count_; }

  [[nodiscard]] LeadLine fit() const {
    const LeadLine hinted = fit_hints();
    const double widest = widest_drift();
    if (const auto [lower, upper] = band_at(widest);
        upper - lower < 2 * close_bounds_ns || (has_close_lower_ && has_close_upper_))
      return {(lower + upper) / 2, widest};
    const double drift = width_at(hinted.drift) > 0 ? hinted.drift : widest;
    const auto [lower, upper] = band_at(drift);
    const double margin = std::min(close_bounds_ns / 20, (upper - lower) / 2);
    const double at_zero = hinted.at_zero + (hinted.drift - drift) * middle_time();
    return {std::clamp(at_zero, lower + margin, upper - margin), drift};
  }

 private:
  struct Slice {
    Lead lower{0, -unbounded};
    Lead upper{0, unbounded};
    std::vector<Lead> hints;
  };

  // The least and the greatest value at time zero of a line that keeps within the bounds.
  [[nodiscard]] std::pair<double, double> band_at(double drift) const {
    std::pair band(-unbounded, unbounded);
    for (const Slice& slice : slices_) {
      band.first = std::max(band.first, slice.lower.ns - drift * slice.lower.time);
      band.second = std::min(band.second, slice.upper.ns - drift * slice.upper.time);
    }
    return band;
  }
  [[nodiscard]] double width_at(double drift) const {
    const auto [lower, upper] = band_at(drift);
    return upper - lower;
  }

  // The width is a concave function of the drift, so a ternary search finds its maximum.
  [[nodiscard]] double widest_drift() const {
    double least = -greatest_drift;
    double most = greatest_drift;
    for (int step = 0; step < 80 && width_at(0) != unbounded; ++step) {
      const double third = (most - least) / 3;
      if (width_at(least + third) < width_at(most - third)) {
        least += third;
      } else {
        most -= third;
      }
    }
    return (least + most) / 2;
  }

  [[nodiscard]] std::vector<Lead> median_hints() const {
    std::vector<Lead> medians;
    for (const Slice& slice : slices_) {
      if (slice.hints.empty()) continue;
      std::vector<Lead> hints = slice.hints;
      std::ranges::sort(hints, {}, &Lead::ns);
      medians.push_back(hints[hints.size() / 2]);
    }
    return medians;
  }

  [[nodiscard]] double middle_time() const {
    const std::vector<Lead> hints = median_hints();
    return hints.empty() ? 0 : hints[hints.size() / 2].time;
  }

  // This is the Theil-Sen estimator, which a rank that was kept from its core does not mislead.
  [[nodiscard]] LeadLine fit_hints() const {
    const std::vector<Lead> hints = median_hints();
    if (hints.empty()) return {};
    std::vector<double> values;
    for (std::size_t i = 0; i < hints.size(); ++i)
      for (std::size_t j = 0; j < i; ++j)
        values.push_back((hints[i].ns - hints[j].ns) /
                         std::max(hints[i].time - hints[j].time, 1.0));
    const double drift =
        hints.size() < 4 ? 0 : std::clamp(median_of(values), -greatest_drift, greatest_drift);
    values.clear();
    for (const Lead& hint : hints) values.push_back(hint.ns - drift * hint.time);
    return {median_of(values), drift};
  }

  std::array<Slice, time_slices> slices_;
  std::uint64_t count_ = 0;
  bool has_close_lower_ = false;
  bool has_close_upper_ = false;
};

class ClockFitter {
 public:
  explicit ClockFitter(const Trace& trace) : trace_(trace) {}

  // The lanes are read side by side, so that few operations wait for their other ends, and each for
  // many calls at a turn, while its state is in the processor's cache.
  void read_events() {
    constexpr int calls_per_turn = 256;
    std::vector<CallReader> readers(trace_.lanes.begin(), trace_.lanes.end());
    LaneQueue queue;
    for (const LaneId lane : trace_.lanes.ids()) queue.push({INT64_MIN, lane});
    while (!queue.empty()) {
      const LaneId lane = queue.pop().lane;
      std::span<const Event> call;
      for (int i = 0; i < calls_per_turn && !(call = readers[lane.index].next()).empty(); ++i)
        for (const Event& event : call) add(*trace_.lanes[lane].rank, event, call.size() == 1);
      if (!call.empty()) queue.push({call.front().end, lane});
    }
  }

  // Each node is compared with the one, among those already known, that it has most to do with.
  [[nodiscard]] std::vector<LeadLine> leads_over_first() const {
    std::vector<std::vector<std::uint32_t>> partners(trace_.nodes);
    for (const auto& [pair, evidence] : evidence_) {
      partners[pair.first].push_back(pair.second);
      partners[pair.second].push_back(pair.first);
    }
    std::vector<LeadLine> leads(trace_.nodes);
    std::vector<bool> is_known(trace_.nodes);
    std::priority_queue<std::tuple<std::uint64_t, std::uint32_t, std::uint32_t>> edges;
    for (std::uint32_t root = 0; root < trace_.nodes; ++root) {
      for (edges.emplace(0, root, root); !edges.empty();) {
        const auto [count, known, node] = edges.top();
        edges.pop();
        if (is_known[node]) continue;
        is_known[node] = true;
        if (node != known) {
          const LeadLine lead = evidence_.at(std::minmax(known, node)).fit();
          const double sign = known < node ? 1 : -1;
          leads[node] = {leads[known].at_zero + sign * lead.at_zero,
                         leads[known].drift + sign * lead.drift};
        }
        for (const std::uint32_t other : partners[node])
          edges.emplace(evidence_.at(std::minmax(node, other)).count(), node, other);
      }
    }
    return leads;
  }

 private:
  struct Part {
    std::uint32_t node;
    std::int64_t begin;
    std::int64_t end;
    bool is_telling = false;  // a receive that has probably waited
  };
  struct Gathering {
    std::size_t members = 0;
    std::map<std::uint32_t, Part> parts;  // the last entry and the first exit of each node
  };

  void add(const Rank& rank, const Event& event, bool is_alone) {
    const Part part{
        rank.node, event.begin, event.end,
        is_alone && event.duration() > long_receive_ns && event.bytes <= small_message_bytes};
    const bool sends = event.kind == Event::Kind::send && event.has(Event::starts);
    if (sends || (event.kind == Event::Kind::receive && event.has(Event::completes))) {
      const std::optional<OperationKey> key = message_key(trace_, rank, event);
      if (!key || trace_.mpi_rank(event.peer)->node == rank.node) return;
      const auto [other, is_first] = messages_.try_emplace(*key, part);
      if (is_first) return;
      const auto [send, receive] =
          sends ? std::pair(part, other->second) : std::pair(other->second, part);
      messages_.erase(other);
      add_order(send, receive);
      if (!receive.is_telling) return;
      add_hint(send.node, send.begin, receive.node, receive.end);
      evidence_[std::minmax(send.node, receive.node)].add_close_bound(send.node < receive.node);
    } else if (event.kind == Event::Kind::collective && event.tag == Event::all_to_all &&
               event.has(Event::starts) && event.has(Event::completes)) {
      gather(collective_key(rank, event), member_count(trace_, rank, event), part);
    }
  }

  void gather(const OperationKey& key, std::size_t members, const Part& part) {
    Gathering& gathering = gatherings_[key];
    Part& of_node = gathering.parts.try_emplace(part.node, part).first->second;
    of_node.begin = std::max(of_node.begin, part.begin);
    of_node.end = std::min(of_node.end, part.end);
    if (++gathering.members < members) return;
    const Part& first = gathering.parts.begin()->second;
    for (const auto& [node, other] : gathering.parts) {
      if (node == first.node) continue;
      add_order(first, other);
      add_order(other, first);
      add_hint(first.node, first.end, node, other.end);
    }
    gatherings_.erase(key);
  }

  [[nodiscard]] std::size_t slice_of(std::int64_t time) const {
    const std::int64_t length = trace_.end / static_cast<std::int64_t>(time_slices) + 1;
    return std::min<std::size_t>(std::max<std::int64_t>(time, 0) / length, time_slices - 1);
  }

  // The beginning of `earlier` came before the end of `later`.
  void add_order(const Part& earlier, const Part& later) {
    if (earlier.node == later.node) return;
    LeadEvidence& evidence = evidence_[std::minmax(earlier.node, later.node)];
    const auto time = static_cast<double>(later.end);
    const auto passed = static_cast<double>(later.end - earlier.begin);
    if (earlier.node < later.node) {
      evidence.add_upper_bound(slice_of(later.end), {time, passed});
    } else {
      evidence.add_lower_bound(slice_of(later.end), {time, -passed});
    }
  }

  void add_hint(std::uint32_t node, std::int64_t time, std::uint32_t other, std::int64_t its_time) {
    if (node == other) return;
    const std::int64_t lead = node < other ? its_time - time : time - its_time;
    evidence_[std::minmax(node, other)].add_hint(
        slice_of(time), {static_cast<double>(time), static_cast<double>(lead)});
  }

  const Trace& trace_;
  // The lead of the second node of a pair over the first, which has the lower number.
  std::map<std::pair<std::uint32_t, std::uint32_t>, LeadEvidence> evidence_;
  std::unordered_map<OperationKey, Part, OperationKey::Hash> messages_;
  std::unordered_map<OperationKey, Gathering, OperationKey::Hash> gatherings_;
};

}  // namespace

void correct_clocks(Trace& trace) {
  ClockFitter fitter(trace);
  fitter.read_events();
  const std::vector<LeadLine> leads = fitter.leads_over_first();
  for (Rank& rank : trace.ranks) {
    const auto [at_zero, drift] = leads[rank.node];
    rank.clock.ns_per_tick *= 1 - drift;
    rank.clock.offset_ns = rank.clock.offset_ns * (1 - drift) - at_zero;
  }
}

}  // namespace eaves::trace
