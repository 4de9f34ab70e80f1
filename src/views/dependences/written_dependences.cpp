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
  // All uses of the variable can be compared with the store, so the text shows its nearest pair.
  bool is_complete = true;
  bool has_one_store = false;
};

void add_pairs(const LoopText& text, const Subscripted& store, std::vector<Written>& found) {
  using enum dependence::Type;
  const std::string& name = store.rest.front();
  const auto is_alike = [&](const Subscripted& other) {
    return other.rest == store.rest && other.scale == store.scale && other.divisor == store.divisor;
  };
  bool is_complete = !text.otherwise_used.contains(name);
  std::size_t stores = 0;
  for (const Subscripted& other : text.subscripted) {
    if (other.rest.front() != name) continue;
    is_complete = is_complete && is_alike(other);
    stores += other.is_assigned ? 1 : 0;
  }
  const auto add = [&](dependence::Type type, std::int64_t distance, const Subscripted& source,
                       const Subscripted& sink) {
    found.push_back({name, type, distance, source.line, sink.line,
                     !text.has_conditions && !store.has_other_variables, is_complete, stores == 1});
  };
  if (store.divisor > std::abs(text.step))
    add(store.is_updated ? read_after_write : write_after_write, 1, store, store);
  const std::int64_t step = text.step * store.scale;
  for (const Subscripted& other : text.subscripted) {
    const std::int64_t apart = store.offset - other.offset;
    if (!is_alike(other) || apart == 0 || apart % step != 0) continue;
    if (apart / step > 0)
      add(other.is_assigned ? write_after_write : read_after_write, apart / step, store, other);
    else if (!other.is_assigned)
      add(write_after_read, -apart / step, other, store);
  }
}

std::vector<Written> written_in(const LoopText& text) {
  using enum dependence::Type;
  std::vector<Written> found;
  for (const Subscripted& store : text.subscripted)
    if (store.is_assigned && text.step != 0) add_pairs(text, store, found);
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

bool has_lines(const SourceDependence& dependence, const Written& written) {
  return dependence.source.location.line == written.source_line &&
         dependence.sink.location.line == written.sink_line;
}

// Without unrolling, what was seen is exact, unless a compiler has kept a loaded value for a later
// iteration. Behind a pointer, an alias may be nearer than the text says.
void correct(SourceDependence& seen, const std::vector<Written>& written, const LoopText& text,
             bool is_unrolled) {
  // What a pointer leads to has another name than the pointer.
  const bool is_named_in_text = text.outer_names.contains(seen.name);
  const auto is_same = [&](const Written& each) {
    return each.type == seen.type &&
           (has_name(seen, each.name) || (!is_named_in_text && each.distance < seen.distance &&
                                          each.source_line == seen.source.location.line));
  };
  const auto same = std::ranges::find_if(written, is_same);
  if (same == written.end() || !seen.is_regular) return;
  const bool may_reuse_load = seen.type == dependence::Type::write_after_read &&
                              has_name(seen, same->name) && !text.has_conditions;
  if (same->distance < seen.distance ? is_unrolled || may_reuse_load
                                     : is_unrolled && same->is_complete)
    seen.distance = same->distance;
}

}  // namespace

void add_written_dependences(const Model& model, LoopVerdict& verdict) {
  const Code& loop = model[verdict.loop()];
  const std::optional<LoopText> text = verdict.watch.iterations != 0 && !loop.library_location.file
                                           ? loop_text_at(model, verdict.location)
                                           : std::nullopt;
  if (!text) return;
  const std::vector<Written> written = written_in(*text);
  for (SourceDependence& seen : verdict.dependences)
    correct(seen, written, *text, verdict.watch.unrolling != 1);

  const bool is_dependent = std::ranges::any_of(
      verdict.dependences,
      [](const SourceDependence& each) { return each.role < dependence::Role::bins; });
  for (const Written& each : written) {
    // With a single store, no write can come between the two ends.
    const bool is_direct = each.is_complete && each.has_one_store;
    const auto is_known = [&](const SourceDependence& seen) {
      return is_direct
                 ? seen.type == each.type && (has_name(seen, each.name) || has_lines(seen, each))
                 : has_name(seen, each.name);
    };
    if ((is_dependent && !is_direct) || !each.is_sure ||
        static_cast<double>(each.distance) >=
            ratio(loop.iterations * verdict.watch.unrolling, loop.calls) ||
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
