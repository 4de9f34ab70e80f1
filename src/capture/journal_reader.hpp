// Reads what a journal says (format.hpp).
#pragma once

#include <filesystem>
#include <vector>

#include "capture/counter_map.hpp"
#include "capture/memory_trace.hpp"
#include "capture/sparse_file.hpp"

namespace eaves::capture {

// What a Capture keeps alive.
struct Source {
  std::vector<SparseFile> journals;
  CounterMap counter_map;
  std::vector<format::CellRecord> cells;
};

// Fills in the capture's tables and notes, those that it inherits first. Fails if it is damaged.
format::Header read_journal(const std::filesystem::path& path, Capture& capture, Source& source);

}  // namespace eaves::capture
