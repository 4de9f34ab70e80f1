#include "views/partners/function_partners.hpp"

#include <algorithm>
#include <cctype>
#include <tuple>

#include "base/error.hpp"
#include "views/model/lookup.hpp"
#include "views/partners/line_diff.hpp"
#include "views/reports/columns.hpp"

namespace eaves::views {
namespace {

using Functions = Both<std::vector<CodeId>>;

// Compilers number what has no name, as in "{lambda#2}" or clang's "$_1". Results of format 1 have
// the line in place of that number.
std::string without_numbering(std::string_view name) {
  std::string kept;
  for (const char c : name) {
    const bool is_numbering =
        std::isdigit(static_cast<unsigned char>(c)) != 0 &&
        (kept.ends_with('#') || kept.ends_with("$_") || kept.ends_with("{lambda at line "));
    if (!is_numbering) kept += c;
  }
  return kept;
}

class FunctionPairing {
 public:
  explicit FunctionPairing(const Models& models) : models_(models), pairs_(models) {}

  void rename(const Rename& names) {
    const Functions found{functions_named(0, names.first), functions_named(1, names.second)};
    for (std::size_t i = 0; i < std::min(found[0].size(), found[1].size()); ++i) {
      if (pairs_.partner(0, found[0][i]) || pairs_.partner(1, found[1][i])) {
        fail("--map {}={} names a function that is mapped already", names.first, names.second);
      }
      pairs_.pair(found[0][i], found[1][i]);
    }
  }

  CodePairs finish() && {
    Functions all;
    for (const std::size_t side : {0, 1}) {
      for (const CodeId id : models_[side]->codes.ids()) {
        if (!code(side, id).is_loop()) all[side].push_back(id);
      }
    }
    std::vector<Functions> numbered;
    for (auto& [key, namesakes] : by_key(unpaired(all), [&](std::size_t side, CodeId id) {
           return std::pair(code(side, id).kind, without_numbering(code(side, id).bare_name));
         })) {
      if (namesakes[0].empty() || namesakes[1].empty()) continue;
      const CodeId first = namesakes[0].front();
      if (key.second == code(0, first).bare_name ||
          is_same_build(models_, {first, namesakes[1][0]})) {
        pair_by_name(namesakes);
      } else {
        numbered.push_back(std::move(namesakes));
      }
    }
    pair_numbered(numbered);
    return std::move(pairs_);
  }

 private:
  [[nodiscard]] const Code& code(std::size_t side, CodeId id) const { return (*models_[side])[id]; }

  [[nodiscard]] auto pairer() {
    return [this](CodeId a, CodeId b) { pairs_.pair(a, b); };
  }

  [[nodiscard]] Functions unpaired(Functions functions) const {
    for (const std::size_t side : {0, 1}) {
      std::erase_if(functions[side], [&](CodeId id) { return bool(pairs_.partner(side, id)); });
    }
    return functions;
  }

  [[nodiscard]] std::vector<CodeId> functions_named(std::size_t side,
                                                    const std::string& name) const {
    try {
      std::vector<CodeId> found = codes_named(*models_[side], name);
      if (code(side, found.front()).is_loop()) {
        fail("'{}' is a loop, and only functions are renamed", name);
      }
      return found;
    } catch (const Error& error) {
      fail("--map: in {}, {}", side_names[side], error.what());
    }
  }

  // Namesakes, such as static functions, are told apart by as much as the two builds agree on.
  void pair_by_name(const Functions& functions) {
    enum Depth { by_name, by_parameters, by_file, by_module };
    for (const Depth depth : {by_module, by_file, by_parameters, by_name}) {
      const auto key = [&](std::size_t side, CodeId id) {
        const Model& model = *models_[side];
        const Code& function = model[id];
        return std::tuple(
            depth == by_name ? function.name : function.bare_name + function.parameters,
            depth >= by_file ? model.place({function.location.file, 1}) : "",
            depth >= by_module ? model.module_name(function.module) : "");
      };
      for (const auto& [value, alike] : by_key(unpaired(functions), key)) {
        if (!is_one_each(alike)) pair_by_text(alike);
        Functions left = unpaired(alike);
        for (const std::size_t side : {0, 1}) {
          std::ranges::stable_sort(left[side], {},
                                   [&](CodeId id) { return code(side, id).location.line; });
        }
        if (depth == by_module || is_one_each(left)) pair_in_order(left, pairer());
      }
    }
  }

  // Pairs functions by their source text, using as few of their first lines as tell them apart.
  void pair_by_text(const Functions& functions) {
    for (const std::uint32_t count : {1, 2, 4, 8}) {
      const auto text = [&](std::size_t side, CodeId id) {
        const auto [file, first] = code(side, id).location;
        std::string lines;
        for (std::uint32_t line = first; line < first + count; ++line) {
          lines += without_layout(source_at(*models_[side], {file, line}));
        }
        return lines;
      };
      pair_unique(functions, text, [&](CodeId a, CodeId b) {
        if (!text(0, a).empty()) pairs_.pair(a, b);
      });
    }
  }

  // Lambdas are paired by their source text. The instances of a template for those lambdas all have
  // the same text, so they are paired by the lambdas that they call. The numbers in the names
  // decide only where nothing contradicts them.
  void pair_numbered(const std::vector<Functions>& families) {
    for (const Functions& family : families) pair_by_text(family);
    Both<eaves::Table<std::set<CodeId>, Code>> callees;
    for (const std::size_t side : {0, 1}) callees[side] = numbered_callees(side, families);
    const auto paired_callees = [&](std::size_t side, CodeId id) {
      std::set<SharedKey> keys;
      for (const CodeId callee : callees[side][id]) {
        if (pairs_.partner(side, callee)) keys.insert(pairs_.key(side, callee));
      }
      return keys;
    };
    for (bool has_new_pairs = true; std::exchange(has_new_pairs, false);) {
      for (const Functions& family : families) {
        pair_unique(unpaired(family), paired_callees, [&](CodeId a, CodeId b) {
          if (paired_callees(0, a).empty()) return;
          pairs_.pair(a, b);
          has_new_pairs = true;
        });
      }
    }
    for (const Functions& family : families) pair_by_number(family);
  }

  // If both sides have equally many lambdas, they are paired in the order of their numbers, unless
  // one of them is known to have moved.
  void pair_by_number(Functions family) {
    if (family[0].size() != family[1].size()) return;
    for (const std::size_t side : {0, 1}) {
      std::ranges::stable_sort(family[side], {}, [&](CodeId id) {
        const Code& function = code(side, id);
        return std::tuple(function.bare_name.size(), function.bare_name, function.parameters,
                          function.location.line);
      });
    }
    bool has_moved = false;
    pair_in_order(family, [&](CodeId a, CodeId b) {
      has_moved |= pairs_.partner(0, a) && pairs_.partner(0, a) != b;
    });
    if (!has_moved) pair_in_order(family, pairer());
  }

  [[nodiscard]] eaves::Table<std::set<CodeId>, Code> numbered_callees(
      std::size_t side, const std::vector<Functions>& families) const {
    const Model& model = *models_[side];
    eaves::Table<std::set<CodeId>, Code> callees(model.codes.size());
    for (const Functions& family : families) {
      for (const CodeId callee : family[side]) {
        for (const ContextId id : model[callee].contexts) {
          if (model[id].parent) callees[model[model.caller_of(id)].code].insert(callee);
        }
      }
    }
    return callees;
  }

  Models models_;
  CodePairs pairs_;
};

}  // namespace

CodePairs pair_functions(const Models& models, const std::vector<Rename>& renames) {
  FunctionPairing pairing(models);
  for (const Rename& names : renames) pairing.rename(names);
  return std::move(pairing).finish();
}

}  // namespace eaves::views
