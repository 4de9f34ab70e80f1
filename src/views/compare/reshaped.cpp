#include "views/compare/reshaped.hpp"

#include <map>
#include <tuple>

#include "views/model/lookup.hpp"
#include "views/reports/dots.hpp"

namespace eaves::views {
namespace {

// What came or went is ignored if it weighs less than this share of the dot.
constexpr double least_moved_share = 0.05;

using NodeKind = profile::Node::Kind;

// A dot, and a loop or function that lies directly in it.
using Inclusion = std::tuple<SharedKey, SharedKey, NodeKind>;

struct Shape {
  std::map<Inclusion, Cost> parts;
  std::map<SharedKey, Cost> dots;
};

Shape shape_of(const Model& model, const eaves::Table<SharedKey, Code>& keys) {
  Shape shape;
  for (const ContextId id : model.contexts.ids()) {
    const Context& context = model[id];
    const bool is_loop = context.kind == NodeKind::loop;
    if (!context.parent || (!is_loop && !model[context.parent].loop)) continue;
    shape.parts[{keys[dot_holding(model, context.parent)], keys[context.code], context.kind}] +=
        is_loop ? model.total_of(id) : model.self_of(id);
  }
  for (const CodeId id : model.codes.ids()) shape.dots[keys[id]] += dot_of(model[id]);
  return shape;
}

}  // namespace

std::set<SharedKey> reshaped_dots(const Models& models, const SourceKeys& keys) {
  const Both<Shape> shapes{shape_of(*models[0], keys[0]), shape_of(*models[1], keys[1])};
  std::set<SharedKey> reshaped;
  for (const std::size_t side : {0, 1}) {
    const Model& model = *models[side];
    const std::map<Inclusion, Cost>& others = shapes[1 - side].parts;
    for (const auto& [part, cost] : shapes[side].parts) {
      const auto [dot, inner, kind] = part;
      const bool is_inlined_there =
          kind == NodeKind::called && others.contains({dot, inner, NodeKind::inlined});
      if (others.contains(part) || (kind != NodeKind::loop && !is_inlined_there)) continue;
      if (weight_of(model, cost) >=
          least_moved_share * weight_of(model, shapes[side].dots.at(dot))) {
        reshaped.insert(dot);
      }
    }
  }
  return reshaped;
}

}  // namespace eaves::views
