// The one definition of self and total: which rows the work done in a context counts towards.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "views/model/model.hpp"

namespace eaves::views {

// A map from some ids of a table to values. Its operations cost in proportion to the ids in use, so
// that one thread's part of a large tree is cheap. Call clear() to reuse its memory.
template <typename T, typename Key>
class Sparse {
 public:
  T& operator[](Id<Key> id) {
    if (id.index >= slots_.size()) slots_.resize(id.index + 1, unused);
    if (slots_[id.index] == unused) {
      slots_[id.index] = values_.size();
      values_.emplace_back();
      ids_.push_back(id);
    }
    return values_[slots_[id.index]];
  }

  // The ids come in the order of their first use.
  [[nodiscard]] const std::vector<Id<Key>>& ids() const { return ids_; }
  [[nodiscard]] std::vector<Id<Key>> highest_first() const {
    std::vector<Id<Key>> ids = ids_;
    // Unless they are few, it is quicker to look at every slot than to sort.
    if (ids.size() < slots_.size() / 16) {
      std::ranges::sort(ids, std::greater{});
      return ids;
    }
    auto next = ids.rbegin();
    for (std::uint32_t index = 0; index < slots_.size(); ++index) {
      if (slots_[index] != unused) *next++ = {index};
    }
    return ids;
  }

  void reserve(std::size_t size) {
    slots_.resize(std::max(size, slots_.size()), unused);
    values_.reserve(size);
    ids_.reserve(size);
  }

  void clear() {
    for (const Id<Key> id : ids_) slots_[id.index] = unused;
    ids_.clear();
    values_.clear();
  }

 private:
  static constexpr std::uint32_t unused = Id<Key>::none;

  std::vector<std::uint32_t> slots_;
  std::vector<T> values_;
  std::vector<Id<Key>> ids_;
};

enum class Extent : std::uint8_t { self, total, loopless };

// The result lacks the dense metrics, which the context itself holds.
inline TimedCost& cost_at(Model& model, ContextId id, Extent extent) {
  Id<Extras>& known = model[id].extras;
  if (!known) {
    known = {static_cast<std::uint32_t>(model.extras.size())};
    model.extras.emplace_back();
  }
  Extras& extras = model.extras[known.index];
  return extent == Extent::total ? extras.total : extras.self;
}

inline TimedCost& cost_at(Model& model, CodeId id, Extent extent) {
  Code& code = model[id];
  return extent == Extent::total ? code.total : extent == Extent::self ? code.self : code.loopless;
}

// Spreads what the instructions of each context did, given in `own`, over the rows. It calls
// `credit(ContextId or CodeId, Extent, T)` once for each part of a row's self or total, and the
// caller adds those parts up. `own` is left empty.
template <typename T, typename Credit>
void attribute(const Model& model, Sparse<T, Context>& own, Credit credit) {
  const auto credit_self = [&](ContextId owner, const T& value) {
    credit(owner, Extent::self, value);
    credit(model[owner].code, Extent::self, value);
  };
  for (const ContextId id : own.ids()) {
    const Context& context = model[id];
    credit_self(context.function, own[id]);
    if (context.loop) {
      credit_self(context.loop, own[id]);
    } else {
      credit(model[context.function].code, Extent::loopless, own[id]);
    }
  }

  // The list grows as ancestors join it.
  for (std::size_t i = 0; i < own.ids().size(); ++i) {
    if (const ContextId parent = model[own.ids()[i]].parent) own[parent];
  }
  for (const ContextId id : own.highest_first()) {
    const Context& context = model[id];
    credit(id, Extent::total, own[id]);
    if (!context.recursive) credit(context.code, Extent::total, own[id]);
    if (context.parent) own[context.parent] += own[id];
  }
  own.clear();
}

}  // namespace eaves::views
