#include "x86/forms.hpp"

#include <algorithm>

namespace eaves::x86 {
namespace {

// With more prefixes, a key might not fit in 64 bits.
constexpr int most_prefixes = 2;
// With so many bytes, an instruction can be read without tests for the end of the input.
constexpr std::size_t window_bytes = 16;

constexpr std::uint8_t escape = 0x0f;
constexpr std::uint8_t vex2 = 0xc5;
constexpr std::uint8_t vex3 = 0xc4;
constexpr std::uint8_t evex = 0x62;

using ByteSet = std::array<bool, 256>;

constexpr ByteSet set_of(std::initializer_list<std::pair<int, int>> ranges) {
  ByteSet set{};
  for (const auto& [first, last] : ranges) std::fill(&set[first], &set[last] + 1, true);
  return set;
}

constexpr ByteSet prefixes = set_of({{0x26, 0x26},
                                     {0x2e, 0x2e},
                                     {0x36, 0x36},
                                     {0x3e, 0x3e},
                                     {0x64, 0x67},
                                     {0xf0, 0xf0},
                                     {0xf2, 0xf3}});
// The opcodes after 0F whose ModRM byte names operands of SSE or MMX, and nothing else.
constexpr ByteSet sse_opcodes = set_of({{0x10, 0x17},
                                        {0x28, 0x2f},
                                        {0x50, 0x70},
                                        {0x74, 0x76},
                                        {0x7c, 0x7f},
                                        {0xc2, 0xc2},
                                        {0xc4, 0xc6},
                                        {0xd0, 0xfe}});
// Under VEX and EVEX the ModRM byte only names operands, except after these opcodes in some map.
constexpr ByteSet vex_groups =
    set_of({{0x49, 0x49}, {0x71, 0x73}, {0xae, 0xae}, {0xc6, 0xc7}, {0xf3, 0xf3}});

// Reads an instruction as far as its immediate, and keeps the bits that matter.
class HeadReader {
 public:
  explicit HeadReader(const std::uint8_t* bytes) : start_(bytes), next_(bytes) {}

  Heads read() {
    for (int i = 0; i < most_prefixes && prefixes[*next_]; ++i) take();
    const bool names_vectors =
        *next_ == vex2 || *next_ == vex3 || *next_ == evex ? read_vex() : read_legacy();
    const Head without{key_ * 2, length()};
    read_modrm(names_vectors);
    return {{key_ * 2 + 1, length()}, without};
  }

 private:
  [[nodiscard]] std::uint8_t length() const { return static_cast<std::uint8_t>(next_ - start_); }
  void keep(unsigned byte) { key_ = key_ << 8 | byte; }
  std::uint8_t take(unsigned mask = 0xff) {
    keep(*next_ & mask);
    return *next_++;
  }

  // These two read up to the opcode, and return whether the registers are of no interest.
  bool read_legacy() {
    constexpr unsigned rex_and_width = 0xf8;
    const bool has_rex = *next_ >> 4 == 4;
    const std::uint8_t* opcode = has_rex ? next_ + 1 : next_;
    const bool is_sse = opcode[0] == escape && sse_opcodes[opcode[1]];
    if (has_rex) take(is_sse ? rex_and_width : 0xff);
    if (take() != escape) return false;
    if (const std::uint8_t second = take(); second == 0x38 || second == 0x3a) take();
    return is_sse;
  }

  bool read_vex() {
    constexpr unsigned evex_map = 0x0f;
    constexpr unsigned vex_map = 0x1f;
    constexpr unsigned length_and_prefix = 0x07;
    constexpr unsigned width = 0x80;
    constexpr unsigned all_but_high_register = 0xf7;
    const std::uint8_t kind = take();
    if (kind != vex2) take(kind == evex ? evex_map : vex_map);
    take(kind == vex2 ? length_and_prefix : width | length_and_prefix);
    if (kind == evex) take(all_but_high_register);
    return !vex_groups[take()];
  }

  void read_modrm(bool names_vectors) {
    constexpr unsigned mod_bits = 0xc0;
    constexpr unsigned reg_bits = 0x38;
    constexpr unsigned with_sib = 4;
    constexpr unsigned without_base = 5;
    const std::uint8_t modrm = *next_++;
    const unsigned mod = modrm >> 6;
    if (mod == 3) return keep(names_vectors ? mod_bits : modrm);
    const unsigned base = modrm % 8 == with_sib ? *next_++ % 8 : modrm % 8;
    const bool is_relative = mod == 0 && modrm % 8 == without_base;
    keep((names_vectors ? 0 : modrm & reg_bits) | (is_relative ? without_base : 0));
    next_ += mod == 1 ? 1 : mod == 2 || base == without_base ? 4 : 0;
  }

  const std::uint8_t* const start_;
  const std::uint8_t* next_;
  std::uint64_t key_ = 1;
};

// The immediate selects the lanes of dpps, and the levels of enter.
bool has_telling_immediate(ZydisMnemonic mnemonic) {
  constexpr std::array telling{ZYDIS_MNEMONIC_DPPS, ZYDIS_MNEMONIC_DPPD, ZYDIS_MNEMONIC_VDPPS,
                               ZYDIS_MNEMONIC_VDPPD, ZYDIS_MNEMONIC_ENTER};
  return std::ranges::find(telling, mnemonic) != telling.end();
}

}  // namespace

[[gnu::flatten]] Heads heads_of(std::span<const std::uint8_t> bytes) {
  if (bytes.size() >= window_bytes) return HeadReader(bytes.data()).read();
  std::array<std::uint8_t, window_bytes> padded{};
  std::ranges::copy(bytes, padded.begin());
  return HeadReader(padded.data()).read();
}

std::optional<Head> head_of(const Instruction& instruction, std::span<const std::uint8_t> bytes) {
  const ZydisDecodedInstruction& info = instruction.info;
  const bool is_vex = info.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX ||
                      info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
  const std::span before_opcode(info.raw.prefixes, info.raw.prefix_count);
  const auto legacy_prefixes = std::ranges::count_if(
      before_opcode, [](const auto& prefix) { return prefixes[prefix.value]; });
  const bool has_rex = (info.attributes & ZYDIS_ATTRIB_HAS_REX) != 0;
  if (!instruction.is_known() || (!is_vex && info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) ||
      legacy_prefixes > (is_vex ? 0 : most_prefixes) ||
      std::ssize(before_opcode) != legacy_prefixes + (has_rex ? 1 : 0) ||
      (info.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) != 0 || has_telling_immediate(info.mnemonic))
    return std::nullopt;
  const Heads heads = heads_of(bytes);
  return (info.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 ? heads.with_modrm : heads.without;
}

}  // namespace eaves::x86
