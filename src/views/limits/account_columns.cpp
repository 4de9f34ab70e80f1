#include "views/limits/account_columns.hpp"

#include <array>
#include <cmath>
#include <map>
#include <memory>

#include "views/model/rates.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/dots.hpp"

namespace eaves::views {
namespace {

struct AccountPart {
  std::string_view key;
  std::string_view title;
  std::string_view letter;
  double Account::*ns;
};
constexpr std::array<AccountPart, 5> account_parts{
    {{"kernel_time", "Kernel", "K", &Account::kernel_ns},
     {"core_time", "Core", "C", &Account::core_ns},
     {"branch_time", "Branches", "B", &Account::branch_ns},
     {"memory_time", "Memory", "M", &Account::memory_ns},
     {"unexplained_time", "Unexplained", "·", &Account::unexplained_ns}}};

}  // namespace

std::string account_bar(const Account& account) {
  constexpr double letters = 10;
  std::string bar;
  double sum = 0;
  long drawn = 0;
  for (const AccountPart& part : account_parts) {
    sum += account.*part.ns;
    for (; drawn < std::lround(letters * sum / account.time_ns); ++drawn) bar += part.letter;
  }
  return bar;
}

void add_account_columns(Table& table, const Model& model, const PerRow<CodeId>& code) {
  const auto known = std::make_shared<std::map<CodeId, Account>>();
  const auto add = [&](std::string_view key, Unit unit, auto get) -> Column& {
    const auto cell = [&model, known, get](CodeId id) {
      if (!has_account(model, id)) return Cell();
      if (!known->contains(id)) known->emplace(id, account_of(model, id));
      if constexpr (std::is_invocable_v<decltype(get), const Account&>) {
        return Cell(get(known->at(id)));
      } else {
        return Cell(get(known->at(id), dot_of(model[id])));
      }
    };
    Column& column = column_adder(table, code)(std::string(key), unit, cell);
    column.covers = Covers::dot;
    return column;
  };
  add("limit", Unit::none, [](const Account& account) {
    return std::string(name_of(account.limit));
  }).shows_change = true;
  add("level", Unit::none, [](const Account& account) {
    return account.level() ? Cell(machine::Limit{*account.level()}.name()) : Cell();
  }).shows_change = true;
  add("evidence", Unit::none, evidence_of);
  for (const AccountPart& part : account_parts) {
    Column& column = add(part.key, Unit::seconds,
                         [&part](const Account& account) { return account.*part.ns / 1e9; });
    column.titled(std::string(part.title)).samples = [&model, code](std::size_t row) {
      return dot_of(model[code(row)]).samples;
    };
  }
  add("attainable_roof", Unit::none, [](const Account& account) {
    const analysis::Demand& bandwidth = account.demands[Limit::bandwidth];
    if (account.attainable_ns() == 0) return Cell();
    const bool is_level = bandwidth.level && bandwidth.ns == account.attainable_ns();
    return Cell(is_level ? machine::Limit{*bandwidth.level}.name() : "core");
  }).titled("Roof");
  add("attainable_gflops", Unit::number,
      [&model](const Account& account, const TimedCost& dot) {
        const std::optional<double> gflops = gflops_of(model, dot);
        if (account.attainable_ns() == 0 || !gflops) return Cell();
        return Cell(*gflops * account.time_ns / account.attainable_ns());
      })
      .titled("Attainable")
      .more_is_better = true;
  add("percent_of_attainable", Unit::percent,
      [](const Account& account) {
        return account.attainable_ns() == 0 ? Cell()
                                            : Cell(100 * account.attainable_ns() / account.time_ns);
      })
      .titled("Attained")
      .more_is_better = true;
  add("limit_text", Unit::none, limit_text).titled("Limit").shows_change = true;
  add("account", Unit::none, account_bar).titled("Account");
}

}  // namespace eaves::views
