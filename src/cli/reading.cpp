#include "cli/reading.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "base/error.hpp"
#include "base/meanwhile.hpp"
#include "cli/options/source_path.hpp"
#include "cli/recording/busy.hpp"
#include "cli/recording/destination.hpp"
#include "cli/recording/record.hpp"
#include "collect/source/excerpts.hpp"
#include "machine/constant_cache.hpp"
#include "machine/roof_cache.hpp"
#include "store/job_folder.hpp"
#include "store/result_file.hpp"
#include "views/merge/merger.hpp"
#include "views/model/nearest.hpp"

namespace eaves::cli {
namespace {

using views::Members;

// At most this many unreadable ranks are named with their reason.
constexpr std::size_t most_reasons = 8;
// Reading a rank takes several times as long as merging it.
constexpr std::size_t ranks_read_at_once = 4;
// Shares grow with the ranks, and the last rank of a job makes its summary on a compute node. Past
// this, only the advice view looks for imbalance.
constexpr std::size_t most_shares_in_summary = 256;

class RankSelection {
 public:
  // Such as "0,4-7"; empty for all.
  explicit RankSelection(const std::string& list) {
    const char* const end = list.data() + list.size();
    const char* at = list.data();
    const auto number = [&] {
      std::uint32_t value = 0;
      const auto [next, error] = std::from_chars(at, end, value);
      if (error != std::errc{}) fail("--ranks takes a list such as 0,4-7, not '{}'", list);
      at = next;
      return value;
    };
    const auto skip = [&](char c) { return at != end && *at == c && ++at; };
    while (at != end) {
      const std::uint32_t first = number();
      ranges_.emplace_back(first, skip('-') ? number() : first);
      skip(',');
    }
  }

  [[nodiscard]] bool has(std::uint32_t rank) const {
    return ranges_.empty() || std::ranges::any_of(ranges_, [&](auto range) {
             return range.first <= rank && rank <= range.second;
           });
  }

 private:
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ranges_;
};

views::MergeOptions merge_options(const Reading& reading, const views::View& view) {
  views::MergeOptions options{.flop_rule = flop_rule_named(reading.flop_rule),
                              .grouping = reading.grouping(),
                              .events = view.events};
  const std::string& by = reading.processes;
  if (view.needs_members) {
    options.members = by == "rank"     ? Members::rank
                      : by == "thread" ? Members::thread
                      : by == "node"   ? Members::node
                      : by == "all"    ? Members::all
                                       : Members::automatic;
  }
  return options;
}

void check_opened_groups(views::Grouping grouping) {
  grouping.major = true;  // opening what is open already does no harm
  const std::vector<std::string> groups = grouping.names();
  for (const std::string& name : grouping.opened) {
    if (std::ranges::find(groups, name) != groups.end()) continue;
    fail("there is no group '{}'; {}", name, views::suggest_or_list(name, groups));
  }
}

[[noreturn]] void fail_as_running(const std::string& what) {
  fail("{} is still running; it can be read once the program has ended", what);
}

std::string missing_note(const store::Folder& folder, const std::vector<std::uint32_t>& ranks) {
  if (ranks.size() == 1) {
    return fmt::format("rank {} is missing: there is no {}", ranks[0],
                       folder.file(ranks[0]).string());
  }
  std::vector<std::string> files;
  for (const std::uint32_t rank : ranks) {
    if (files.size() < most_reasons) files.push_back(folder.file(rank).filename());
  }
  return fmt::format("{} are missing from {}: {}{}", views::rank_list(ranks),
                     folder.path().string(), views::join(files, ", "),
                     files.size() < ranks.size() ? " and so on" : "");
}

// A rank on which --only finds nothing keeps all its work (collect/attribution/selection.cpp), as
// it cannot know whether the name is mistyped. If another rank found it, this one has no part in
// the result.
bool some_rank_matches_only(const store::Folder& folder) {
  return std::ranges::any_of(folder.stored_ranks(), [&](std::uint32_t rank) {
    try {
      return !store::read_profile(folder.file(rank), store::Detail::run).run.only_is_ignored;
    } catch (const Error&) {
      return false;
    }
  });
}

// Stores the ranks whose `eaves` was killed, and returns why for each that cannot be stored.
std::map<std::uint32_t, Error> finish_ranks(const store::Folder& folder,
                                            const std::vector<std::uint32_t>& running,
                                            const RankSelection& selection) {
  std::map<std::uint32_t, Error> unfinished;
  const std::vector<std::uint32_t> pending = folder.pending_ranks();
  for (const std::uint32_t rank : pending) {
    try {
      if (std::ranges::binary_search(running, rank)) fail_as_running(fmt::format("rank {}", rank));
      if (selection.has(rank)) finish_collection(folder, rank, pending.back() + 1);
    } catch (const Error& error) {
      unfinished.emplace(rank, error);
    }
  }
  if (const std::optional<store::JobMark> job = store::job_in(folder))
    store::drop_folder_list(folder, *job);
  return unfinished;
}

void drop_work(profile::Profile& rank) {
  rank.run.only_is_ignored = false;
  rank = profile::Profile{.run = rank.run,
                          .machine = rank.machine,
                          .roofs = rank.roofs,
                          .constants = rank.constants,
                          .threads = rank.threads};
}

// What cannot be read of a folder, once all that could be stored in it has been.
struct Leftovers {
  std::vector<std::uint32_t> running;
  std::map<std::uint32_t, Error> unfinished;
  std::optional<std::string> older_result_note;
};

Leftovers finish_folder(const store::Folder& folder, const RankSelection& selection) {
  Leftovers left;
  folder.remove_stale_locks();
  left.older_result_note = finish_replacement(folder);
  // These are listed first, since a rank stores its file before it ends. A launcher that kills its
  // ranks may return a moment before they have ended.
  left.running = folder.running_ranks(std::chrono::milliseconds(300));
  if (folder.stored_ranks().empty() && !left.running.empty())
    fail_as_running(folder.path().string());
  left.unfinished = finish_ranks(folder, left.running, selection);
  return left;
}

// This writes nothing, so several threads may read one folder.
views::Model read_model(const Load& load, const Leftovers& left) {
  const Reading& reading = load.reading;
  const store::Folder& folder = load.folder;
  const std::vector<std::uint32_t>& running = left.running;
  const std::map<std::uint32_t, Error>& unfinished = left.unfinished;
  views::MergeOptions options = merge_options(reading, load.view);
  const bool needs_source = load.view.needs_source || !reading.source_path.empty();
  const RankSelection selection(reading.ranks);
  const std::vector<std::uint32_t> stored = folder.stored_ranks();
  const std::vector<std::uint32_t> snapshots = folder.snapshot_ranks();
  std::set<std::uint32_t> present(stored.begin(), stored.end());
  present.insert(snapshots.begin(), snapshots.end());
  for (const std::uint32_t rank : folder.pending_ranks()) present.insert(rank);
  for (const auto& [rank, error] : unfinished) present.insert(rank);
  if (present.empty()) fail("{} was cut short before anything was stored", folder.path().string());

  if (load.view.make == views::summary && present.size() > most_shares_in_summary)
    options.members = Members::none;
  views::Merger merger(options);
  std::optional<bool> only_matches;  // looked up when it is first needed
  std::optional<std::string> job;
  std::uint32_t world_size = 0;
  std::vector<std::string> reasons;
  std::vector<std::uint32_t> unread;
  const auto read_rank = [&](std::uint32_t rank) {
    const bool is_stored = std::ranges::binary_search(stored, rank);
    const bool from_snapshot = !is_stored && std::ranges::binary_search(snapshots, rank) &&
                               !std::ranges::binary_search(running, rank);
    if (!is_stored && !from_snapshot && unfinished.contains(rank)) throw Error(unfinished.at(rank));
    const std::filesystem::path file = from_snapshot ? folder.snapshot(rank) : folder.file(rank);
    return std::pair(file, store::read_profile(
                               file, needs_source ? store::Detail::source : store::Detail::tree));
  };
  std::vector<std::uint32_t> chosen;
  std::ranges::copy_if(present, std::back_inserter(chosen),
                       [&](auto rank) { return selection.has(rank); });
  std::deque<std::future<std::pair<std::filesystem::path, profile::Profile>>> ahead;
  auto next = chosen.begin();
  for (const std::uint32_t rank : chosen) {
    for (; next != chosen.end() && ahead.size() < ranks_read_at_once; ++next)
      ahead.push_back(meanwhile(std::bind_front(read_rank, *next)));
    auto reading_of_rank = std::move(ahead.front());
    ahead.pop_front();
    try {
      auto [file, profile] = reading_of_rank.get();
      const std::string& its_job = profile.run.job;
      if (profile.run.rank != rank ||
          (job && !job->empty() && !its_job.empty() && its_job != *job)) {
        fail("{} belongs to another job or rank", file.string());
      }
      if (!job || job->empty()) job = its_job;
      world_size = std::max(world_size, profile.run.world_size);
      if (profile.run.only_is_ignored) {
        if (!only_matches.has_value()) only_matches = some_rank_matches_only(folder);
        if (*only_matches) drop_work(profile);
      }
      if (!reading.source_path.empty()) collect::add_source(profile, reading.source_path);
      merger.add(profile, folder.events(rank));
    } catch (const Error& error) {
      if (reasons.size() < most_reasons) {
        reasons.emplace_back(error.what());
      } else {
        unread.push_back(rank);
      }
    }
  }
  if (!job && !reasons.empty()) throw Error(reasons.front());
  if (!job) {
    const std::vector<std::uint32_t> all(present.begin(), present.end());
    fail("--ranks {} selects nothing; {} has {}", reading.ranks, folder.path().string(),
         views::rank_list(all));
  }

  for (std::string& reason : reasons) merger.miss(std::move(reason));
  if (!unread.empty()) merger.miss(views::rank_list(unread) + " cannot be read either");
  std::vector<std::uint32_t> missing;
  for (std::uint32_t rank = 0; rank < world_size; ++rank) {
    if (selection.has(rank) && !present.contains(rank)) missing.push_back(rank);
  }
  if (!missing.empty()) merger.miss(missing_note(folder, missing));

  views::Model model = std::move(merger).finish();
  if (left.older_result_note) model.run.notes.push_back(*left.older_result_note);
  if (!model.constants.are_measured())
    model.constants = machine::cached_constants(model.machine.kind);
  // A job may have had no roofs, or only those of a process that was bound to fewer cores.
  if (const std::uint32_t threads = machine::most_threads(model.roofs);
      threads < std::max(model.machine.cores, 1U)) {
    std::vector<machine::Roof> cached = machine::cached_roofs_of_kind(model.machine.kind);
    if (threads == 0 || (!model.run.job.empty() && machine::most_threads(cached) > threads))
      model.roofs = std::move(cached);
  }
  return model;
}

}  // namespace

Options Reading::options() {
  return {flop_rule_option(flop_rule),
          {"--group",
           "HOW",
           "List all functions, or fold them into Application, MPI, OpenMP and System",
           &group,
           {"all", "major"}},
          {"--define-group", "NAME=PATTERN",
           "Fold the functions or libraries that match a shell pattern into one row", &group_rules},
          {"--ungroup", "NAME", "List the functions of this group after all", &opened_groups},
          {"--processes",
           "HOW",
           "What the balance view tells apart; ranks under MPI, else threads",
           &processes,
           {"rank", "thread", "node", "all"}},
          {"--ranks", "LIST", "Read only these ranks, such as 0,4-7", &ranks},
          source_path_option(source_path)};
}

std::vector<std::string> Reading::arguments() const {
  Reading mine = *this;
  Reading defaults;
  const Options usual = defaults.options();
  std::vector<std::string> words;
  std::size_t index = 0;
  for (const Option& option : mine.options()) {
    const auto& usual_target = usual[index++].target;
    if (const auto* list = std::get_if<std::vector<std::string>*>(&option.target)) {
      for (const std::string& value : **list) words.insert(words.end(), {option.names, value});
    } else if (*std::get<std::string*>(option.target) != *std::get<std::string*>(usual_target)) {
      words.insert(words.end(), {option.names, *std::get<std::string*>(option.target)});
    }
  }
  return words;
}

views::Grouping Reading::grouping() const {
  views::Grouping grouping{.major = group == "major", .opened = opened_groups};
  for (const std::string& rule : group_rules) {
    auto [name, pattern] = split_assignment(rule, "--define-group takes NAME=PATTERN");
    grouping.rules.push_back({std::move(name), std::move(pattern)});
  }
  check_opened_groups(grouping);
  return grouping;
}

views::Model Reading::load(const store::Folder& folder, const views::View& view) const {
  return std::move(load_together({{*this, folder, view}}).front());
}

std::vector<views::Model> load_together(const std::vector<Load>& loads) {
  const Busy busy("reading " + loads.front().folder.path().string());
  std::vector<Leftovers> leftovers;
  for (const Load& load : loads) {
    check_source_path(load.reading.source_path);
    leftovers.push_back(finish_folder(load.folder, RankSelection(load.reading.ranks)));
  }
  std::vector<std::future<views::Model>> others;
  for (std::size_t i = 1; i < loads.size(); ++i)
    others.push_back(meanwhile([&, i] { return read_model(loads[i], leftovers[i]); }));
  std::vector<views::Model> models;
  models.reserve(loads.size());
  models.push_back(read_model(loads.front(), leftovers.front()));
  for (std::future<views::Model>& other : others) models.push_back(other.get());
  return models;
}

Option view_option(std::string& view, std::string help, bool to_compare) {
  Option option{"--view", "VIEW", std::move(help), &view};
  for (const views::View& each : views::all_views()) {
    if (each.comparable || !to_compare) option.hints.emplace_back(each.name);
  }
  return option;
}

Option flop_rule_option(std::string& rule) {
  return {"--flop-rule",
          "RULE",
          "Advisor's rule also counts compares, rounds and the like",
          &rule,
          {"standard", "advisor"}};
}

isa::FlopRule flop_rule_named(const std::string& rule) {
  return rule == "advisor" ? isa::FlopRule::advisor : isa::FlopRule::standard;
}

std::vector<std::string> report_command_line(const store::Folder& folder,
                                             const std::vector<std::string>& options) {
  std::vector<std::string> words{"eaves", "report", as_argument(folder)};
  words.insert(words.end(), options.begin(), options.end());
  return words;
}

std::string as_argument(const store::Folder& folder) {
  const std::string& path = folder.path().native();
  return path.starts_with('-') ? "./" + path : path;
}

std::pair<std::string, std::string> split_assignment(const std::string& text,
                                                     std::string_view form) {
  // Not the sign in a name such as operator= or operator+=.
  std::size_t sign = text.find('=');
  const std::size_t name = text.rfind("operator", sign);
  if (name != std::string::npos && sign != std::string::npos) {
    const std::size_t end = text.find_first_not_of("+-*/%^&|<>!=", name + std::strlen("operator"));
    if (end > sign && end != std::string::npos) sign = text.find('=', end - 1);
  }
  if (sign == 0 || sign == std::string::npos || sign + 1 == text.size())
    fail("{}, not '{}'", form, text);
  return {text.substr(0, sign), text.substr(sign + 1)};
}

}  // namespace eaves::cli
