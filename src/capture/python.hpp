// The Python call paths of a process image (engine/clients/python).
#pragma once

#include <cstdint>
#include <string>

#include "base/id.hpp"

namespace eaves::capture {

struct PythonFunction {
  std::string name;
  std::string file;  // or a name such as "<string>"
  std::uint32_t first_line = 0;
  bool is_qualified = true;  // before Python 3.11, a name lacks its class and outer functions

  auto operator<=>(const PythonFunction&) const = default;
};

// A Python function on one call path.
struct PythonFrame {
  Id<PythonFrame> parent;  // has a lower id
  Id<PythonFunction> function;
  std::uint32_t call_line = 0;  // in the parent

  auto operator<=>(const PythonFrame&) const = default;
};

// What a context of Origin::python stands for. It is packed into the context's `site`.
struct PythonLine {
  Id<PythonFrame> frame;  // none while no Python function is running
  std::uint32_t line = 0;

  [[nodiscard]] Address packed() const { return Address{frame.index} << 32 | line; }
  static PythonLine unpack(Address site) {
    return {{static_cast<std::uint32_t>(site >> 32)}, static_cast<std::uint32_t>(site)};
  }
};

}  // namespace eaves::capture
