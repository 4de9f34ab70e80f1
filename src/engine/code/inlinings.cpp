#include "engine/code/inlinings.hpp"

#include <dwarf.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/file.hpp"
#include "engine/code/dwarf_unit.hpp"

namespace eaves::engine {
namespace {

// Returns read(image) for the module's file, or an empty value if the file is gone or replaced.
template <typename Read>
auto read_file(const capture::Module& module, Read read) {
  const Descriptor file = open_regular_file(module.path);
  struct stat status {};
  const bool is_same = file && fstat(file.get(), &status) == 0 &&
                       static_cast<std::uint64_t>(status.st_size) == module.size &&
                       modified_ns(status) == module.modified_ns;
  const MappedFile mapped(is_same ? file.get() : -1);
  const std::optional<ElfImage> image = ElfImage::open(mapped.bytes());
  return image ? read(*image) : decltype(read(*image)){};
}

}  // namespace

std::vector<Inlinings::Unit> Inlinings::list_units(const ElfImage& image) {
  std::vector<Unit> units;
  const std::uint64_t size = image.section(".debug_info").size();
  for (std::uint64_t offset = 0; offset < size;) {
    const DwarfUnit unit(image, offset);
    if (const auto& root = unit.root()) units.push_back({offset, unit.ranges_of(*root)});
    offset = unit.end();
  }
  return units;
}

std::vector<Inlinings::Piece> Inlinings::read_pieces(const ElfImage& image, const Unit& unit) {
  std::vector<Piece> pieces;
  DwarfUnit reader(image, unit.offset);
  Function holder = 0;
  while (const std::optional<DwarfUnit::Entry> entry = reader.next()) {
    if (entry->tag == DW_TAG_subprogram)
      holder = entry->origin != 0 ? entry->origin : entry->offset;
    if (entry->tag != DW_TAG_inlined_subroutine || entry->origin == holder) continue;
    for (const Range code : reader.ranges_of(*entry)) pieces.push_back({code, entry->origin});
  }
  return pieces;
}

std::optional<std::vector<Inlinings::Function>> Inlinings::at(Address instruction) {
  if (file_.is_lineless) return {};
  if (!units_) units_ = read_file(file_, list_units);
  const auto holds = [&](Range code) {
    return code.begin < code.end && code.holds(instruction - file_.bias);
  };
  for (Unit& unit : *units_) {
    if (std::ranges::none_of(unit.code, holds)) continue;
    if (!unit.pieces)
      unit.pieces =
          read_file(file_, [&](const ElfImage& image) { return read_pieces(image, unit); });
    std::vector<Function> functions;
    for (const Piece& piece : *unit.pieces)
      if (holds(piece.code)) functions.push_back(piece.function);
    return functions;
  }
  return {};
}

}  // namespace eaves::engine
