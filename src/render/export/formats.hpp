// A result in the formats of other viewers. docs/export.md says what each one holds.
#pragma once

#include <cstdio>
#include <vector>

#include "render/export/call_tree.hpp"

namespace eaves::render {

struct Export {
  const views::Model& model;
  std::vector<Metric> metrics;  // at least one; a viewer opens with the first
  bool loops = false;           // as frames, in the formats that hold stacks
  std::FILE* out = nullptr;
};

// Needs the model's lines.
void write_callgrind(const Export& what);
void write_pprof(const Export& what);
// Folded stacks have room for the first metric only.
void write_folded(const Export& what);
void write_speedscope(const Export& what);
void write_hatchet(const Export& what);

}  // namespace eaves::render
