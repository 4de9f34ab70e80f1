#include "views/page/groups.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "views/compare/compared_column.hpp"
#include "views/model/attribute.hpp"
#include "views/model/call_edges.hpp"
#include "views/model/lookup.hpp"
#include "views/page/page_tables.hpp"

namespace eaves::views {
namespace {

// Each further group doubles the choices.
constexpr std::size_t most_freely_chosen_groups = 6;

using Choice = std::vector<std::string>;  // of closed groups, in order

// For each code, the first code of its group, which stands for the group.
eaves::Table<CodeId, Code> group_leaders(const GroupNames& groups) {
  std::map<std::string_view, CodeId> firsts{{"", CodeId{}}};
  eaves::Table<CodeId, Code> leaders;
  for (const CodeId id : groups.ids())
    leaders.add(firsts.try_emplace(groups[id], id).first->second);
  return leaders;
}

// At each context where a group is entered, the self values of all that runs until it is left.
Sparse<Cost, Context> selves_of_groups(const Model& model,
                                       const eaves::Table<CodeId, Code>& leaders) {
  Sparse<Cost, Context> selves;
  eaves::Table<ContextId, Context> entries(model.contexts.size());
  for (const ContextId id : model.contexts.ids()) {
    if (model[id].kind == profile::Node::Kind::loop) continue;
    const ContextId caller = model.caller_of(id);
    const bool stays = caller && leaders[model[caller].code] == leaders[model[id].code];
    entries[id] = stays ? entries[caller] : id;
    selves[entries[id]] += model.self_of(id);
  }
  return selves;
}

std::vector<Choice> choices_of(const Both<GroupNames>& groups, const Choice& first_choice) {
  std::set<std::string> names(groups[0].begin(), groups[0].end());
  names.insert(groups[1].begin(), groups[1].end());
  names.erase("");
  if (names.size() > most_freely_chosen_groups) return {first_choice, {names.begin(), names.end()}};
  std::vector<Choice> choices(1);
  for (const std::string& name : names) {
    for (std::size_t i = 0, count = choices.size(); i < count; ++i) {
      Choice wider = choices[i];
      wider.push_back(name);
      choices.push_back(std::move(wider));
    }
  }
  choices.erase(choices.begin());  // with no group closed, the contexts themselves are the rows
  return choices;
}

// The rows of both call trees under one choice, as far as they have time on either side.
class SampledSums {
 public:
  SampledSums(const Partners& partners, const Both<GroupNames>& groups, const Choice& closed)
      : partners_(partners), groups_(groups), closed_(closed) {
    // A context without time still adds its calls to a row that has some.
    for (const bool adds_figures : {false, true}) {
      for (const std::size_t side : {0, 1}) walk(side, adds_figures);
    }
  }

  struct Sum {
    Both<ContextId> contexts;  // the first of each side
    Both<Figures> figures{};
  };

  // Returns the sums that both sides have.
  std::vector<Sum> paired() && {
    std::erase_if(sums_, [](const Sum& sum) { return !sum.contexts[0] || !sum.contexts[1]; });
    return std::move(sums_);
  }

 private:
  using Row = std::optional<std::size_t>;
  using Group = std::optional<std::size_t>;  // an index into `closed_`

  void walk(std::size_t side, bool adds_figures) {
    const Model& model = partners_.model(side);
    eaves::Table<std::pair<Row, Group>, Context> places(model.contexts.size());
    for (const ContextId id : model.contexts.ids()) {
      const Context& context = model[id];
      const auto [parent, parent_group] =
          context.parent ? places[context.parent] : std::pair<Row, Group>();
      if (context.parent && !parent) continue;
      if (!adds_figures && model.total_of(id).cpu_ns == 0) continue;
      const auto found = std::ranges::find(closed_, groups_[side][context.code]);
      const Group group = found == closed_.end() ? Group() : Group(found - closed_.begin());
      const bool is_inside = group && group == parent_group;
      Row row = parent;
      if (!is_inside) {
        const std::tuple key(parent, group, group ? 0 : partners_.codes().key(side, context.code),
                             group ? 0 : partners_.places().call_site(side, id));
        if (!adds_figures && rows_.try_emplace(key, sums_.size()).second) sums_.emplace_back();
        const auto known = rows_.find(key);
        if (known == rows_.end()) continue;
        row = known->second;
      }
      places[id] = {row, group};
      if (adds_figures) add(sums_[row.value_or(0)], side, id, is_inside);
    }
  }

  void add(Sum& sum, std::size_t side, ContextId id, bool is_inside) const {
    const Figures own = figures_of(partners_.model(side), id);
    Figures& figures = sum.figures[side];
    if (!is_inside || !own.is_loop) figures.self += own.self;
    if (is_inside) return;
    figures.total += own.total;
    figures.calls += own.calls;
    figures.self.timing = own.self.timing;  // a rate is shown only for a row of one context
    if (!sum.contexts[side]) sum.contexts[side] = id;
  }

  const Partners& partners_;
  const Both<GroupNames>& groups_;
  const Choice& closed_;
  std::map<std::tuple<Row, Group, SharedKey, SharedKey>, std::size_t> rows_;
  std::vector<Sum> sums_;
};

Table noise_of_sums(const std::shared_ptr<const Partners>& partners,
                    const TableOf<SampledSums::Sum>& sums) {
  Both<Table> tables{sums, sums};
  for (const std::size_t side : {0, 1}) {
    add_figure_columns(
        tables[side], partners->model(side),
        sums.each([side](const SampledSums::Sum& sum) { return sum.figures[side]; }));
    tables[side].identity = [](std::size_t) { return Identity{}; };
  }
  const ComparedColumns columns =
      columns_of(std::make_shared<const PairedTables>(PairedTables{partners, tables}));
  using Noisy = std::pair<ContextId, std::vector<std::string>>;
  std::vector<Noisy> rows;
  for (std::size_t row = 0; row < sums.size; ++row) {
    auto keys = keys_where(columns, {.rows = {row, row}}, &ComparedColumn::within_noise);
    if (!keys.empty()) rows.emplace_back(sums.rows()[row].contexts[1], std::move(keys));
  }
  TableOf<Noisy> table(std::move(rows));
  table.add("context", Unit::none, [](const Noisy& row) { return std::int64_t{row.first.index}; });
  table.add("keys_within_noise", Unit::none, &Noisy::second);
  return table;
}

}  // namespace

GroupNames group_names(const Model& model, const Grouping& grouping) {
  GroupNames names;
  for (const Code& code : model.codes) {
    // A function has a lower id than its loops.
    names.add(code.is_loop() ? names[code.function] : std::string(grouping.group_of(model, code)));
  }
  return names;
}

Table page_edges(const Model& model, const GroupNames& groups, double least_weight) {
  const auto leaders = group_leaders(groups);
  auto selves = selves_of_groups(model, leaders);
  eaves::Table<std::uint8_t, Context> is_kept;
  for (const ContextId id : model.contexts.ids()) {
    is_kept.add(model[id].kind != profile::Node::Kind::loop &&
                weight_of(model, model.total_of(id)) > least_weight);
  }

  struct EdgeRow {
    CallEdge edge;
    Both<std::string> groups;  // of the caller and the callee, where the end is a whole group
  };
  std::vector<EdgeRow> rows;
  for (const bool from_group : {false, true}) {
    for (const bool to_group : {false, true}) {
      const auto edge_of = [&](ContextId id) -> std::optional<CallerAndCallee> {
        if (!is_kept[id]) return {};
        auto [caller, callee] = ends_of(model, id);
        if ((from_group || to_group) && leaders[caller] == leaders[callee]) return {};
        if (from_group) caller = leaders[caller];
        if (to_group) callee = leaders[callee];
        return caller && callee ? std::optional(std::pair(caller, callee)) : std::nullopt;
      };
      const auto self_of = [&](ContextId id) {
        return to_group ? selves[id] : Cost(model.self_of(id));
      };
      for (CallEdge& edge : call_edges(model, edge_of, self_of)) {
        edge.figures.has_calls |= to_group;
        rows.push_back({edge,
                        {from_group ? groups[edge.ends.first] : "",
                         to_group ? groups[edge.ends.second] : ""}});
      }
    }
  }

  TableOf<EdgeRow> table(std::move(rows));
  for (const std::size_t end : {0, 1}) {
    const std::string key = end == 0 ? "caller" : "callee";
    table.add(key, Unit::none, [end](const EdgeRow& row) {
      const auto [caller, callee] = row.edge.ends;
      return row.groups[end].empty() ? code_cell(end == 0 ? caller : callee) : Cell();
    });
    table.add(key + "_group", Unit::none,
              [end](const EdgeRow& row) { return text_cell(row.groups[end]); });
  }
  add_figure_columns(table, model, table.each([](const EdgeRow& row) { return row.edge.figures; }));
  return without(figures_for_page(table),
                 {"iterations", mean_trip_count.key, "intensity", "gflops", "uncertain"});
}

Table page_grouped_noise(const std::shared_ptr<const Partners>& partners,
                         const Both<GroupNames>& groups,
                         const std::vector<std::string>& first_choice) {
  TableOf<Choice> table(choices_of(groups, first_choice));
  table.add("closed", Unit::none, std::identity{});
  table.add("rows", Unit::none, [partners, groups](const Choice& closed) {
    return nested(
        noise_of_sums(partners, TableOf(SampledSums(*partners, groups, closed).paired())));
  });
  return table;
}

}  // namespace eaves::views
