// Gathers what a result knows about a dot (views/reports/dots.hpp) into the account of its time.
#pragma once

#include <string>

#include "analysis/account.hpp"
#include "views/model/model.hpp"

namespace eaves::views {

using analysis::Account;
using analysis::Demands;
using analysis::Limit;

// Enters the demands of the kernel, of branches and of memory.
void add_stall_demands(const Model& model, CodeId id, Demands& demands);

// A row has one if it is code of the program and took time.
bool has_account(const Model& model, CodeId id);
Account account_of(const Model& model, CodeId id);

// Such as "divider" or "DRAM bandwidth".
std::string limit_text(const Account& account);
// What speaks for the limit, and then for any other large part, in whole sentences.
std::string evidence_of(const Account& account);

}  // namespace eaves::views
