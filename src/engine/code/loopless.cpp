#include "engine/code/loopless.hpp"

#include <algorithm>
#include <optional>

#include "engine/code/outline.hpp"

namespace eaves::engine {
namespace {

// A routine, or one that it jumps to and that may jump back.
struct Piece {
  Range code;
  Outline outline;
  flow::Node first = 0;  // the node of its first block

  [[nodiscard]] flow::Node node_at(Address address) const {
    return first + block_holding(outline.starts, address);
  }
};

// Leads to every block.
constexpr flow::Node anywhere = 0;

// None if its ways cannot be known.
std::optional<Piece> read_piece(Routines& routines, Module& module, Address address) {
  const std::optional<Range> code = module.function_at(address);
  if (!code || !module.is_plain_function(*code) || !routines.is_fixed_code(*code))
    return std::nullopt;
  Piece piece{*code, {*code, routines.skimmer()}};
  return piece.outline.is_whole ? std::optional(std::move(piece)) : std::nullopt;
}

class Ways {
 public:
  Ways(Routines& routines, Module& module, Piece own) : module_(module) {
    const Range code = own.code;
    for (const Outline::Turn& turn : own.outline.turns) {
      if (turn.target == 0 || code.holds(turn.target) || is_known(turn.target)) continue;
      std::optional<Piece> piece = read_piece(routines, module, turn.target);
      if (!piece) continue;
      const bool may_come_back = std::ranges::any_of(piece->outline.turns, [&](const auto& onward) {
        return onward.is_switch || code.holds(onward.target);
      });
      if (may_come_back)
        pieces_.push_back(std::move(*piece));
      else
        callees_.push_back(piece->code);
    }
    pieces_.push_back(std::move(own));
    graph_.successors.resize(1);
    for (Piece& piece : pieces_) add_blocks(piece);
    for (const Piece& piece : pieces_) add_turns(piece);
  }

  [[nodiscard]] const Piece& own() const { return pieces_.back(); }
  [[nodiscard]] const flow::Graph& graph() const { return graph_; }

 private:
  [[nodiscard]] const Piece* piece_at(Address address) const {
    const auto found = std::ranges::find_if(
        pieces_, [&](const Piece& piece) { return piece.code.holds(address); });
    return found != pieces_.end() ? &*found : nullptr;
  }
  // Whether a jump to there is a tail call.
  [[nodiscard]] bool is_callee(Address address) const {
    return module_.has_stub_at(address) ||
           std::ranges::any_of(callees_, [&](Range code) { return code.holds(address); });
  }
  [[nodiscard]] bool is_known(Address address) const {
    return is_callee(address) || piece_at(address) != nullptr;
  }

  void add_blocks(Piece& piece) {
    auto& successors = graph_.successors;
    piece.first = static_cast<flow::Node>(successors.size());
    for (std::size_t i = 0; i < piece.outline.starts.size(); ++i) {
      const auto node = static_cast<flow::Node>(successors.size());
      successors[anywhere].push_back(node);
      successors.push_back({node + 1});
    }
    successors.back().clear();
  }

  void add_turns(const Piece& piece) {
    for (const Outline::Turn& turn : piece.outline.turns) {
      auto& successors = graph_.successors[piece.node_at(turn.end - 1)];
      if (!turn.falls_through) successors.clear();
      if (const Piece* onward = piece_at(turn.target))
        successors.push_back(onward->node_at(turn.target));
      else if (turn.is_switch || (turn.target != 0 && !is_callee(turn.target)))
        successors.push_back(anywhere);
    }
  }

  const Module& module_;
  std::vector<Piece> pieces_;
  std::vector<Range> callees_;
  flow::Graph graph_;
};

}  // namespace

std::vector<Range> loopless_parts(Routines& routines, const Routine& routine) {
  std::optional<Piece> own = read_piece(routines, *routine.module, routine.entry);
  if (!own) return {};
  const Ways edges(routines, *routine.module, std::move(*own));
  const flow::LoopNest nest = flow::find_loops(edges.graph(), 1);

  std::vector<Range> parts;
  const auto& [code, outline, first] = edges.own();
  for (std::size_t i = 0; i < outline.starts.size(); ++i) {
    if (nest.innermost[first + i]) continue;
    if (parts.empty() || parts.back().end != outline.starts[i])
      parts.push_back({outline.starts[i]});
    parts.back().end = i + 1 < outline.starts.size() ? outline.starts[i + 1] : code.end;
  }
  return parts;
}

}  // namespace eaves::engine
