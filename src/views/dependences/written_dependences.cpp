#include "views/dependences/written_dependences.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/ratio.hpp"
#include "views/dependences/loop_text.hpp"

namespace eaves::views {
namespace {

struct Written {
  std::string name;
  dependence::Type type;
  std::int64_t distance;
  std::uint32_t source_line;
  std::uint32_t sink_line;
  bool is_sure;  // nothing but the loop's length decides whether it happens
};

std::vector<Written> written_in(const LoopText& text) {
  using enum dependence::Type;
  std::vector<Written> found;
  for (const Subscripted& store : text.subscripted) {
    const bool is_sure = !text.has_conditions && !store.has_other_variables;
    if (store.is_assigned && text.step != 0 && store.divisor > std::abs(text.step)) {
      found.push_back({store.rest.front(), store.is_updated ? read_after_write : write_after_write,
                       1, store.line, store.line, is_sure});
    }
    for (const Subscripted& other : text.subscripted) {
      const std::int64_t apart = store.offset - other.offset;
      if (!store.is_assigned || other.rest != store.rest || text.step == 0 || apart == 0 ||
          apart % text.step != 0)
        continue;
      const std::int64_t distance = apart / text.step;
      if (distance > 0) {
        found.push_back({store.rest.front(),
                         other.is_assigned ? write_after_write : read_after_write, distance,
                         store.line, other.line, is_sure});
      } else if (!other.is_assigned) {
        found.push_back(
            {store.rest.front(), write_after_read, -distance, other.line, store.line, is_sure});
      }
    }
  }
  for (const Assigned& each : text.assigned) {
    if (each.is_set && !each.is_element && each.exposed_line != 0)
      found.push_back(
          {each.name, read_after_write, 1, each.line, each.exposed_line, !text.has_conditions});
  }
  std::ranges::stable_sort(found, {}, &Written::distance);
  return found;
}

bool has_name(const SourceDependence& dependence, const std::string& name) {
  return dependence.name == name || dependence.name.ends_with("::" + name);
}

}  // namespace

void add_written_dependences(const Model& model, LoopVerdict& verdict) {
  const Code& loop = model[verdict.loop()];
  const std::optional<LoopText> text = verdict.watch.iterations != 0 && !loop.library_location.file
                                           ? loop_text_at(model, verdict.location)
                                           : std::nullopt;
  if (!text) return;
  const std::vector<Written> written = written_in(*text);
  // Without unrolling, what was seen is exact. Behind a pointer, an alias may be nearer than the
  // text says.
  for (SourceDependence& seen : verdict.dependences) {
    const auto same = std::ranges::find_if(written, [&](const Written& each) {
      return each.type == seen.type &&
             (has_name(seen, each.name) ||
              (each.source_line == seen.source.location.line && each.distance < seen.distance));
    });
    if (same != written.end() && seen.is_regular && verdict.watch.unrolling != 1)
      seen.distance = same->distance;
  }

  const bool is_dependent = std::ranges::any_of(
      verdict.dependences,
      [](const SourceDependence& each) { return each.role < dependence::Role::bins; });
  for (const Written& each : written) {
    const auto is_known = [&](const SourceDependence& seen) { return has_name(seen, each.name); };
    if (is_dependent || !each.is_sure ||
        static_cast<double>(each.distance) >= ratio(verdict.iterations, loop.calls) ||
        std::ranges::any_of(verdict.dependences, is_known))
      continue;
    SourceDependence added;
    added.type = each.type;
    added.distance = each.distance;
    added.is_regular = true;
    added.source.location = {verdict.location.file, each.source_line};
    added.sink.location = {verdict.location.file, each.sink_line};
    added.source_function = added.sink_function = loop.function;
    added.name = each.name;
    verdict.dependences.push_back(std::move(added));
  }
  std::ranges::stable_sort(verdict.dependences, {}, &SourceDependence::binding_order);
}

}  // namespace eaves::views
