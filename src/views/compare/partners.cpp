#include "views/compare/partners.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "base/error.hpp"
#include "views/columns.hpp"
#include "views/lookup.hpp"

namespace eaves::views {
namespace {

using Partners = eaves::Table<CodeId, Code>;

// Alignment takes memory for every pair of loops, so past this they are paired in order.
constexpr std::size_t most_aligned_pairs = 4'000'000;

class FunctionPairing {
 public:
  FunctionPairing(const Model& a, const Model& b, Partners& partners)
      : a_(a), b_(b), partners_(partners), taken_(a.codes.size()) {}

  void rename(const Rename& names) {
    const std::vector<CodeId> in_a = functions_named(a_, names.first, "A");
    const std::vector<CodeId> in_b = functions_named(b_, names.second, "B");
    for (std::size_t i = 0; i < std::min(in_a.size(), in_b.size()); ++i) {
      if (taken_[in_a[i]] || partners_[in_b[i]]) {
        fail("--map {}={} names a function that is mapped already", names.first, names.second);
      }
      pair(in_a[i], in_b[i]);
    }
  }

  // Pairs those that are left and have equal keys.
  template <typename Key>
  void pair_by(Key key) {
    const auto key_of = [&](const Model& model, CodeId id) {
      return (model[id].kind == Code::Kind::group ? "group " : "function ") + key(model, model[id]);
    };
    std::unordered_multimap<std::string, CodeId> left;
    for (const CodeId id : a_.codes.ids()) {
      if (!a_[id].is_loop() && !taken_[id]) left.emplace(key_of(a_, id), id);
    }
    for (const CodeId id : b_.codes.ids()) {
      if (b_[id].is_loop() || partners_[id]) continue;
      const auto [first, last] = left.equal_range(key_of(b_, id));
      if (first == last) continue;
      const auto earliest = std::min_element(first, last);
      pair(earliest->second, id);
      left.erase(earliest);
    }
  }

 private:
  static std::vector<CodeId> functions_named(const Model& model, const std::string& name,
                                             std::string_view side) {
    try {
      std::vector<CodeId> found = codes_named(model, name);
      if (model[found.front()].is_loop())
        fail("'{}' is a loop, and only functions are renamed", name);
      return found;
    } catch (const Error& error) {
      fail("--map: in {}, {}", side, error.what());
    }
  }

  void pair(CodeId in_a, CodeId in_b) {
    partners_[in_b] = in_a;
    taken_[in_a] = true;
  }

  const Model& a_;
  const Model& b_;
  Partners& partners_;
  eaves::Table<std::uint8_t, Code> taken_;
};

// What can be recognised of a loop after a rebuild.
struct Likeness {
  CodeId id;
  std::uint32_t height = 0;      // of the nest inside it
  std::int64_t line_offset = 0;  // from the start of its function
  std::uint32_t call_line = 0;   // where that function was inlined
  std::uint32_t copy = 0;        // among the loops made of one source loop, the busiest first
  std::int64_t iterations = 0;
  double weight = 0;  // its instructions, against those of its function's busiest loop
  std::string text;
};

// Two busy loops belong together, even where an idle copy of one looks more like the other.
int similarity(const Likeness& a, const Likeness& b) {
  return 1 + static_cast<int>(12 * std::min(a.weight, b.weight)) + 4 * (a.height == b.height) +
         3 * (!a.text.empty() && a.text == b.text) + 2 * (a.copy == b.copy) +
         2 * (a.iterations == b.iterations) + (a.line_offset == b.line_offset);
}

eaves::Table<std::uint32_t, Code> loop_heights(const Model& model) {
  eaves::Table<std::uint32_t, Code> heights(model.codes.size());
  for (std::size_t index = model.contexts.size(); index-- > 0;) {
    const Context& context = model.contexts.at(index);
    if (context.kind != profile::Node::Kind::loop || !model[context.parent].loop) continue;
    std::uint32_t& outer = heights[model[model[context.parent].loop].code];
    outer = std::max(outer, heights[context.code] + 1);
  }
  return heights;
}

// The loops of each function, in source order.
eaves::Table<std::vector<Likeness>, Code> loops_by_function(const Model& model) {
  const auto heights = loop_heights(model);
  eaves::Table<std::vector<Likeness>, Code> loops(model.codes.size());
  for (const CodeId id : model.codes.ids()) {
    const Code& loop = model[id];
    if (!loop.is_loop() || loop.contexts.empty()) continue;
    const Context& holder = model[model[loop.contexts.front()].function];
    std::string text = source_at(model, loop.location);
    std::erase_if(text, [](unsigned char c) { return std::isspace(c); });
    loops[loop.function].push_back(
        {.id = id,
         .height = heights[id],
         .line_offset = std::int64_t{loop.location.line} - model[loop.function].location.line,
         .call_line = holder.kind == profile::Node::Kind::inlined ? holder.call_site.line : 0,
         .iterations = loop.iterations,
         .text = std::move(text)});
  }
  for (std::vector<Likeness>& nest : loops) {
    const auto place = [&](const Likeness& loop) {
      const Code& code = model[loop.id];
      return std::tuple(loop.call_line, loop.line_offset, code.location.line ? 0 : code.offset);
    };
    std::ranges::stable_sort(nest, {}, [&](const Likeness& loop) {
      return std::pair(place(loop), -model[loop.id].total.instructions);
    });
    double busiest = 1;
    for (Likeness& loop : nest) {
      loop.weight = static_cast<double>(model[loop.id].total.instructions);
      busiest = std::max(busiest, loop.weight);
    }
    for (Likeness& loop : nest) loop.weight /= busiest;
    for (std::size_t i = 1; i < nest.size(); ++i) {
      if (place(nest[i]) == place(nest[i - 1])) nest[i].copy = nest[i - 1].copy + 1;
    }
  }
  return loops;
}

// The pairs, in order on both sides, whose similarities have the greatest sum.
void align(const std::vector<Likeness>& a, const std::vector<Likeness>& b, Partners& partners) {
  if (a.size() * b.size() > most_aligned_pairs) {
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) partners[b[i].id] = a[i].id;
    return;
  }
  // best[i][j] is that sum for the loops from a[i] and b[j] on.
  std::vector best(a.size() + 1, std::vector<int>(b.size() + 1));
  const auto if_paired = [&](std::size_t i, std::size_t j) {
    return similarity(a[i], b[j]) + best[i + 1][j + 1];
  };
  for (std::size_t i = a.size(); i-- > 0;) {
    for (std::size_t j = b.size(); j-- > 0;) {
      best[i][j] = std::max({if_paired(i, j), best[i + 1][j], best[i][j + 1]});
    }
  }
  for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    if (best[i][j] == if_paired(i, j)) {
      partners[b[j++].id] = a[i++].id;
    } else {
      ++(best[i][j] == best[i + 1][j] ? i : j);
    }
  }
}

std::string file_name(const Model& model, const Code& code) {
  return model.place({code.location.file, 1});
}

}  // namespace

Partners partners_in(const Model& a, const Model& b, const std::vector<Rename>& renames) {
  Partners partners(b.codes.size());
  FunctionPairing functions(a, b, partners);
  for (const Rename& names : renames) functions.rename(names);
  // Namesakes, such as static functions, are told apart by as much as the two builds agree on.
  functions.pair_by([](const Model& model, const Code& code) {
    return code.bare_name + code.parameters + file_name(model, code) +
           model.module_name(code.module);
  });
  functions.pair_by([](const Model& model, const Code& code) {
    return code.bare_name + code.parameters + file_name(model, code);
  });
  functions.pair_by(
      [](const Model&, const Code& code) { return code.bare_name + code.parameters; });
  functions.pair_by([](const Model&, const Code& code) { return code.name; });

  const auto loops_of_a = loops_by_function(a);
  const auto loops_of_b = loops_by_function(b);
  for (const CodeId id : b.codes.ids()) {
    if (!loops_of_b[id].empty() && partners[id])
      align(loops_of_a[partners[id]], loops_of_b[id], partners);
  }
  return partners;
}

}  // namespace eaves::views
