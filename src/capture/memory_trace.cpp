#include "capture/memory_trace.hpp"

#include <bit>

#include "capture/sparse_file.hpp"

namespace eaves::capture {
namespace {

template <typename Contents>
void read_cell(const SparseFile& file, const format::CellRecord& record,
               std::vector<MemoryTrace::Entry<Contents>>& entries) {
  std::array<std::int64_t, sizeof(Contents) / sizeof(std::int64_t)> words{};
  bool is_used = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = file.number_at(record.cell + i * sizeof(std::int64_t));
    is_used = is_used || words[i] != 0;
  }
  if (is_used) entries.push_back({std::bit_cast<Contents>(words), record});
}

}  // namespace

MemoryTrace read_memory_trace(std::span<const format::CellRecord> records,
                              const std::string& path) {
  using Kind = format::CellRecord::Kind;
  if (!std::filesystem::exists(path)) return {};
  const SparseFile file(path);
  MemoryTrace trace;
  for (const format::CellRecord& record : records) {
    if (record.kind == Kind::point) read_cell(file, record, trace.points);
    if (record.kind == Kind::traced_block) read_cell(file, record, trace.traced_blocks);
    if (record.kind == Kind::loop) read_cell(file, record, trace.loops);
    if (record.kind == Kind::conflict) read_cell(file, record, trace.conflicts);
  }
  return trace;
}

}  // namespace eaves::capture
