// Builds a Model from one Profile after another, so that only one is in memory at a time.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "views/merge/event_merger.hpp"
#include "views/merge/idle.hpp"
#include "views/merge/timeline.hpp"
#include "views/merge/tree_merger.hpp"
#include "views/model/attribute.hpp"
#include "views/model/grouping.hpp"
#include "views/model/model.hpp"

namespace eaves::views {

struct MergeOptions {
  isa::FlopRule flop_rule = isa::FlopRule::standard;
  Grouping grouping;
  Members members = Members::none;  // for whom shares are kept; they grow with their number
  EventNeeds events;
};

class Merger {
 public:
  explicit Merger(const MergeOptions& options = {});
  Merger(const Merger&) = delete;
  Merger& operator=(const Merger&) = delete;

  // `events` is the file of the same rank, which need not exist.
  void add(const profile::Profile& profile, const std::filesystem::path& events = {});

  // Marks the result as incomplete, for this reason.
  void miss(std::string why) { gaps_.push_back(std::move(why)); }

  Model finish() &&;

 private:
  using Tallies = std::span<const profile::Tally* const>;

  void add_run(const profile::Profile& profile);
  void add_counts(const profile::Profile& profile, const Placement& placement);
  void add_threads(const profile::Profile& profile, const Placement& placement);
  void add_source(const profile::Profile& profile, const Placement& placement);
  void add_traffic(const profile::Profile& profile, const Placement& placement);
  MemberId member_for(const profile::Profile& profile, profile::ThreadId thread);
  void add_shares(MemberId member, Tallies tallies, const Placement& placement);
  void find_idle_team_members(const profile::Profile& profile, const Placement& placement,
                              const ThreadLoads& loads);
  void finish_notes();

  Model model_;
  TreeMerger tree_;
  EventMerger events_;
  Timeline timeline_{model_};
  Sparse<DenseCost, Context> own_dense_;
  Sparse<SparseCost, Context> own_sparse_;
  Sparse<MemberCost, Context> own_parts_;  // of the member that is being added
  std::set<std::string> hosts_;
  std::map<std::string, MemberId> members_;
  std::vector<std::string> gaps_;
  std::vector<std::string> note_order_;
  std::map<std::string, std::vector<std::uint32_t>> ranks_by_note_;
};

}  // namespace eaves::views
