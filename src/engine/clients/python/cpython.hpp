// Reads the call stack of CPython 3.10 to 3.13 from its memory. The offsets are those of the
// headers in Include/cpython and Include/internal, which stay the same within a minor version.
//
// Every read is a safe one, since a sample may find the interpreter in the middle of a change. The
// functions that are defined here call no library, and may be used on the fast path.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/cursor.hpp"
#include "capture/python.hpp"
#include "engine/core/safe_copy.hpp"

namespace eaves::engine {

class ElfImage;

class CPython {
 public:
  struct Offsets {
    int minor_version;
    Address first_interpreter;  // in _PyRuntime
    Address next_interpreter;   // in PyInterpreterState, as is the next
    Address first_thread;
    Address thread_id;  // in PyThreadState, as is the next
    Address current_frame;
    // Where the thread state points at a _PyCFrame, this is the offset of the frame in that.
    std::optional<Address> frame_in_cframe;
    Address previous_frame;  // in a frame, as are the next three
    Address code;
    Address position;
    Address owner;       // 0 in a version that has no frames for entries from C
    Address first_line;  // in PyCodeObject, as are the next four
    Address file;
    Address name;
    Address line_table;
    Address bytecode;    // 0 where a frame's position is an index
    Address ascii_text;  // in a string of ASCII
    Address other_text;  // in any other compact string
  };

  struct Frame {
    Address code;
    std::int64_t offset;  // of the current instruction, in bytes

    bool operator==(const Frame&) const = default;
  };

  // Returns nothing for a version or a build whose layout is not known.
  static std::optional<CPython> of(const ElfImage& image, Address bias);

  // Returns the address of the state of the thread whose pthread_t is `thread`, or 0.
  [[nodiscard]] Address thread_state(Address thread) const;
  // Returns the address of the innermost frame, or 0 if there is none or `state` is another
  // thread's.
  [[nodiscard]] Address current_frame(Address state, Address thread) const {
    if (state == 0 || safe_load(state + offsets_.thread_id) != thread) return 0;
    const Address frame = safe_load(state + offsets_.current_frame);
    return offsets_.frame_in_cframe && frame != 0 ? safe_load(frame + *offsets_.frame_in_cframe)
                                                  : frame;
  }

  // Returns a hash of the positions from `frame` outwards. A function that calls itself counts
  // once.
  [[nodiscard]] std::uint64_t hash_stack(Address frame) const {
    std::uint64_t hash = 0;
    Address inner_code = 0;
    for (int depth = 0; frame != 0 && depth < deepest; ++depth) {
      if (const Address code = safe_load(frame + offsets_.code); code != inner_code)
        hash = mix(hash, mix(inner_code = code, 0) +
                             static_cast<std::uint32_t>(safe_load(frame + offsets_.position)));
      frame = safe_load(frame + offsets_.previous_frame);
    }
    return hash;
  }
  static std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
    hash = (hash ^ word) * 0x9e37'79b9'7f4a'7c15;
    return hash ^ hash >> 29;
  }

  // Returns the frames of Python functions from `frame` outwards, outermost first.
  [[nodiscard]] std::vector<Frame> frames_from(Address frame) const;
  [[nodiscard]] capture::PythonFunction function_of(Address code) const;
  [[nodiscard]] std::vector<std::uint8_t> line_table_of(Address code) const;
  // Returns 0 for an instruction that has no line.
  [[nodiscard]] std::uint32_t line_at(std::int64_t offset, Bytes line_table,
                                      std::uint32_t first_line) const;

  // The address of the function that frees a code object.
  [[nodiscard]] Address code_destructor() const;

 private:
  static constexpr int deepest = 100'000;  // ends a walk through frames that form a cycle

  CPython(const Offsets& offsets, Address runtime, Address code_type)
      : offsets_(offsets), runtime_(runtime), code_type_(code_type) {}
  [[nodiscard]] std::string text_of(Address string) const;

  Offsets offsets_;
  Address runtime_;
  Address code_type_;
};

}  // namespace eaves::engine
