#include "views/page/table_tools.hpp"

namespace eaves::views {

Table record(const Fields& fields) {
  Table table{.size = 1};
  for (const auto& [key, value] : fields) {
    table.columns.push_back({key, [cell = value](std::size_t) { return cell; }});
  }
  return table;
}

Table two_levels(const Table& parents, const Table& children,
                 const PerRow<std::size_t>& parent_of) {
  struct Source {
    std::size_t row;
    std::optional<std::size_t> parent;  // a row of the new table
  };
  std::vector<Source> sources;
  for (std::size_t parent = 0, child = 0; parent < parents.size; ++parent) {
    const std::size_t above = sources.size();
    sources.push_back({parent});
    for (; child < children.size && parent_of(child) == parent; ++child) {
      sources.push_back({child, above});
    }
  }
  TableOf<Source> table(std::move(sources));
  const auto either = [&]<typename T>(const PerRow<T>& of_parent, const PerRow<T>& of_child) {
    return table.each([of_parent, of_child](const Source& source) {
      const PerRow<T>& get = source.parent ? of_child : of_parent;
      return get ? get(source.row) : T{};
    });
  };
  for (const Table* level : {&children, &parents}) {
    for (Column column : level->columns) {
      if (table.find(column.key)) continue;
      const Column none;
      const Column& upper = parents.find(column.key) ? *parents.find(column.key) : none;
      const Column& lower = children.find(column.key) ? *children.find(column.key) : none;
      column.cell = either(upper.cell, lower.cell);
      if (column.samples) column.samples = either(upper.samples, lower.samples);
      if (column.mark) column.mark = either(upper.mark, lower.mark);
      table.columns.push_back(std::move(column));
    }
  }
  table.identity = [own = either(parents.identity, children.identity),
                    parent = table.each(&Source::parent)](std::size_t row) {
    Identity identity = own(row);
    identity.parent = parent(row);
    return identity;
  };
  return table;
}

}  // namespace eaves::views
