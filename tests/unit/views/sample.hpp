// Profiles built by hand, and reports read as a script reads them.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "profile/profile.hpp"
#include "views/merge/merger.hpp"
#include "views/reports/view.hpp"

namespace eaves::test {

using profile::NodeId;

constexpr std::int64_t ms = 1'000'000;

inline constexpr isa::Class scalar_add{isa::Operation::add, isa::Precision::dual,
                                       isa::Width::scalar};

class Sample : public profile::Profile {
 public:
  Sample() {
    run = {.command = {"./app"},
           .host = "here",
           .elapsed_ns = 9000 * ms,
           .exit_code = 0,
           .complete = true};
    files.add({"/src/app.c"});
    modules.add({"/bin/app"});
    threads.add({});
  }

  profile::FunctionId function(const std::string& name, const std::string& parameters = "") {
    for (const auto id : functions.ids()) {
      if (functions[id].name == name && functions[id].parameters == parameters) return id;
    }
    return functions.add({name, parameters, {0}, {{0}, 1}});
  }

  void move_to(const std::string& name, const std::string& module) {
    functions[function(name)].module = modules.add({module});
  }

  NodeId call(NodeId parent, const std::string& name, std::int64_t calls = 1,
              std::uint32_t line = 0) {
    const NodeId node =
        nodes.add({parent, profile::Node::Kind::called, function(name), {}, {{0}, line}});
    tally(node).calls = calls;
    return node;
  }

  NodeId inlined(NodeId parent, const std::string& name, std::uint32_t line = 0) {
    return nodes.add({parent, profile::Node::Kind::inlined, function(name), {}, {{0}, line}});
  }

  NodeId loop(NodeId parent, std::uint32_t line, std::int64_t entries = 1,
              std::int64_t iterations = 1) {
    const profile::FunctionId holder = nodes[parent].function;
    const auto id = loops.add({holder, {0}, Address{line} * 16, {{0}, line}});
    const NodeId node = nodes.add({parent, profile::Node::Kind::loop, holder, id});
    tally(node).calls = entries;
    tally(node).iterations = iterations;
    return node;
  }

  // One instruction for each FLOP.
  NodeId work(NodeId node, std::int64_t flop, std::int64_t bytes = 0,
              isa::Class kind = scalar_add) {
    tally(node).instructions += flop;
    tally(node).bytes_read += bytes;
    mixes.push_back({node, {kind, flop, flop}});
    return node;
  }

  // One sample for each millisecond.
  NodeId time(NodeId node, std::int64_t cpu_ms, std::uint32_t thread = 0,
              std::int64_t from_ms = 1) {
    profile::Tally& row = tally(node, thread);
    row.cpu_ns = cpu_ms * ms;
    row.samples = cpu_ms;
    row.first_ns = from_ms * ms;
    row.last_ns = (from_ms + cpu_ms) * ms;
    return node;
  }

  // A timed copy of a loop, which does all of the loop's work in that time.
  void copy(NodeId node, profile::Experiment::Variant variant, std::int64_t cpu_ms) {
    experiments.push_back(
        {nodes[node].function, nodes[node].loop, variant, tally(node).instructions, cpu_ms * ms});
  }

  profile::Tally& tally(NodeId node, std::uint32_t thread = 0) {
    while (threads.size() <= thread) threads.add({0, static_cast<std::uint32_t>(threads.size())});
    const auto [at, is_new] = tally_of_.try_emplace({node, thread}, tallies.size());
    if (is_new) tallies.push_back({node, {thread}});
    return tallies[at->second];
  }

  // For one thread, and twice as high for two.
  void add_roofs() {
    using Kind = machine::Roof::Kind;
    using machine::Resource;
    for (const std::uint32_t n : {1, 2}) {
      roofs.insert(
          roofs.end(),
          {{Kind::compute, {Resource::add}, isa::Precision::dual, n, 5.0 * n},
           {Kind::compute, {Resource::fma, isa::Width::v256}, isa::Precision::dual, n, 40.0 * n},
           {Kind::compute, {Resource::fma, isa::Width::v256}, isa::Precision::single, n, 80.0 * n},
           {Kind::memory, {Resource::l1}, {}, n, 200.0 * n},
           {Kind::memory, {Resource::dram}, {}, n, 20.0 * n}});
    }
  }

  [[nodiscard]] Sample as_rank(std::uint32_t rank, std::uint32_t size,
                               const std::string& host = "here") const {
    Sample copy = *this;
    copy.run.rank = rank;
    copy.run.world_size = size;
    copy.run.host = host;
    return copy;
  }

 private:
  std::map<std::pair<NodeId, std::uint32_t>, std::size_t> tally_of_;
};

inline views::Model merge(const std::vector<Sample>& ranks,
                          const views::MergeOptions& options = {}) {
  views::Merger merger(options);
  for (const Sample& rank : ranks) merger.add(rank);
  return std::move(merger).finish();
}

struct Row : std::map<std::string, views::Cell> {
  [[nodiscard]] std::int64_t count(const std::string& key) const {
    return std::get<std::int64_t>(at(key));
  }
  [[nodiscard]] double number(const std::string& key) const { return std::get<double>(at(key)); }
  [[nodiscard]] std::string text(const std::string& key) const {
    return std::get<std::string>(at(key));
  }
  [[nodiscard]] bool flag(const std::string& key) const { return std::get<bool>(at(key)); }
  [[nodiscard]] bool is_null(const std::string& key) const { return at(key).index() == 0; }
};

struct Rows : std::vector<Row> {
  explicit Rows(const views::Table& table) : std::vector<Row>(table.size) {
    for (std::size_t row = 0; row < table.size; ++row) {
      for (const views::Column& column : table.columns) at(row)[column.key] = column.cell(row);
    }
  }

  Rows(const views::Model& model, std::string_view view, const std::string& of = "")
      : Rows(views::make_report(views::view_named(view), model, {of}).rows) {}

  // The first of that name.
  [[nodiscard]] const Row& named(const std::string& name) const {
    for (const Row& row : *this) {
      if (row.text("name") == name) return row;
    }
    throw std::out_of_range("no row is named " + name);
  }

  [[nodiscard]] std::vector<std::string> texts(const std::string& key = "name") const {
    std::vector<std::string> column;
    for (const Row& row : *this) column.push_back(row.text(key));
    return column;
  }
};

}  // namespace eaves::test
