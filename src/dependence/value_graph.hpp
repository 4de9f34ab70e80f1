// The data flow of a loop, in static single assignment form.
//
// Values flow through registers as the code says, and through memory as it was seen to happen. So a
// variable looks the same whether it lives in a register, a spill slot or the heap. Wherever a
// value passes from one iteration to the next, it passes through a `carry`.
#pragma once

#include <cstdint>
#include <vector>

#include "dependence/loop_code.hpp"

namespace eaves::dependence {

struct Value {
  enum class Kind : std::uint8_t { effect, phi, carry };

  Kind kind = Kind::effect;
  const isa::Effect* effect = nullptr;
  InstructionId instruction;  // of an effect
  BlockId block;
  // An effect has those of isa::Effect, some of which may be none. Input 1 of a load is a phi of
  // what was stored.
  std::vector<Id<Value>> inputs;
  std::vector<BlockId> arrives_from;  // for each input of a phi of registers
  std::vector<Id<Value>> users;
  std::vector<Id<Value>>
      fills;  // the values in its block that have it as their isa::Effect::filler

  isa::Place place = isa::place::none;  // of a carry in a register
  EdgeId edge;                          // of a carry in memory
  bool is_inner_carry = false;          // a phi that an inner loop's back edge leads to
  bool is_conditional = false;  // a phi or carry in memory that some iterations did not store to
  bool is_foreign = false;      // a load of what code that was not followed has stored

  Id<Value> cycle;           // the same for all values of a strongly connected component
  std::uint64_t number = 0;  // the same for values that are computed alike
  bool varies = false;       // within one entry of the loop
  bool moves = false;        // it derives from a value that changes from one iteration to the next

  [[nodiscard]] bool is(isa::Effect::Kind wanted) const {
    return effect != nullptr && effect->kind == wanted;
  }
  [[nodiscard]] bool accesses_memory() const {
    return is(isa::Effect::Kind::load) || is(isa::Effect::Kind::store);
  }
  // Whether it is arithmetic, whose instruction tells the size of its elements.
  [[nodiscard]] bool computes() const {
    using enum isa::Effect::Kind;
    return is(add) || is(subtract) || is(multiply) || is(minimum) || is(maximum) || is(other);
  }
  // Whether it hands a value on unchanged.
  [[nodiscard]] bool copies() const {
    return effect == nullptr || is(isa::Effect::Kind::move) || accesses_memory();
  }
  // The inputs that one which copies hands on.
  [[nodiscard]] std::span<const Id<Value>> copied() const {
    return accesses_memory() ? std::span(inputs).subspan(1, 1) : std::span(inputs);
  }
  [[nodiscard]] Id<Value> address() const { return accesses_memory() ? inputs[0] : Id<Value>{}; }
};
using ValueId = Id<Value>;
using Marks = Table<std::uint8_t, Value>;

struct ValueGraph {
  explicit ValueGraph(const LoopCode& code);

  const Value& operator[](ValueId id) const { return values[id]; }

  // Follows moves, and loads of what one store has put there, back to where a value comes from.
  [[nodiscard]] ValueId source_of(ValueId id) const;
  // Follows all that copies. A load of what the loop never stores is an origin. `seen` gets all the
  // values on the way.
  [[nodiscard]] std::vector<ValueId> origins_of(ValueId id,
                                                std::vector<ValueId>* seen = nullptr) const;
  // The values that compute with this one, or that use it as an address, with all copying between.
  // Each comes with the number of back edges on the way.
  [[nodiscard]] std::vector<std::pair<ValueId, int>> consumers_of(ValueId id) const;
  // Marks all that derives from the marked values.
  void spread(Marks& marks) const;

  [[nodiscard]] bool has_fixed_address(ValueId id) const {
    return !values[values[id].address()].varies;
  }

  const LoopCode& code;
  Table<Value> values;
  std::vector<ValueId> carries;
  Table<std::vector<ValueId>, Value> cycles;  // the members, by Value::cycle
  Table<ValueId, Instruction> loads;
  Table<ValueId, Instruction> stores;
};

}  // namespace eaves::dependence
