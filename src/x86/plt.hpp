// Recognises the stubs of the procedure linkage table (PLT), through which a module calls functions
// of other modules. A stub jumps through a slot of the global offset table (GOT).
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/cursor.hpp"

namespace eaves::x86 {

inline constexpr std::size_t longest_plt_stub = 16;

// Linkers name these sections .plt, .plt.got, .plt.sec and .iplt.
constexpr bool is_plt_section(std::string_view name) {
  return name.starts_with(".plt") || name == ".iplt";
}

struct PltStub {
  Address slot;
  std::uint8_t instructions;
  bool only_jumps;  // nothing but an endbr64 precedes the jump
};

// Reads the stub at the start of `code`, which lies in a PLT section.
std::optional<PltStub> read_plt_stub(ByteRange code);

// Whether two adjacent instructions of a PLT section end its header, which enters the dynamic
// linker's resolver. Only the header pushes something and then jumps indirectly.
bool ends_plt_header(Bytes first, Bytes second);

}  // namespace eaves::x86
