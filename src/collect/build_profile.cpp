#include "collect/build_profile.hpp"

#include <future>
#include <memory>
#include <optional>

#include "base/error.hpp"
#include "base/meanwhile.hpp"
#include "collect/access/access_accumulator.hpp"
#include "collect/attribution/cold_marks.hpp"
#include "collect/attribution/counter.hpp"
#include "collect/attribution/message_sums.hpp"
#include "collect/attribution/other_threads.hpp"
#include "collect/attribution/soft_float.hpp"
#include "collect/dependences/dependence_accumulator.hpp"
#include "collect/events/event_collector.hpp"
#include "collect/source/excerpts.hpp"
#include "collect/source/listing.hpp"
#include "collect/source/python_lines.hpp"
#include "collect/source/user_lines.hpp"

namespace eaves::collect {
namespace {

// An image, and the counts of the thread that was read last, which then need not be read again for
// the second pass.
class OpenImage {
 public:
  explicit OpenImage(const ImageReader& read) : capture(read()), implied(capture) {}

  const capture::ThreadCounts& counts_of(std::uint32_t thread) {
    if (thread_ != thread) {
      thread_.reset();
      counts_ = {};
      counts_ = capture.counts_of(thread);
      thread_ = thread;
    }
    return counts_;
  }

  const capture::Capture capture;
  capture::ImpliedEdges implied;

 private:
  std::optional<std::uint32_t> thread_;
  capture::ThreadCounts counts_;
};

// A process that is still running may have met new routines since the first pass.
capture::ThreadCounts within(std::size_t routines, const capture::Capture& capture,
                             capture::ThreadCounts counts) {
  Table<std::uint8_t, capture::Context> is_new;
  for (const capture::Context& context : capture.contexts) {
    is_new.add(context.routine.index >= routines || (context.parent && is_new[context.parent] != 0)
                   ? 1
                   : 0);
  }
  const auto in_new = [&](const auto& record) { return is_new[record.context] != 0; };
  std::erase_if(counts.transfers, [&](const capture::Transfer& transfer) {
    const capture::RoutineId source = capture.edges[transfer.edge].source;
    return in_new(transfer) || (source && source.index >= routines);
  });
  std::erase_if(counts.probe_values, in_new);
  std::erase_if(counts.times, in_new);
  std::erase_if(counts.messages, in_new);
  std::erase_if(counts.python_flops, in_new);
  counts.moments.clear();
  return counts;
}

class Builder {
 public:
  Builder(profile::Profile& profile, const std::vector<ImageReader>& images,
          std::vector<std::string> only, EventRequest* events)
      : profile_(profile),
        images_(images),
        by_image_(images.size()),
        selection_(profile, std::move(only), tree_, catalog_),
        events_(profile, catalog_, events) {}

  void run() {
    for (std::size_t i = 0; i < images_.size(); ++i) unless_damaged([&] { add_coverage(i); });
    coverages_.join_cold_parts();
    Bodies bodies(coverages_, catalog_);
    for (std::size_t i = 0; i < images_.size(); ++i) unless_damaged([&] { count(i, bodies); });

    accumulator_.finish();
    if (cold_marks_.finish())
      catalog_.note(
          "The program has very many call paths. Cold ones without FLOPs are summed by function "
          "under [cold calls], and figures that are therefore lower bounds are marked. "
          "--contexts all keeps every path.");
    messages_.finish(profile_, catalog_);
    accesses_.finish();
    dependences_.finish();
    events_.encode();
    LineSums lines = selection_.finish(bodies, std::move(lines_), other_threads_);
    for (std::uint32_t& node : std::span(events_.nodes()).subspan(1))
      node = selection_.renumbered({node}).index;
    events_.finish();
    UserLines user_lines(profile_);
    list_code(bodies, user_lines, lines, profile_);
    accesses_.add_operands();
    add_native_work_to_python_lines(profile_, lines);
    profile_.lines = std::move(lines).take();
    count_soft_float(profile_, bodies);
    move_loops_to_user_lines(profile_);
    catalog_.date_files();
    catalog_.add_producers();
    add_source(profile_);
    catalog_.note_problems();
  }

 private:
  template <typename Work>
  void unless_damaged(Work work) {
    try {
      work();
    } catch (const Error& error) {
      profile_.run.complete = false;
      catalog_.note(fmt::format("The counts of one process are missing: {}.", error.what()));
    }
  }

  // Meanwhile another thread opens the next image, of which a build or a test suite has thousands.
  std::unique_ptr<OpenImage> take(std::size_t image) {
    std::unique_ptr<OpenImage> taken = is_open(image)                          ? std::move(largest_)
                                       : next_.valid() && next_index_ == image ? next_.get()
                                                                               : open_image(image);
    next_index_ = image + 1;
    next_ = {};
    if (next_index_ < images_.size() && !is_open(next_index_))
      next_ = meanwhile([this, image] { return open_image(image + 1); });
    return taken;
  }

  [[nodiscard]] bool is_open(std::size_t image) const {
    return largest_ && image == largest_index_;
  }
  [[nodiscard]] std::unique_ptr<OpenImage> open_image(std::size_t image) const {
    return std::make_unique<OpenImage>(images_[image]);
  }

  void add_coverage(std::size_t image) {
    std::unique_ptr<OpenImage> open = take(image);
    const capture::Capture& capture = open->capture;
    for (const std::string& note : capture.notes) catalog_.note(note);
    if (capture.counts_lost) profile_.run.complete = false;
    if (capture.ending == capture::Ending::cut_short) {
      profile_.run.complete = false;
      catalog_.note(
          fmt::format("{} was cut short, so its last counts may be missing.", capture.program));
    }
    by_image_[image] = coverages_.add(capture, open->implied,
                                      [&](std::uint32_t thread) -> const capture::ThreadCounts& {
                                        return open->counts_of(thread);
                                      });
    if (largest_ && largest_->capture.edges.size() >= capture.edges.size()) return;
    largest_ = std::move(open);
    largest_index_ = image;
  }

  void count(std::size_t image, Bodies& bodies) {
    const CoverageTable::ByRoutine& coverages = by_image_[image];
    if (coverages.empty()) return;
    const std::unique_ptr<OpenImage> open = take(image);
    const capture::Capture& capture = open->capture;
    // Reserved memory costs nothing until it is used, whereas growing a vector touches twice as
    // much.
    if (profile_.nodes.empty()) {
      const std::size_t contexts = (largest_ ? largest_->capture : capture).contexts.size();
      tree_.expect(contexts);
      profile_.tallies.reserve(2 * contexts);
    }
    Frames frames(capture, coverages, bodies, tree_, catalog_, selection_);
    Counter counter(capture, open->implied, frames, tree_, accumulator_, lines_);
    if (capture.memory_trace_of && capture.routines.size() == coverages.size()) {
      accesses_.open_image(capture, frames);
      dependences_.open_image(capture, frames);
      count_traced(*open, frames, counter);
      return cold_marks_.add_image(capture, frames, counter);
    }
    for (std::uint32_t thread = 0; thread < capture.threads; ++thread) {
      if (skips_helper(*open, thread)) continue;
      accumulator_.open_thread({capture.pid, thread});
      const capture::ThreadCounts& counts = open->counts_of(thread);
      if (capture.routines.size() == coverages.size()) {
        add_counts(capture, counts, frames, counter);
      } else {
        add_counts(capture, within(coverages.size(), capture, counts), frames, counter);
      }
    }
    cold_marks_.add_image(capture, frames, counter);
    events_.close_image(capture, counter);
  }

  // A thread that MPI has started for itself is no part of the program.
  bool skips_helper(OpenImage& open, std::uint32_t thread) {
    constexpr std::int64_t notable_share = 20;
    if (!open.capture.helpers.contains(thread)) return false;
    std::int64_t cpu_ns = 0;
    for (const capture::Time& time : open.counts_of(thread).times) cpu_ns += time.cpu_ns;
    if (profile_.run.elapsed_ns != 0 && cpu_ns > profile_.run.elapsed_ns / notable_share)
      catalog_.note("A thread of MPI's own was busy beside the program. Its work is left out.");
    return true;
  }

  void add_counts(const capture::Capture& capture, const capture::ThreadCounts& counts,
                  Frames& frames, Counter& counter) {
    counter.add(counts);
    messages_.add(frames, counts);
    events_.add_thread(counts, accumulator_.thread(), counter);
    accesses_.add_kernel_times(frames, counts.times);
    if (capture.threads > 1 && (selection_.has_names() || !capture.zones.empty()))
      other_threads_.add_thread(capture, counts, accumulator_.thread(), counter);
    if (!counts.lacks_timer) return;
    profile_.run.timed = false;
    catalog_.note(
        "Time was not measured, because the kernel gave Eaves no timer. Raise the limit on pending "
        "signals ('ulimit -i') to two for each thread or more. The counts are complete.");
  }

  // Times come last, because they are scaled by the counts.
  void count_traced(OpenImage& open, Frames& frames, Counter& counter) {
    const capture::Capture& capture = open.capture;
    for (std::uint32_t thread = 0; thread < capture.threads; ++thread) {
      if (skips_helper(open, thread)) continue;
      accumulator_.open_thread({capture.pid, thread});
      capture::ThreadCounts counts = open.counts_of(thread);
      capture::ThreadCounts times{.times = std::exchange(counts.times, {})};
      add_counts(capture, counts, frames, counter);
      const capture::MemoryTrace trace = capture.memory_trace_of(thread);
      accesses_.add_thread(trace, times.times);
      dependences_.add_thread(trace);
      accesses_.add_kernel_times(frames, times.times);
      counter.add(times);
    }
    accesses_.close_image();
    dependences_.close_image();
    events_.close_image(capture, counter);
  }

  profile::Profile& profile_;
  const std::vector<ImageReader>& images_;
  std::vector<CoverageTable::ByRoutine> by_image_;
  std::unique_ptr<OpenImage> largest_;  // stays open between the passes
  std::size_t largest_index_ = 0;
  std::future<std::unique_ptr<OpenImage>> next_;
  std::size_t next_index_ = 0;
  Catalog catalog_{profile_};
  CoverageTable coverages_{catalog_};
  ContextTree tree_{profile_, catalog_};
  Accumulator accumulator_{profile_};
  Selection selection_;
  EventCollector events_;
  CopyLines lines_;
  MessageSums messages_;
  ColdMarks cold_marks_{profile_};
  OtherThreads other_threads_{profile_};
  AccessAccumulator accesses_{profile_, catalog_, accumulator_};
  DependenceAccumulator dependences_{profile_, catalog_, accumulator_};
};

}  // namespace

profile::Profile build_profile(profile::Run run, const std::vector<ImageReader>& images,
                               std::vector<std::string> only, EventRequest* events) {
  profile::Profile profile{std::move(run)};
  Builder(profile, images, std::move(only), events).run();
  return profile;
}

}  // namespace eaves::collect
