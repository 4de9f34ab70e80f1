#include <algorithm>
#include <array>
#include <limits>

#include "views/model/lookup.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/context_share.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

// Every context before those beneath it, and the hottest of siblings first.
std::vector<ContextId> preorder(const Model& model) {
  // Siblings lie together in `sorted`; roots come last, as no id is above `none`.
  std::vector<ContextId> sorted;
  for (const ContextId id : model.contexts.ids()) sorted.push_back(id);
  eaves::Table<ContextId, Context> parents;
  for (const Context& context : model.contexts) parents.add(context.parent);
  std::ranges::stable_sort(sorted, [&](ContextId a, ContextId b) {
    return parents[a] != parents[b] ? parents[a] < parents[b]
                                    : is_hotter(model.total_of(a), model.total_of(b));
  });

  std::vector<ContextId> order;
  std::vector<ContextId> waiting;
  const auto push_children = [&](ContextId parent) {
    const auto parent_of = [&](ContextId id) { return parents[id]; };
    auto at = std::ranges::upper_bound(sorted, parent, {}, parent_of);
    for (; at != sorted.begin() && parent_of(at[-1]) == parent; --at) waiting.push_back(at[-1]);
  };
  for (push_children({}); !waiting.empty(); push_children(order.back())) {
    order.push_back(waiting.back());
    waiting.pop_back();
  }
  return order;
}

// Whether the context is the C library's way to main or to a thread, and does nothing of note
// itself.
bool is_startup(const Model& model, ContextId id) {
  constexpr std::array<std::string_view, 8> names{
      "_start",   "__libc_start_main", "__libc_start_call_main", "clone", "clone3", "__clone",
      "__clone3", "start_thread"};
  constexpr double most_weight = 0.01;
  const Context& context = model[id];
  const Code& code = model[context.code];
  const bool is_root = !context.parent || model[model[context.parent].code].is_region();
  // A stripped program has no name for _start, and a stripped library none for its inner steps.
  const auto starts_main = [&](const Context& other) {
    return other.parent == id && model[other.code].name == names[1];
  };
  const bool is_known = code.function_kind != profile::Function::Kind::unnamed
                            ? std::ranges::find(names, code.name) != names.end()
                        : is_root ? std::ranges::any_of(model.contexts, starts_main)
                                  : model.module_name(code.module).starts_with("libc.so");
  return is_known && model.self_of(id).flop == 0 &&
         weight_of(model, model.self_of(id)) < most_weight &&
         (is_root || is_startup(model, context.parent));
}

Label context_label(const Model& model, ContextId id) {
  const Context& context = model[id];
  const Code& code = model[context.code];
  Label label{.name = code.name, .is_loop = code.is_loop()};
  const std::string site = code.contexts.size() > 1 ? model.place(context.call_site) : "";
  if (context.kind == profile::Node::Kind::inlined) label.detail = "inlined";
  if (code.is_python && code.name == "<module>" && code.location.file)
    return label_of(model, context.code);
  if (!site.empty()) label.detail += (label.detail.empty() ? "from " : " at ") + site;
  if (!label.detail.empty()) label.detail = '(' + label.detail + ')';
  // A loop has the contexts of its function, whose row has said so.
  const bool is_news =
      !code.is_loop() || code.contexts.size() != model[code.function].contexts.size();
  if (is_news) label.remark = describe_share(model, id);
  label.is_startup = is_startup(model, id);
  label.identifiers = {model.module_name(code.module), id_of(id)};
  return label;
}

void add_tree_columns(TableOf<ContextId>& table, const Model& model) {
  table.add("id", Unit::none, [](ContextId id) { return id_of(id); });
  table.add("parent", Unit::none, [&](ContextId id) {
    return model[id].parent ? Cell(id_of(model[id].parent)) : Cell();
  });
  table.add("depth", Unit::none, [&](ContextId id) { return std::int64_t{model[id].depth}; });
  table.add("bottom_up_id", Unit::none, [&](ContextId id) { return id_of(model, model[id].code); });
  add_code_columns(table, model, table.each([&](ContextId id) { return model[id].code; }));
  table.add("path", Unit::none, [&](ContextId id) { return model.path_of(id); });
  add_place_columns(table, model, table.each([&](ContextId id) { return model[id].call_site; }),
                    "call_");
  table.add("inlined", Unit::none,
            [&](ContextId id) { return model[id].kind == profile::Node::Kind::inlined; });
  table.add("recursive", Unit::none, [&](ContextId id) { return model[id].recursive; });
  table.add("contexts", Unit::count, [&](ContextId id) -> std::int64_t {
    return std::ssize(model[model[id].code].contexts);
  });
  add_figure_columns(table, model, table.each([&](ContextId id) { return figures_of(model, id); }));
  table.add("percent_of_its_flop", Unit::percent, [&](ContextId id) {
    return percent_cell(model.total_of(id).flop, model[model[id].code].total.flop);
  });
}

Table context_table(const Model& model, std::vector<ContextId> contexts) {
  auto row_of = std::make_shared<eaves::Table<std::optional<std::size_t>, Context>>();
  row_of->resize(model.contexts.size());
  for (std::size_t row = 0; row < contexts.size(); ++row) (*row_of)[contexts[row]] = row;

  TableOf<ContextId> table(std::move(contexts));
  add_tree_columns(table, model);
  show(table, {{"total_time", 9},
               {"self_time", 6},
               {"wait_time", 1},
               {"calls", 7},
               {"total_flop", 8},
               {"self_flop", 4},
               {"total_bytes", 3},
               {"mpi_bytes", 2}});
  table.heading = "Calling context";
  table.label = table.each([&](ContextId id) { return context_label(model, id); });
  table.weight = table.each([&](ContextId id) { return weight_of(model, model.total_of(id)); });
  table.identity = table.each([&model, row_of](ContextId id) {
    const Context& context = model[id];
    return Identity{.code = context.code,
                    .parent = context.parent ? (*row_of)[context.parent] : std::nullopt,
                    .context = id};
  });
  table.top = 30;
  return table;
}

Table tree_table(const Model& model, const std::vector<ContextId>& contexts) {
  Table table = context_table(model, contexts);
  table.depth = TableOf<ContextId>(contexts).each([&](ContextId id) { return model[id].depth; });
  return table;
}

// The instances of `name`. Text adds the contexts that lead to them.
Report instances(const Model& model, const std::string& name) {
  // The weight of the heaviest instance at or beneath each context; negative without one.
  eaves::Table<double, Context> weights(model.contexts.size(), -1);
  eaves::Table<std::uint8_t, Code> named(model.codes.size());
  const std::vector<CodeId> codes = codes_named(model, name);
  for (const CodeId code : codes) {
    named[code] = true;
    for (const ContextId id : model[code].contexts) {
      const double weight = weight_of(model, model.total_of(id));
      for (ContextId at = id; at && weights[at] < weight; at = model[at].parent)
        weights[at] = weight;
    }
  }
  std::vector<ContextId> paths = preorder(model);
  std::erase_if(paths, [&](ContextId id) { return weights[id] < 0; });
  std::vector<ContextId> found = paths;
  std::erase_if(found, [&](ContextId id) { return !named[model[id].code]; });

  const TableOf<ContextId> rows(paths);
  Table tree = tree_table(model, paths);
  tree.top = std::numeric_limits<std::size_t>::max();
  tree.weight = rows.each([weights = std::move(weights)](ContextId id) { return weights[id]; });
  tree.label = rows.each([&model, named = std::move(named)](ContextId id) {
    Label label = context_label(model, id);
    label.faint = !named[model[id].code];
    label.is_startup = label.is_startup && label.faint;
    label.remark = label.faint ? "" : describe_share(model, id);
    return label;
  });

  const std::string subtitle =
      "each row is one calling context; " + counted(std::ssize(found), "instance") + " of " + name;
  return {.rows = context_table(model, std::move(found)),
          .sections = {{"Top-down", subtitle, std::move(tree)}},
          .next_purpose = "the sum over these contexts",
          .next = {"--view", "analytics", "--of", name}};
}

}  // namespace

Report top_down(const Model& model, const Request& request) {
  if (!request.of.empty()) return instances(model, request.of);
  const Table table = tree_table(model, preorder(model));
  return {.rows = table,
          .sections = {{"Top-down", "each row is one calling context", table}},
          .next_purpose = "the sums over all contexts",
          .next = {"--view", "bottom-up"}};
}

}  // namespace eaves::views
