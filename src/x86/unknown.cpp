#include "x86/unknown.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace eaves::x86 {
namespace {

// The fields of ModRM and SIB that have a meaning of their own.
constexpr unsigned mod_register = 3;
constexpr unsigned rm_sib = 4;
constexpr unsigned rm_no_base = 5;
constexpr unsigned no_index = 4;

// Reads from a padded copy, so that only the whole length has to be checked. Under every encoding,
// `raw.vex` gets the map, vvvv and the bits R, X and B, none of them inverted, and the place of the
// byte that holds B.
class UnknownReader {
 public:
  UnknownReader(std::span<const std::uint8_t> bytes, ZydisDecodedInstruction& info)
      : size_(std::min<std::size_t>(bytes.size(), ZYDIS_MAX_INSTRUCTION_LENGTH)), info_(info) {
    std::copy_n(bytes.begin(), size_, bytes_.begin());
  }

  bool read() {
    info_ = {.machine_mode = ZYDIS_MACHINE_MODE_LONG_64, .stack_width = 64, .address_width = 64};
    while (read_prefix(bytes_[at_])) ++at_;
    if (!read_escape()) return false;
    info_.opcode = next();
    const std::optional<unsigned> immediate = immediate_bytes();
    read_modrm();
    info_.length = static_cast<std::uint8_t>(at_ + immediate.value_or(0));
    return immediate && info_.length <= size_;
  }

 private:
  std::uint8_t next() { return bytes_[at_++]; }

  bool read_prefix(std::uint8_t byte) {
    constexpr std::array<std::uint8_t, 8> others{0x26, 0x2e, 0x36, 0x3e, 0x66, 0xf0, 0xf2, 0xf3};
    if (byte == 0x64 || byte == 0x65) {
      info_.attributes = byte == 0x64 ? ZYDIS_ATTRIB_HAS_SEGMENT_FS : ZYDIS_ATTRIB_HAS_SEGMENT_GS;
    } else if (byte == 0x67) {
      info_.address_width = 32;
    } else {
      return std::ranges::find(others, byte) != others.end();
    }
    return true;
  }

  // Takes the bits from the byte that was read last.
  void extend(unsigned rxb) {
    info_.raw.vex.offset = at_ - 1;
    info_.raw.vex.R = rxb >> 2 & 1;
    info_.raw.vex.X = rxb >> 1 & 1;
    info_.raw.vex.B = rxb & 1;
  }

  bool read_escape() {
    std::uint8_t first = next();
    if (first >> 4 == 4) {
      info_.attributes |= ZYDIS_ATTRIB_HAS_REX;
      extend(first);
      if (first = next(); first != 0x0f) return false;
    }
    if (first == 0x0f) {
      const std::uint8_t second = next();
      info_.encoding = ZYDIS_INSTRUCTION_ENCODING_LEGACY;
      map_ = second == 0x38 ? 2 : second == 0x3a ? 3 : 0;
      return true;
    }
    if (first != 0xc4 && first != 0xc5 && first != 0x62) return false;
    info_.encoding =
        first == 0x62 ? ZYDIS_INSTRUCTION_ENCODING_EVEX : ZYDIS_INSTRUCTION_ENCODING_VEX;
    map_ = 1;
    if (first != 0xc5) {
      const std::uint8_t payload = next();
      extend(~payload >> 5);
      map_ = payload & (first == 0xc4 ? 0x1f : 0x0f);  // EVEX's fourth bit is one of APX
    }
    const std::uint8_t sources = next();
    if (first == 0xc5) extend(~sources >> 5 & 4);
    vvvv_ = ~sources >> 3 & 0x0f;
    if (first != 0x62) return true;
    next();
    const bool has_memory = bytes_[at_ + 1] >> 6 != mod_register;
    return !has_memory || (sources & 0x04) != 0;  // otherwise APX extends the index
  }

  [[nodiscard]] std::optional<unsigned> immediate_bytes() const {
    const std::uint8_t opcode = info_.opcode;
    switch (map_) {
      case 1:
        if (opcode == 0x77) return std::nullopt;  // vzeroupper's opcode has no ModRM byte
        return (opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
               (opcode >= 0xc4 && opcode <= 0xc6);
      case 2:
      case 5:
      case 6: return 0;
      case 3: return 1;
      case 7: return 4;
      default: return std::nullopt;
    }
  }

  void read_modrm() {
    auto& raw = info_.raw;
    raw.vex.m_mmmm = map_;
    raw.vex.vvvv = vvvv_;
    info_.attributes |= ZYDIS_ATTRIB_HAS_MODRM;
    raw.modrm.offset = at_;
    const std::uint8_t modrm = next();
    raw.modrm.mod = modrm >> 6;
    raw.modrm.reg = modrm >> 3 & 7;
    raw.modrm.rm = modrm & 7;
    if (raw.modrm.mod == mod_register) return;
    unsigned base = raw.modrm.rm;
    if (base == rm_sib) {
      const std::uint8_t sib = next();
      raw.sib.scale = sib >> 6;
      raw.sib.index = sib >> 3 & 7;
      base = raw.sib.base = sib & 7;
    } else if (raw.modrm.mod == 0 && base == rm_no_base) {
      info_.attributes |= ZYDIS_ATTRIB_IS_RELATIVE;
    }
    raw.disp.size = raw.modrm.mod == 1 ? 8 : raw.modrm.mod == 2 || base == rm_no_base ? 32 : 0;
    if (raw.disp.size == 0) return;
    raw.disp.offset = at_;
    std::uint64_t value = 0;
    for (int bits = 0; bits < raw.disp.size; bits += 8)
      value = value >> 8 | std::uint64_t{next()} << 56;
    raw.disp.value = static_cast<std::int64_t>(value) >> (64 - raw.disp.size);
  }

  std::array<std::uint8_t, 32> bytes_{};
  std::size_t size_;
  std::uint8_t at_ = 0;
  std::uint8_t map_ = 0;
  std::uint8_t vvvv_ = 0;
  ZydisDecodedInstruction& info_;
};

ZydisDecodedOperand memory_operand_of_unknown(const ZydisDecodedInstruction& info) {
  const auto& raw = info.raw;
  const bool is_wide = info.address_width == 64;
  const auto general = [&](unsigned number) {
    return ZydisRegisterEncode(is_wide ? ZYDIS_REGCLASS_GPR64 : ZYDIS_REGCLASS_GPR32, number);
  };
  ZydisDecodedOperand operand{.visibility = ZYDIS_OPERAND_VISIBILITY_EXPLICIT,
                              .actions = ZYDIS_OPERAND_ACTION_CONDREAD_CONDWRITE,
                              .type = ZYDIS_OPERAND_TYPE_MEMORY};
  auto& memory = operand.mem = {.type = ZYDIS_MEMOP_TYPE_MEM, .segment = ZYDIS_REGISTER_DS};
  if ((info.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS) != 0) memory.segment = ZYDIS_REGISTER_FS;
  if ((info.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS) != 0) memory.segment = ZYDIS_REGISTER_GS;
  memory.disp.value = raw.disp.value;
  const bool has_sib = raw.modrm.rm == rm_sib;
  const unsigned base = has_sib ? raw.sib.base : raw.modrm.rm;
  if (raw.modrm.mod != 0 || base != rm_no_base)
    memory.base = general(raw.vex.B * 8 + base);
  else if (!has_sib)
    memory.base = is_wide ? ZYDIS_REGISTER_RIP : ZYDIS_REGISTER_EIP;
  if (const unsigned index = raw.vex.X * 8 + raw.sib.index; has_sib && index != no_index) {
    memory.index = general(index);
    memory.scale = 1 << raw.sib.scale;
  }
  return operand;
}

}  // namespace

bool decode_unknown(std::span<const std::uint8_t> bytes, ZydisDecodedInstruction& info) {
  return UnknownReader(bytes, info).read();
}

std::size_t operands_of_unknown(const ZydisDecodedInstruction& info,
                                std::span<ZydisDecodedOperand> operands) {
  const auto& raw = info.raw;
  std::size_t count = 0;
  const auto add_register = [&](unsigned number) {
    operands[count++] = {.visibility = ZYDIS_OPERAND_VISIBILITY_HIDDEN,
                         .actions = ZYDIS_OPERAND_ACTION_CONDREAD_CONDWRITE,
                         .size = 64,
                         .type = ZYDIS_OPERAND_TYPE_REGISTER,
                         .reg = {ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, number)}};
  };
  if (raw.modrm.mod == mod_register)
    add_register(raw.vex.B * 8 + raw.modrm.rm);
  else
    operands[count++] = memory_operand_of_unknown(info);
  add_register(raw.vex.R * 8 + raw.modrm.reg);
  add_register(raw.vex.vvvv);
  // The known instructions of these maps use only rax, rcx, rdx and rdi without naming them.
  for (const unsigned implicit : {0, 1, 2, 7}) add_register(implicit);
  return count;
}

Rebased rebase_unknown(const ZydisDecodedInstruction& info, std::span<const std::uint8_t> bytes) {
  constexpr std::array<std::uint8_t, 3> candidates{6, 5, 3};  // rsi, rbp and rbx
  const auto& raw = info.raw;
  Rebased rebased{{bytes.begin(), bytes.end()},
                  *std::ranges::find_if(candidates, [&](std::uint8_t number) {
                    return number != raw.modrm.reg && number != raw.vex.vvvv;
                  })};
  constexpr unsigned mod_long_displacement = 2;
  rebased.bytes[raw.modrm.offset] = mod_long_displacement << 6 | raw.modrm.reg << 3 | rebased.base;
  std::fill_n(&rebased.bytes[raw.disp.offset], sizeof(std::int32_t), 0);
  // RIP-relative addressing ignores the bit that extends the base.
  const bool is_rex = info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
  if (raw.vex.B != 0) rebased.bytes[raw.vex.offset] ^= is_rex ? 0x01 : 0x20;
  return rebased;
}

}  // namespace eaves::x86
