#include "views/page/names.hpp"

#include "views/distinctions.hpp"
#include "views/model/lookup.hpp"
#include "views/reports/columns.hpp"

namespace eaves::views {

Table page_distinctions(std::span<const ShownFunctions> sides) {
  const auto among = [&](double least_weight) {
    std::vector<std::string> names;
    for (const auto& [model, least_shown] : sides) {
      for (const Code& code : model->codes) {
        if (weight_of(*model, code.total) > std::max(least_weight, least_shown))
          names.push_back((*model)[code.function].name);
      }
    }
    return names;
  };
  // Heavy functions are seen next to each other, so theirs need not allow for all the light ones.
  constexpr double heavy_weight = 0.001;
  std::map<std::string, Words> words = distinctions(among(-1));
  const std::vector<std::string> heavy = among(heavy_weight);
  for (const std::string& name : heavy) words.erase(name);
  words.merge(distinctions(heavy));

  using Row = std::pair<std::string, Words>;
  TableOf<Row> table({words.begin(), words.end()});
  table.add("name", Unit::none, &Row::first);
  table.add("words", Unit::none, &Row::second);
  return table;
}

Table with_twins(Table table, std::initializer_list<std::string_view> keys) {
  std::vector<std::string> looks(table.size);
  for (const std::string_view key : keys) {
    const Column& column = *table.find(key);
    for (std::size_t row = 0; row < table.size; ++row) {
      const Cell cell = column.cell(row);
      const auto* text = std::get_if<std::string>(&cell);
      looks[row] += (text != nullptr ? *text : std::to_string(number_in(cell).value_or(0))) + '\n';
    }
  }
  const TableOf<std::string> marks(
      tell_apart(looks, [&](std::size_t row) { return table.label(row).identifiers; }));
  table.columns.push_back({"twin", marks.each(text_cell)});
  return table;
}

}  // namespace eaves::views
