#include "engine/clients/python/python_paths.hpp"

#include "engine/engine.hpp"

#include <algorithm>

namespace eaves::engine {

PythonPaths::Code& PythonPaths::code_at(Address address) {
  const auto [known, is_new] = codes_.try_emplace(address);
  if (!is_new) return known->second;
  const capture::PythonFunction function = python_.function_of(address);
  const auto [id, is_new_function] =
      functions_.insert({function, {static_cast<std::uint32_t>(functions_.size())}});
  if (is_new_function) {
    const std::string texts = function.name + '\0' + function.file;
    engine_.journal.add(format::PythonFunctionRecord{function.first_line, function.is_qualified},
                        std::span<const char>(texts));
  }
  return known->second = {id->second, function.first_line,
                          function.file == "<frozen importlib._bootstrap>",
                          python_.line_table_of(address)};
}

// Recursion folds onto an ancestor where that leaves the functions on the path as they are.
PythonPaths::FrameId PythonPaths::descend(const capture::PythonFrame& call, bool imports) {
  FrameId& known = calls_[call];
  if (known) return known;
  FrameId same = call.parent;
  while (same && nodes_[same].frame.function != call.function) same = nodes_[same].frame.parent;
  const std::uint32_t distinct = call.parent ? nodes_[call.parent].distinct : 0;
  if (same && nodes_[same].distinct == distinct) return known = same;
  engine_.journal.add(format::PythonFrameRecord{call});
  return known = nodes_.add(
             {call, same ? distinct : distinct + 1, imports || is_in_import(call.parent)});
}

Context& PythonPaths::context_of(capture::PythonLine line, Context* root, Routine& routine) {
  Context*& context = contexts_[line.packed()];
  if (context == nullptr)
    context = &engine_.contexts.add_python_line(routine, root, line, is_in_import(line.frame));
  return *context;
}

bool PythonPaths::forget(Address code) {
  if (codes_.erase(code) == 0) return false;
  frames_.erase(std::ranges::find(frames_, code, &CPython::Frame::code), frames_.end());
  return true;
}

Context& PythonPaths::context_of(Address frame, Routine& routine) {
  const std::vector<CPython::Frame> before = std::exchange(frames_, python_.frames_from(frame));
  lines_.resize(std::ranges::mismatch(frames_, before).in1 - frames_.begin());
  capture::PythonLine innermost = lines_.empty() ? capture::PythonLine{} : lines_.back();
  for (const auto [address, offset] : std::span(frames_).subspan(lines_.size())) {
    Code& code = code_at(address);
    const auto [line, is_new] = code.lines.try_emplace(offset);
    if (is_new) line->second = python_.line_at(offset, code.line_table, code.first_line);
    innermost = {descend({innermost.frame, code.function, innermost.line}, code.imports),
                 line->second};
    lines_.push_back(innermost);
  }
  const FrameId outermost = lines_.empty() ? FrameId{} : lines_.front().frame;
  return context_of(innermost, &context_of({outermost}, nullptr, routine), routine);
}

}  // namespace eaves::engine
