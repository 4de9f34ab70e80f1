// The Callgrind format, version 1.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "render/export/formats.hpp"
#include "render/utf8.hpp"

namespace eaves::render {
namespace {

using views::CodeId;

// Each name is spelled out once, and from then on given by its number.
class Names {
 public:
  std::string operator()(const std::string& name) {
    const auto [at, is_new] = numbers_.try_emplace(name, numbers_.size() + 1);
    return fmt::format("({}){}", at->second, is_new ? ' ' + (name.empty() ? "???" : name) : "");
  }

 private:
  std::unordered_map<std::string, std::size_t> numbers_;
};

struct Function {
  struct Arc {
    std::int64_t calls = 0;
    Amounts total;
  };

  Amounts self;
  std::map<std::uint32_t, Amounts> lines;
  std::map<std::pair<std::uint32_t, CodeId>, Arc> arcs;  // by line and callee
};

class Writer {
 public:
  explicit Writer(const Export& what) : what_(what), model_(what.model) {}

  void write() {
    const Amounts total = gather();
    fmt::print(what_.out, "# callgrind format\nversion: 1\ncreator: eaves\ncmd: {}\n",
               command_of(model_));
    std::string events;
    for (const Metric& metric : what_.metrics) {
      events += fmt::format(" {}{}", metric.key, metric.unit == views::Unit::seconds ? "_ns" : "");
    }
    fmt::print(what_.out, "positions: line\nevents:{}\nsummary:{}\n", events, text_of(total));
    for (auto& [code, function] : functions_) write_function(code, function);
  }

 private:
  Amounts gather() {
    const CallTree tree(model_, {.sites = true});
    Amounts total;
    for (const Call& call : tree.calls) {
      total += call.self;
      functions_[call.code].self += call.self;
      if (!call.parent) continue;
      const CodeId caller = tree.calls[call.parent].code;
      Function::Arc& arc = functions_[caller].arcs[{line_in(model_[caller], call.site), call.code}];
      arc.calls += call.calls;
      // Readers add up the calls of a function, and the outermost holds this one already.
      if (!call.recursive) arc.total += call.total;
    }
    for (const auto& [key, cost] : model_.lines) {
      const auto function = functions_.find(key.second);
      if (function == functions_.end()) continue;
      function->second.lines[line_in(model_[key.second], key.first)] += Amounts(cost.cost());
    }
    return total;
  }

  void write_function(CodeId code, Function& function) {
    Amounts rest = function.self;
    for (const auto& [line, amounts] : function.lines) rest -= amounts;
    // What runs inside MPI has its lines in one function and its cost in another.
    if (rest.least() < 0) {
      function.lines.clear();
      rest = function.self;
    }
    function.lines[model_[code].location.line] += rest;

    write_place("", code);
    for (const auto& [line, amounts] : function.lines) {
      fmt::print(what_.out, "{}{}\n", line, text_of(amounts));
    }
    for (const auto& [key, arc] : function.arcs) {
      write_place("c", key.second);
      // Readers take a call that was made 0 times, such as an inlined one, for the caller's self.
      fmt::print(what_.out, "calls={} {}\n{}{}\n", std::max<std::int64_t>(arc.calls, 1),
                 model_[key.second].location.line, key.first, text_of(arc.total));
    }
  }

  void write_place(std::string_view prefix, CodeId code) {
    const profile::ModuleId module = model_[code].module;
    fmt::print(what_.out, "{0}ob={1}\n{0}fl={2}\n{0}fn={3}\n", prefix,
               modules_(module ? printable(model_.modules[module].path) : ""),
               files_(file_of(model_, code)), names_(name_of(model_, code)));
  }

  [[nodiscard]] std::string text_of(const Amounts& amounts) const {
    std::string text;
    for (const Metric& metric : what_.metrics)
      text += ' ' + std::to_string(amounts.cost().*metric.field);
    return text;
  }

  const Export& what_;
  const views::Model& model_;
  std::map<CodeId, Function> functions_;
  Names modules_;
  Names files_;
  Names names_;
};

}  // namespace

void write_callgrind(const Export& what) { Writer(what).write(); }

}  // namespace eaves::render
