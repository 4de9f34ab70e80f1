#include "x86/semantics/routes.hpp"

#include <algorithm>

namespace eaves::x86 {
namespace {

using isa::Route;

// An element of the first or the second source.
struct Pick {
  unsigned element;
  bool is_second = false;
};

// `pick` is asked for each element of the result, which is `width` parts wide.
template <typename Picker>
Route route_by(unsigned width, Picker pick) {
  Route route;
  for (unsigned part = 0; part < Route::parts; ++part) {
    const Pick from = pick(part / width);
    const unsigned source = from.element * width + part % width;
    route.from[part] = static_cast<std::uint8_t>(
        source >= Route::parts ? Route::nowhere : source + (from.is_second ? Route::parts : 0));
  }
  return route;
}

class RouteFinder {
 public:
  RouteFinder(std::string_view name, unsigned immediate) : name_(name), immediate_(immediate) {}

  // These patterns repeat in each 128 bits.
  [[nodiscard]] std::optional<Route> within_128_bits() const {
    const unsigned width = name_.ends_with("pd") || name_.ends_with("qdq") ? 2 : 1;
    const unsigned count = 4 / width;
    const auto first_of = [count](unsigned i) { return i / count * count; };
    const auto chosen = [&](unsigned i) { return width == 2 ? field(i, 1) : field(i % 4, 2); };
    if (is({"unpcklpd", "unpcklps", "punpckldq", "punpcklqdq", "unpckhpd", "unpckhps", "punpckhdq",
            "punpckhqdq"})) {
      const unsigned half = name_.find("ckh") != name_.npos ? count / 2 : 0;
      return route_by(width, [&](unsigned i) {
        return Pick{first_of(i) + half + i % count / 2, i % 2 != 0};
      });
    }
    if (is({"shufpd", "shufps", "pshufd", "permilpd", "permilps"})) {
      return route_by(width, [&](unsigned i) {
        return Pick{first_of(i) + chosen(i), i % count >= count / 2};
      });
    }
    if (is({"blendpd", "blendps", "pblendd"}))
      return route_by(width, [&](unsigned i) { return Pick{i, field(i % 8, 1) != 0}; });
    if (is({"palignr", "psrldq"}) && immediate_ % 4 == 0) {
      return route_by(1, [&](unsigned i) {
        const unsigned shifted = i % 4 + immediate_ / 4;
        return shifted >= (is({"palignr"}) ? 8 : 4) ? Pick{Route::parts}
                                                    : Pick{first_of(i) + shifted % 4, shifted < 4};
      });
    }
    if (is({"movddup"})) return route_by(2, [](unsigned i) { return Pick{i & ~1U}; });
    if (is({"movsldup"})) return route_by(1, [](unsigned i) { return Pick{i & ~1U}; });
    if (is({"movshdup"})) return route_by(1, [](unsigned i) { return Pick{i | 1U}; });
    return {};
  }

  [[nodiscard]] std::optional<Route> across_128_bits(unsigned result_parts) const {
    if (is({"permpd", "permq"}))
      return route_by(2, [&](unsigned i) { return Pick{i / 4 * 4 + field(i % 4, 2)}; });
    if (is({"perm2f128", "perm2i128"})) {
      return route_by(4, [&](unsigned i) {
        const unsigned control = field(i, 4);
        return control >= 8 ? Pick{Route::parts} : Pick{control & 1, (control & 2) != 0};
      });
    }
    if (is({"insertf128", "inserti128"}))
      return route_by(4, [&](unsigned i) { return i == field(0, 1) ? Pick{0, true} : Pick{i}; });
    if (name_.starts_with("extractf") || name_.starts_with("extracti"))
      return route_by(result_parts, [&](unsigned i) { return Pick{i + immediate_}; });
    if (is({"broadcastsd", "pbroadcastq"})) return route_by(2, [](unsigned) { return Pick{0}; });
    if (is({"broadcastss", "pbroadcastd"})) return route_by(1, [](unsigned) { return Pick{0}; });
    return {};
  }

  [[nodiscard]] std::optional<Route> of_one_element(bool is_store) const {
    const auto replace = [](unsigned width, unsigned element, unsigned by) {
      return route_by(width, [=](unsigned i) { return i == element ? Pick{by, true} : Pick{i}; });
    };
    if (is({"movhpd", "movhps"})) return is_store ? replace(2, 0, 1) : replace(2, 1, 0);
    if (is({"movsd", "movlpd", "movlps"})) return replace(2, 0, 0);
    if (is({"movss"})) return replace(1, 0, 0);
    if (is({"movlhps"})) return replace(2, 1, 0);
    if (is({"movhlps"})) return replace(2, 0, 1);
    if (is({"extractps", "pextrd"})) return replace(1, 0, field(0, 2));
    if (is({"pextrq"})) return replace(2, 0, field(0, 1));
    return {};
  }

  [[nodiscard]] bool copies() const {
    return is({"movapd", "movaps", "movupd", "movups", "movd", "movq", "lddqu"}) ||
           name_.starts_with("movdq") || name_.starts_with("movnt");
  }

 private:
  [[nodiscard]] bool is(std::initializer_list<std::string_view> names) const {
    return std::ranges::count(names, name_) != 0;
  }
  // The immediate operand is a row of fields of so many bits.
  [[nodiscard]] unsigned field(unsigned number, unsigned bits) const {
    return immediate_ >> number * bits & ((1U << bits) - 1);
  }

  std::string_view name_;
  unsigned immediate_;
};

}  // namespace

std::optional<Route> route_of(std::string_view name, std::uint8_t immediate, unsigned result_bytes,
                              bool is_store) {
  const unsigned parts = result_bytes / Route::part_bytes;
  if (parts == 0) return {};
  const RouteFinder finder(name, immediate);
  std::optional<Route> route = finder.copies() ? straight_route() : finder.within_128_bits();
  if (!route) route = finder.across_128_bits(parts);
  if (!route) route = finder.of_one_element(is_store);
  if (route) std::fill(route->from.begin() + parts, route->from.end(), Route::nowhere);
  return route;
}

Route straight_route() {
  return route_by(1, [](unsigned i) { return Pick{i}; });
}

}  // namespace eaves::x86
