// Makes the contexts that stand for lines on Python call paths, and describes them in the journal.
// Callers hold the engine's lock.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "engine/clients/python/cpython.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {

struct Routine;

class PythonPaths {
 public:
  PythonPaths(Engine& engine, const CPython& python) : engine_(engine), python_(python) {}

  // Returns the context for the stack from `frame` outwards, in the first tree of contexts. Such a
  // context runs no code, but has to name a routine that has run.
  Context& context_of(Address frame, Routine& routine);
  // The code object is about to be freed. Returns whether it has been on any path.
  bool forget(Address code);

 private:
  using FrameId = Id<capture::PythonFrame>;
  struct Code {
    Id<capture::PythonFunction> function;
    std::uint32_t first_line = 0;
    bool imports = false;  // it is a part of the import system
    std::vector<std::uint8_t> line_table;
    std::map<std::int64_t, std::uint32_t> lines;  // by offset, as far as they have been asked for
  };
  struct Node {
    capture::PythonFrame frame;
    std::uint32_t distinct;  // the number of different functions on its path
    bool is_in_import;
  };

  Code& code_at(Address address);
  FrameId descend(const capture::PythonFrame& call, bool imports);
  [[nodiscard]] bool is_in_import(FrameId frame) const {
    return frame && nodes_[frame].is_in_import;
  }
  Context& context_of(capture::PythonLine line, Context* root, Routine& routine);

  Engine& engine_;
  const CPython& python_;
  std::unordered_map<Address, Code> codes_;
  std::map<capture::PythonFunction, Id<capture::PythonFunction>> functions_;
  Table<Node, capture::PythonFrame> nodes_;
  std::map<capture::PythonFrame, FrameId> calls_;
  std::unordered_map<Address, Context*> contexts_;  // by packed PythonLine
  // The latest path, and the line of each of its frames. Most of the next path is the same.
  std::vector<CPython::Frame> frames_;
  std::vector<capture::PythonLine> lines_;
};

}  // namespace eaves::engine
