// Which source function each instruction of a routine belongs to, inlining aside.
#include <algorithm>

#include "binary/symbol_name.hpp"
#include "collect/layout/body_stages.hpp"

namespace eaves::collect {
namespace {

class OwnerFinder {
 public:
  OwnerFinder(Body& body, const Coverage& head, Catalog& catalog)
      : body_(body), head_(head), catalog_(catalog), binary_(catalog.binary_of(body.module)) {}

  void run() {
    const binary::Symbol* symbol = symbol_at(head_.entry);
    if (symbol == nullptr && binary_ != nullptr)
      symbol = binary_->symbols().find_label(head_.entry);
    if (symbol != nullptr) body_.piece = binary::parse_symbol(symbol->name).piece;
    first_ = is_stub(head_.entry) ? add({}, 0) : add_named(symbol, head_.entry);
    body_.function = body_.owners[first_].function;
    if (body_.function && (head_.has_unwind_entry || symbol == nullptr || symbol->is_label)) {
      unnamed_ = first_;
    }

    // An unwind entry without a symbol is one function, which saves a search for each instruction.
    const bool is_one_function = symbol == nullptr && head_.has_unwind_entry;
    OwnerId owner;
    for (Step& step : body_.steps) {
      const bool is_same = symbol != nullptr ? step.address < symbol->end : is_one_function;
      if (!owner || !is_same) {
        symbol = symbol_at(step.address);
        owner = owner_of(symbol, step.address);
      }
      step.owner = owner;
    }
  }

 private:
  [[nodiscard]] bool is_stub(Address address) const {
    return binary_ != nullptr && binary_->is_stub(address);
  }

  // A symbol without a size is trusted only as far as control was seen to flow from it.
  [[nodiscard]] const binary::Symbol* symbol_at(Address address) const {
    const binary::Symbol* symbol = binary_ != nullptr ? binary_->symbols().find(address) : nullptr;
    if (symbol == nullptr || is_stub(address)) return nullptr;
    return symbol->has_size || symbol->start == head_.entry || body_.step_holding(symbol->start)
               ? symbol
               : nullptr;
  }

  OwnerId owner_of(const binary::Symbol* symbol, Address address) {
    if (is_stub(address)) return add({}, 0);
    if (symbol == nullptr) {
      if (!unnamed_) unnamed_ = add_named(nullptr, address);
      return unnamed_;
    }
    if (!head_.cold_parts.empty() &&
        binary::parse_symbol(symbol->name).piece == binary::Piece::cold) {
      return first_;
    }
    return add_named(symbol, address);
  }

  OwnerId add_named(const binary::Symbol* symbol, Address address) {
    OwnerId unshared;
    OwnerId& owner = symbol != nullptr ? by_symbol_[symbol] : unshared;
    if (owner) return owner;
    const auto function = binary_ != nullptr ? binary_->function_at(address, symbol) : std::nullopt;
    owner = add(function ? catalog_.function(body_.module, *function)
                         : catalog_.unnamed_function(body_.module, address),
                symbol != nullptr ? symbol->start : address);
    body_.owners[owner].is_compiled = function && function->is_compiled;
    return owner;
  }

  OwnerId add(profile::FunctionId function, Address entry) {
    for (const OwnerId owner : body_.owners.ids()) {
      if (body_.owners[owner].function == function) return owner;
    }
    return body_.owners.add({function, entry});
  }

  Body& body_;
  const Coverage& head_;
  Catalog& catalog_;
  binary::Binary* binary_;
  OwnerId first_;
  OwnerId unnamed_;
  std::map<const binary::Symbol*, OwnerId> by_symbol_;
};

}  // namespace

void find_owners(Body& body, const Coverage& head, Catalog& catalog) {
  OwnerFinder(body, head, catalog).run();
}

}  // namespace eaves::collect
