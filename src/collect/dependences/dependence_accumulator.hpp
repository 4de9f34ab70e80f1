// Adds to a Profile the dependences of its loops, and how much of each loop was watched.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "collect/dependences/loop_builder.hpp"
#include "collect/source/user_lines.hpp"
#include "dependence/analysis.hpp"

namespace eaves::collect {

class DependenceAccumulator {
 public:
  DependenceAccumulator(profile::Profile& profile, Catalog& catalog, Accumulator& accumulator)
      : profile_(profile), catalog_(catalog), accumulator_(accumulator) {}

  // Both have to live until close_image().
  void open_image(const capture::Capture& capture, Frames& frames);
  // Adds the trace of the accumulator's open thread, after its counts.
  void add_thread(const capture::MemoryTrace& trace) { image_->add_thread(trace, accumulator_); }
  void close_image();

  void finish();

 private:
  using Statement = std::tuple<const Body*, SlotId, Site>;

  std::vector<const WatchedLoop*> loops_to_analyse();
  void analyse(const WatchedLoop& loop);
  [[nodiscard]] dependence::Doubt doubt_about(const WatchedLoop& loop, const BuiltLoop& built,
                                              std::int64_t unrolling) const;
  void add_finding(const WatchedLoop& loop, const BuiltLoop& built,
                   const dependence::Finding& finding);
  profile::Variable variable_in(isa::Place place, const WatchedLoop& loop, const BuiltLoop& built);
  profile::Dependence::End end_at(FrameStep at);

  profile::Profile& profile_;
  Catalog& catalog_;
  Accumulator& accumulator_;
  UserLines user_lines_{profile_};
  std::map<profile::LoopId, profile::LoopWatch> watches_;
  std::map<profile::Dependence::Key, profile::Dependence> dependences_;
  std::size_t analysed_instructions_ = 0;

  // These belong to the current image.
  Frames* frames_ = nullptr;
  std::optional<WatchedImage> image_;
  std::optional<VariableFinder> variables_;
  std::optional<LoopBuilder> builder_;
  std::set<Statement> watched_statements_;  // that store or call, in any context
};

}  // namespace eaves::collect
