// Shows accounts in tables.
#pragma once

#include <string>
#include <string_view>

#include "views/limits/accounts.hpp"
#include "views/table.hpp"

namespace eaves::views {

inline constexpr std::string_view account_legend =
    "K kernel, C core, B branches, M memory, · unexplained";

// The five parts as a row of the legend's letters, each as long as its share.
std::string account_bar(const Account& account);

// Adds limit, level, evidence, the five parts and the attainable roof of the rows' dots.
// `limit_text` and `account` have the same for people.
void add_account_columns(Table& table, const Model& model, const PerRow<CodeId>& code);

}  // namespace eaves::views
