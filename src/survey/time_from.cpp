#include "survey/time_from.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "survey/code_file.hpp"
#include "survey/counterparts.hpp"
#include "survey/read_survey.hpp"

namespace eaves::survey {
namespace {

using profile::NodeId;
using profile::Profile;
using profile::Tally;
using profile::ThreadId;

constexpr profile::StandIn unmatched_row{"[only in the survey]"};

class Transfer {
 public:
  Transfer(Profile& run, const Profile& survey)
      : run_(run),
        survey_(survey),
        counterparts_(run, survey),
        instructions_(run.nodes.size()),
        copied_functions_(survey.functions.size()),
        copied_nodes_(survey.nodes.size()) {}

  void run() {
    for (std::size_t i = 0; i < run_.tallies.size(); ++i) {
      Tally& tally = run_.tallies[i];
      tally.cpu_ns = tally.samples = tally.first_ns = tally.last_ns = 0;
      tally.probes = {};
      instructions_[tally.node] += tally.instructions;
      tallies_[{tally.node, tally.thread}] = i;
    }
    match_threads();
    for (const Tally& tally : survey_.tallies) move_tally(tally);
    move_lines();
    move_disassembly();
    run_.run.elapsed_ns = survey_.run.elapsed_ns;
  }

 private:
  // Process ids differ between runs, so a thread is known by its number and its hottest context.
  void match_threads() {
    std::vector<const Tally*> tallies;
    tallies.reserve(survey_.tallies.size());
    for (const Tally& tally : survey_.tallies) tallies.push_back(&tally);
    std::ranges::stable_sort(tallies, std::greater(), &Tally::cpu_ns);
    threads_.resize(survey_.threads.size());
    std::set<ThreadId> taken;
    for (const Tally* tally : tallies) {
      if (threads_[tally->thread]) continue;
      ThreadId& best = threads_[tally->thread];
      std::pair<bool, std::int64_t> best_fit;
      for (const NodeId node : counterparts_.of(tally->node)) {
        for (auto at = tallies_.lower_bound({node, {0}});
             at != tallies_.end() && at->first.first == node; ++at) {
          const Tally& other = run_.tallies[at->second];
          const std::pair fit(
              run_.threads[other.thread].number == survey_.threads[tally->thread].number,
              other.instructions + 1);
          if (fit > best_fit && !taken.contains(other.thread)) {
            best = other.thread;
            best_fit = fit;
          }
        }
      }
      taken.insert(best);
    }
    ThreadId spare{0};
    for (const ThreadId id : threads_.ids()) {
      while (taken.contains(spare)) ++spare.index;
      if (threads_[id]) continue;
      threads_[id] =
          spare.index < run_.threads.size() ? spare : run_.threads.add(survey_.threads[id]);
      taken.insert(threads_[id]);
    }
  }

  // Several counterparts share the time as they share the instructions.
  void move_tally(const Tally& from) {
    const Counterparts::Nodes& nodes = counterparts_.of(from.node);
    if (nodes.empty()) return add(copy_node(from.node), from, from.cpu_ns, from.samples);
    const auto weight = [&](NodeId node) { return static_cast<double>(instructions_[node] + 1); };
    double whole = 0;
    for (const NodeId node : nodes) whole += weight(node);
    double passed = 0;
    for (const NodeId node : nodes) {
      const double before = std::exchange(passed, passed + weight(node));
      const auto share = [&](std::int64_t amount) {
        const auto all = static_cast<double>(amount);
        return static_cast<std::int64_t>(all * (passed / whole)) -
               static_cast<std::int64_t>(all * (before / whole));
      };
      add(node, from, share(from.cpu_ns), share(from.samples));
    }
  }

  void add(NodeId node, const Tally& from, std::int64_t cpu_ns, std::int64_t samples) {
    if (cpu_ns == 0) return;
    const ThreadId thread = threads_[from.thread];
    const auto [at, is_new] = tallies_.try_emplace({node, thread}, run_.tallies.size());
    if (is_new) run_.tallies.push_back({node, thread});
    Tally& tally = run_.tallies[at->second];
    tally.cpu_ns += cpu_ns;
    tally.samples += samples;
    if (from.first_ns != 0 && (tally.first_ns == 0 || from.first_ns < tally.first_ns)) {
      tally.first_ns = from.first_ns;
    }
    tally.last_ns = std::max(tally.last_ns, from.last_ns);
  }

  // A survey's context without a counterpart is copied to the run, but only its functions are.
  NodeId copy_node(NodeId id) {
    if (copied_nodes_[id]) return copied_nodes_[id];
    const profile::Node& node = survey_.nodes[id];
    if (const NodeId root = node.parent ? NodeId{} : copy_stand_in(node.function))
      return copied_nodes_[id] = root;
    const NodeId parent = node.parent && counterparts_.of(node.parent).empty()
                              ? copy_node(node.parent)
                              : stand_in(run_, unmatched_row);
    if (node.kind == profile::Node::Kind::loop) return copied_nodes_[id] = parent;
    NodeId& copy = copies_[{parent, copy_function(node.function)}];
    if (!copy) copy = run_.nodes.add({parent, node.kind, copy_function(node.function)});
    return copied_nodes_[id] = copy;
  }

  // The run's root for a function of the survey that is in neither a file nor the vDSO. None for
  // any other function.
  NodeId copy_stand_in(profile::FunctionId id) {
    using Kind = profile::Module::Kind;
    const profile::Function& function = survey_.functions[id];
    const Kind kind = function.module ? survey_.modules[function.module].kind : Kind::file;
    if (kind == Kind::file || kind == Kind::vdso) return {};
    return stand_in(run_, {function.name, function.kind, kind});
  }

  profile::FunctionId copy_function(profile::FunctionId id) {
    if (const profile::FunctionId known = counterparts_.of(id)) return known;
    if (copied_functions_[id]) return copied_functions_[id];
    if (const NodeId root = copy_stand_in(id)) return run_.nodes[root].function;
    profile::Function function = survey_.functions[id];
    if (function.module) {
      const profile::Module& module = survey_.modules[function.module];
      profile::ModuleId& copy = copied_modules_[function.module];
      if (!copy) copy = counterparts_.of(function.module);
      if (!copy) copy = run_.modules.add(module);
      function.module = copy;
    }
    function.location = counterparts_.of(function.location);
    return copied_functions_[id] = run_.functions.add(function);
  }

  void move_lines() {
    std::map<std::pair<profile::FunctionId, profile::Location>, std::size_t> lines;
    for (std::size_t i = 0; i < run_.lines.size(); ++i) {
      run_.lines[i].cpu_ns = 0;
      run_.lines[i].probes = {};
      lines[{run_.lines[i].function, run_.lines[i].location}] = i;
    }
    for (const profile::Line& line : survey_.lines) {
      const std::pair key(copy_function(line.function), counterparts_.of(line.location));
      const auto [at, is_new] = lines.try_emplace(key, run_.lines.size());
      if (is_new) run_.lines.push_back({key.first, key.second});
      run_.lines[at->second].cpu_ns += line.cpu_ns;
    }
  }

  void move_disassembly() {
    std::map<std::pair<profile::ModuleId, Address>, std::int64_t> times;
    for (const profile::Disassembly& row : survey_.disassembly) {
      times[{counterparts_.of(row.module), row.offset}] += row.cpu_ns;
    }
    for (profile::Disassembly& row : run_.disassembly) {
      row.cpu_ns = times[{row.module, row.offset}];
      row.probes = {};
    }
  }

  Profile& run_;
  const Profile& survey_;
  const Counterparts counterparts_;
  Table<std::int64_t, profile::Node> instructions_;
  std::map<std::pair<NodeId, ThreadId>, std::size_t> tallies_;
  std::map<std::pair<NodeId, profile::FunctionId>, NodeId> copies_;  // by parent and function

  // These tables are indexed by the survey's ids.
  Table<ThreadId, profile::Thread> threads_;
  std::map<profile::ModuleId, profile::ModuleId> copied_modules_;
  Table<profile::FunctionId, profile::Function> copied_functions_;
  Table<NodeId, profile::Node> copied_nodes_;
};

}  // namespace

void check_survey(const Profile& survey, const std::string& name,
                  const std::vector<std::string>& command, const capture::Executable& program) {
  if (survey.run.counted) fail("{} is no survey; make one with `eaves survey`", name);
  if (survey.run.command != command) {
    fail("{} is a survey of another command line, `{}`; survey this one", name,
         fmt::join(survey.run.command, " "));
  }
  if (!survey.run.complete) fail("{} is a survey of a run that was cut short; survey again", name);

  const auto refuse = [&](const std::string& path) {
    fail("{} is a survey of another build of {}; survey again", name, path);
  };
  // These two may have moved since.
  const std::set<std::string> own{fingerprint_of(program.elf), fingerprint_of(program.name)};
  const auto is_surveyed = [&](const std::string& path) {
    return std::ranges::count(survey.modules, fingerprint_of(path), &profile::Module::build_id) > 0;
  };
  if (!is_surveyed(program.name)) refuse(program.name);
  if (!is_surveyed(program.elf)) refuse(program.elf);
  for (const profile::Module& module : survey.modules) {
    if (module.kind != profile::Module::Kind::file || own.contains(module.build_id)) continue;
    const std::string now = fingerprint_of(module.path);
    if (!now.empty() && !module.build_id.empty() && now != module.build_id) refuse(module.path);
  }
}

void take_times(Profile& run, const Profile& survey) { Transfer(run, survey).run(); }

}  // namespace eaves::survey
