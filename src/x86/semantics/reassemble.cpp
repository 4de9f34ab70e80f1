#include "x86/semantics/reassemble.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_map>

namespace eaves::x86 {
namespace {

// Gives the enumerator 0, which stands for none, for a word that is not the name of one.
template <typename Enum, Enum last, const char* (*name_of)(Enum)>
Enum named(std::string_view word) {
  static const auto values = [] {
    std::unordered_map<std::string_view, Enum> all;
    for (int i = 1; i <= last; ++i)
      all.emplace(name_of(static_cast<Enum>(i)), static_cast<Enum>(i));
    return all;
  }();
  return values.contains(word) ? values.at(word) : Enum{};
}

// Adds the word of `text` from `begin` to `end` to the operand that it belongs to.
void add_word(ZydisEncoderOperand& operand, std::string_view text, std::size_t begin,
              std::size_t end) {
  const std::string_view word = text.substr(begin, end - begin);
  const auto reg = named<ZydisRegister, ZYDIS_REGISTER_MAX_VALUE, ZydisRegisterGetString>(word);
  std::uint32_t number = 0;
  if (word.starts_with("0x"))
    std::from_chars(word.data() + 2, word.data() + word.size(), number, 16);
  if (text[begin - 1] == '[') operand.type = ZYDIS_OPERAND_TYPE_MEMORY;
  if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) {
    if (word.starts_with("0x")) operand = {.type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm = {1}};
    if (reg != ZYDIS_REGISTER_NONE) operand = {.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg = {reg}};
  } else if (number != 0) {
    operand.mem.displacement = static_cast<std::int32_t>(text[begin - 1] == '-' ? -number : number);
  } else if (reg != ZYDIS_REGISTER_NONE && text.substr(end).starts_with('*')) {
    operand.mem.index = reg;
    operand.mem.scale = 1;
  } else if (reg != ZYDIS_REGISTER_NONE) {
    operand.mem.base = reg;
  }
}

}  // namespace

std::optional<Instruction> reassemble(std::string_view text) {
  ZydisEncoderRequest request{.machine_mode = ZYDIS_MACHINE_MODE_LONG_64};
  const std::span operands(request.operands);
  std::size_t count = 0;
  for (std::size_t begin = 0, end = 0; begin < text.size() && count < operands.size();
       begin = end + 1) {
    end = std::min(text.find_first_of(" ,[]+-*", begin), text.size());
    if (request.mnemonic != ZYDIS_MNEMONIC_INVALID)
      add_word(operands[count], text, begin, end);
    else
      request.mnemonic = named<ZydisMnemonic, ZYDIS_MNEMONIC_MAX_VALUE, ZydisMnemonicGetString>(
          text.substr(begin, end - begin));
    if (text.substr(end).starts_with(',')) ++count;
  }
  // Of four operands, the last register is named by an immediate byte.
  operands[operands[3].type == ZYDIS_OPERAND_TYPE_MEMORY ? 2 : 3].reg.is4 = ZYAN_TRUE;
  // The text need not give the size in memory, nor the mask that every EVEX instruction takes.
  for (const bool with_mask : {false, true}) {
    if (with_mask) {
      std::shift_right(operands.begin() + 1, operands.end(), 1);
      operands[1] = {.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg = {ZYDIS_REGISTER_K1}};
    }
    request.operand_count =
        std::ranges::find(operands, ZYDIS_OPERAND_TYPE_UNUSED, &ZydisEncoderOperand::type) -
        operands.begin();
    for (const std::uint16_t size : {8, 4, 16, 32, 64, 2, 1, 10}) {
      for (ZydisEncoderOperand& operand : operands) operand.mem.size = size;
      std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
      ZyanUSize length = bytes.size();
      if (ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, bytes.data(), &length)))
        return decode(bytes, 0);
    }
  }
  return std::nullopt;
}

}  // namespace eaves::x86
