// The events of a result in the formats of trace viewers. The Model must have its events.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string>

#include "trace/stacks.hpp"
#include "views/model/model.hpp"

namespace eaves::render {

// The JSON trace event format, which Perfetto opens.
void write_perfetto(const views::Model& model, std::FILE* out);

// Writes PATH/traces.otf2 or, if `path` ends in ".otf2", that file. Beside it go a file and a
// folder of the same stem. Nothing that exists is replaced.
void write_otf2(const views::Model& model, const std::filesystem::path& path);

inline std::string frame_name(const views::Model& model, const trace::Frame& frame) {
  if (frame.function != trace::no_function) return model[views::CodeId{frame.function}].name;
  return frame.kind == trace::Frame::Kind::idle ? "[idle]" : "[parallel region]";
}

}  // namespace eaves::render
