#include "engine/clients/python/cpython.hpp"

#include <algorithm>
#include <array>

#include "engine/code/elf_image.hpp"

namespace eaves::engine {
namespace {

constexpr auto cpython_versions = std::to_array<CPython::Offsets>({
    // clang-format off
    //    runtime and thread           frame           code                     string
    {10,  32,    0,    8, 176, 24, {}, 24, 32, 96,  0, 40, 104, 112, 120,   0, 48, 72},
    {11,  40,    0,   16, 152, 56,  8, 48, 32, 56,  0, 72, 112, 128, 136, 184, 48, 72},
    {12,  40,    0,   72, 136, 56,  0,  8,  0, 56, 70, 68, 112, 128, 136, 192, 40, 56},
    {13, 632, 7264, 7344, 152, 72, {},  8,  0, 56, 70, 68, 112, 128, 136, 200, 40, 56},
    // clang-format on
});

// These are the same in all those versions.
namespace any_cpython {
constexpr Address type = 8;           // in any object
constexpr Address length = 16;        // in a string or in bytes
constexpr Address string_state = 32;  // bits 2 to 4 have the size of a letter, and bit 6 says ASCII
constexpr Address bytes_contents = 32;
constexpr Address destructor = 48;  // in a type
constexpr Address next_thread = 8;
constexpr std::uint8_t owned_by_c_stack = 3;
}  // namespace any_cpython

int minor_version_of(const ElfImage& image) {
  // Builds without the GIL, and those that trace references, lay their objects out differently.
  if (image.address_of("_Py_MergeZeroLocalRefcount") || image.address_of("_Py_ForgetReference"))
    return 0;
  if (const std::optional<Address> version = image.address_of("Py_Version")) {
    const Bytes bytes = image.bytes_at(*version);
    return bytes.size() >= 4 && bytes[3] == 3 ? bytes[2] : 0;
  }
  return image.address_of("PyCodec_Unregister") ? 10
                                                : 0;  // that is new in 3.10, Py_Version in 3.11
}

void append_utf8(std::string& text, std::uint32_t letter) {
  // Python keeps a byte of a file's name that is no UTF-8 as a lone surrogate.
  if (letter < 0x80 || (letter >= 0xdc80 && letter <= 0xdcff))
    return text.push_back(static_cast<char>(letter));
  const int more = letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xff80U >> more | letter >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (letter >> 6 * i & 0x3f));
}

// Objects/lnotab_notes.txt in CPython 3.10 describes this table.
std::int64_t line_change_in_pairs(Cursor table, std::int64_t offset, bool& has_line) {
  constexpr int no_line = -128;
  std::int64_t change = 0;
  while (!table.at_end() && offset >= 0) {
    offset -= table.byte();
    const int step = table.byte() ^ 0x80;
    has_line = step + no_line != no_line;
    if (has_line) change += step + no_line;
  }
  return change;
}

// Objects/locations.md in CPython 3.11 describes this one. Only an entry's first byte has bit 7.
std::int64_t line_change_in_locations(Bytes table, std::int64_t offset, bool& has_line) {
  enum Form : std::uint8_t { same_line = 10, two_lines_on = 12, no_columns, long_form, no_line };
  std::int64_t change = 0;
  for (std::size_t at = 0; at < table.size() && offset >= 0; ++at) {
    if (table[at] < 0x80) continue;
    const int form = table[at] >> 3 & 15;
    offset -= std::int64_t{2} * ((table[at] & 7) + 1);
    has_line = form != no_line;
    if (form >= same_line && form <= two_lines_on) change += form - same_line;
    if (form != no_columns && form != long_form) continue;
    std::int64_t number = 0;
    for (int shift = 0; at + 1 < table.size() && shift < 36; shift += 6) {
      number |= std::int64_t{table[++at] & 63} << shift;
      if ((table[at] & 64) == 0) break;
    }
    change += number % 2 != 0 ? -(number / 2) : number / 2;
  }
  return change;
}

}  // namespace

std::optional<CPython> CPython::of(const ElfImage& image, Address bias) {
  const auto* offsets =
      std::ranges::find(cpython_versions, minor_version_of(image), &Offsets::minor_version);
  const std::optional<Address> runtime = image.address_of("_PyRuntime");
  const std::optional<Address> code_type = image.address_of("PyCode_Type");
  if (offsets == cpython_versions.end() || !runtime || !code_type) return std::nullopt;
  return CPython(*offsets, bias + *runtime, bias + *code_type);
}

Address CPython::code_destructor() const { return safe_load(code_type_ + any_cpython::destructor); }

Address CPython::thread_state(Address thread) const {
  int steps = 0;
  for (Address interpreter = safe_load(runtime_ + offsets_.first_interpreter);
       interpreter != 0 && ++steps < deepest;
       interpreter = safe_load(interpreter + offsets_.next_interpreter)) {
    for (Address state = safe_load(interpreter + offsets_.first_thread);
         state != 0 && ++steps < deepest; state = safe_load(state + any_cpython::next_thread))
      if (current_frame(state, thread) != 0) return state;
  }
  return 0;
}

std::vector<CPython::Frame> CPython::frames_from(Address frame) const {
  constexpr std::size_t usual_depth = 60;
  std::vector<Frame> frames;
  frames.reserve(usual_depth);
  for (int depth = 0; frame != 0 && depth < deepest;
       ++depth, frame = safe_load(frame + offsets_.previous_frame)) {
    const Address code = safe_load(frame + offsets_.code);
    // The interpreter has frames for its own ends: for an entry from C, and around __init__.
    if (code == 0 || safe_load(code + any_cpython::type) != code_type_ ||
        static_cast<std::uint32_t>(safe_load(code + offsets_.first_line)) == 0 ||
        (offsets_.owner != 0 && static_cast<std::uint8_t>(safe_load(frame + offsets_.owner)) ==
                                    any_cpython::owned_by_c_stack))
      continue;
    const Address position = safe_load(frame + offsets_.position);
    frames.push_back({code, offsets_.bytecode != 0
                                ? static_cast<std::int64_t>(position - code - offsets_.bytecode)
                                : std::int64_t{2} * static_cast<std::int32_t>(position)});
  }
  std::ranges::reverse(frames);
  return frames;
}

std::string CPython::text_of(Address string) const {
  constexpr std::uint64_t longest = 4096;
  const std::uint64_t state = safe_load(string + any_cpython::string_state);
  const std::uint64_t letter_bytes = std::min<std::uint64_t>(state >> 2 & 7, sizeof(std::uint32_t));
  std::vector<std::uint8_t> bytes(std::min(safe_load(string + any_cpython::length), longest) *
                                  letter_bytes);
  const Address start = string + ((state & 64) != 0 ? offsets_.ascii_text : offsets_.other_text);
  if (!safe_copy(bytes.data(), pointer_to(start), bytes.size())) return {};
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += letter_bytes) {
    std::uint32_t letter = 0;
    std::copy_n(&bytes[at], letter_bytes, reinterpret_cast<std::uint8_t*>(&letter));
    if (letter != 0) append_utf8(text, letter);
  }
  return text;
}

capture::PythonFunction CPython::function_of(Address code) const {
  return {text_of(safe_load(code + offsets_.name)), text_of(safe_load(code + offsets_.file)),
          static_cast<std::uint32_t>(safe_load(code + offsets_.first_line)),
          offsets_.minor_version > 10};
}

std::vector<std::uint8_t> CPython::line_table_of(Address code) const {
  const Address table = safe_load(code + offsets_.line_table);
  std::vector<std::uint8_t> bytes(std::min(safe_load(table + any_cpython::length), 16 * mib));
  if (!safe_copy(bytes.data(), pointer_to(table + any_cpython::bytes_contents), bytes.size()))
    bytes.clear();
  return bytes;
}

std::uint32_t CPython::line_at(std::int64_t offset, Bytes line_table,
                               std::uint32_t first_line) const {
  bool has_line = true;
  const std::int64_t change = offsets_.minor_version == 10
                                  ? line_change_in_pairs({line_table, 0}, offset, has_line)
                                  : line_change_in_locations(line_table, offset, has_line);
  return has_line ? static_cast<std::uint32_t>(first_line + change) : 0;
}

}  // namespace eaves::engine
