#include "engine/code/outline.hpp"

namespace eaves::engine {

// Compilers put no data among x86 code, so it can be read from end to end.
Outline::Outline(Range code, const SimpleForms& simple_forms) {
  bool is_reached = false;  // by falling through; the padding after a jump is not
  Address at = code.begin;
  for (Step step; at < code.end;) {
    if (const auto form =
            is_reached ? simple_forms.find({pointer_to(at), code.end - at}) : std::nullopt) {
      at += form->length;
      continue;
    }
    if (!read_step(at, code.end, step)) break;
    if (!is_reached && (step.info().mnemonic != ZYDIS_MNEMONIC_NOP || at == code.begin)) {
      starts.push_back(at);
      is_reached = true;
    }
    at = step.end();
    const bool is_branch = step.kind == Step::Kind::branch;
    const bool is_jump = step.kind == Step::Kind::jump;
    if (!is_branch && !is_jump && step.kind != Step::Kind::ret) continue;
    const Address target = step.instruction.target().value_or(0);
    turns.push_back({at, target, is_branch, is_jump && target == 0});
    if (code.holds(target)) starts.push_back(target);
    if (is_branch) starts.push_back(at);
    is_reached = is_branch;
  }
  is_whole = at == code.end;
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
}

}  // namespace eaves::engine
