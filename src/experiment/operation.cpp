#include "experiment/operation.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "x86/work.hpp"

namespace eaves::experiment {
namespace {

// This needs all 32 bits, even as a multiple of a vector's size.
constexpr std::int32_t long_displacement = 0x12345679;

ZydisEncoderRequest request_for(const Operation& operation) {
  const ZydisDecodedInstruction& info = operation.instruction.info;
  ZydisEncoderRequest request;
  if (!ZYAN_SUCCESS(ZydisEncoderDecodedInstructionToEncoderRequest(
          &info, operation.operands.begin(), info.operand_count_visible, &request)))
    fail("cannot copy {}", operation.instruction.text());
  request.prefixes &= ZYDIS_ATTRIB_HAS_LOCK;
  return request;
}

Encoding encoding_of(const ZydisEncoderRequest& request) {
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  ZyanUSize length = bytes.size();
  const bool is_valid =
      ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, bytes.data(), &length));
  const auto decoded = is_valid ? x86::decode(bytes, 0) : std::nullopt;
  if (!decoded) fail("cannot encode {}", ZydisMnemonicGetString(request.mnemonic));
  return {{bytes.begin(), bytes.begin() + length}, decoded->info.raw.disp.offset};
}

void encode_memory_forms(Operation& operation) {
  ZydisEncoderRequest request = request_for(operation);
  auto& memory = request.operands[operation.memory].mem;
  const bool is_gather = operation.operands[operation.memory].mem.type == ZYDIS_MEMOP_TYPE_VSIB;
  if (memory.base == ZYDIS_REGISTER_RIP) memory.base = ZYDIS_REGISTER_NONE;
  memory.displacement = long_displacement;
  operation.plain = encoding_of(request);

  ZydisEncoderRequest sum{.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                          .mnemonic = ZYDIS_MNEMONIC_LEA,
                          .operand_count = 2};
  sum.operands[0] = {.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg = {ZYDIS_REGISTER_RAX}};
  sum.operands[1] = {.type = ZYDIS_OPERAND_TYPE_MEMORY,
                     .mem = {memory.base, is_gather ? ZYDIS_REGISTER_NONE : memory.index,
                             is_gather ? ZyanU8{0} : memory.scale, 0, sizeof(Address)}};
  operation.address = encoding_of(sum);

  memory.base = ZYDIS_REGISTER_NONE;
  if (!is_gather) memory = {.displacement = long_displacement, .size = memory.size};
  operation.absolute = encoding_of(request);
}

// Such an instruction has the same result whatever the register that it names twice holds.
bool is_idiom(const Operation& operation) {
  constexpr std::array idioms{
      ZYDIS_MNEMONIC_XOR,    ZYDIS_MNEMONIC_SUB,     ZYDIS_MNEMONIC_PXOR,
      ZYDIS_MNEMONIC_XORPS,  ZYDIS_MNEMONIC_XORPD,   ZYDIS_MNEMONIC_VPXOR,
      ZYDIS_MNEMONIC_VPXORD, ZYDIS_MNEMONIC_VPXORQ,  ZYDIS_MNEMONIC_VXORPS,
      ZYDIS_MNEMONIC_VXORPD, ZYDIS_MNEMONIC_PCMPEQD, ZYDIS_MNEMONIC_VPCMPEQD};
  if (std::ranges::count(idioms, operation.mnemonic()) == 0) return false;
  const std::size_t count = operation.instruction.info.operand_count_visible;
  const ZydisDecodedOperand& one = operation.operands[count - 2];
  const ZydisDecodedOperand& other = operation.operands[count - 1];
  return one.type == ZYDIS_OPERAND_TYPE_REGISTER && other.type == ZYDIS_OPERAND_TYPE_REGISTER &&
         one.reg.value == other.reg.value;
}

// Whether a write to a register leaves some of it as it was.
bool merges(const Operation& operation, const ZydisDecodedOperand& operand, int number) {
  if ((operand.actions & ZYDIS_OPERAND_ACTION_CONDWRITE) != 0) return true;
  if (number < general_registers) return operand.size < 32;
  const bool clears_rest = operation.kind.operation == isa::Operation::move &&
                           operation.operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY;
  return number < first_mask && operation.is_legacy() && operand.size < 128 && !clears_rest;
}

void add_register(Registers& registers, ZydisRegister part) {
  if (const int number = number_of(part); number >= 0) registers.set(number);
}

void add_memory_operand(Operation& operation, int index) {
  const ZydisDecodedOperand& operand = operation.operands[index];
  const bool is_sum = operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN;
  for (const ZydisRegister part : {operand.mem.base, operand.mem.index})
    add_register(is_sum ? operation.reads : operation.address_reads, part);
  if (is_sum || operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN) return;
  operation.memory = index;
  operation.memory_bytes = std::max(operand.size / 8, 1);
  operation.stores = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  operation.loads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
  const std::string_view name = ZydisMnemonicGetString(operation.mnemonic());
  const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
  operation.needs_alignment = operation.is_legacy()
                                  ? operation.memory_bytes == 16 && !has("movu") && !has("dqu")
                                  : has("mova") || has("dqa");
}

void find_inputs_and_outputs(Operation& operation) {
  for (int index = 0; index < std::ssize(operation.operands); ++index) {
    const ZydisDecodedOperand& operand = operation.operands[index];
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) add_memory_operand(operation, index);
    const int number =
        operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand.reg.value) : -1;
    if (number < 0) continue;
    const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (writes) operation.writes.set(number);
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0 ||
        (writes && merges(operation, operand, number)))
      operation.reads.set(number);
  }
  if (is_idiom(operation)) operation.reads.reset();
  if (const ZydisAccessedFlags* flags = operation.instruction.info.cpu_flags) {
    operation.reads[flags_register] = flags->tested != 0;
    operation.writes[flags_register] = (flags->modified | flags->set_0 | flags->undefined) != 0;
  }
}

}  // namespace

std::vector<int> vectors_in(const Registers& registers) {
  std::vector<int> vectors;
  for (int number = first_vector; number < first_mask; ++number) {
    if (registers[number]) vectors.push_back(number - first_vector);
  }
  return vectors;
}

Xbyak::Xmm vector_of(int number, int bytes) {
  using Xbyak::Operand;
  return Xbyak::Xmm(bytes == 64 ? Operand::ZMM : bytes == 32 ? Operand::YMM : Operand::XMM, number);
}

int number_of(ZydisRegister part) {
  if (ZydisRegisterGetClass(part) == ZYDIS_REGCLASS_MASK)
    return first_mask + (part - ZYDIS_REGISTER_K0);
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
  switch (ZydisRegisterGetClass(whole)) {
    case ZYDIS_REGCLASS_GPR64: return whole - ZYDIS_REGISTER_RAX;
    case ZYDIS_REGCLASS_ZMM: return first_vector + (whole - ZYDIS_REGISTER_ZMM0);
    default: return -1;
  }
}

bool Operation::uses_vectors() const {
  constexpr Registers vectors(0xffff'ffffULL << first_vector);
  return ((reads | writes) & vectors).any();
}

Xbyak::RegExp Operation::place() const {
  const ZydisDecodedOperandMem& operand = operands[memory].mem;
  Xbyak::RegExp sum;
  if (const int base = number_of(operand.base); base >= 0) sum = sum + Xbyak::Reg64(base);
  if (const int index = number_of(operand.index); index >= 0 && index < general_registers)
    sum = sum + Xbyak::Reg64(index) * operand.scale;
  return sum;
}

const Operation& OperationPool::decoded(std::span<const std::uint8_t> bytes, Address address) {
  const std::optional<x86::Instruction> instruction = x86::decode(bytes, address);
  if (!instruction || !instruction->is_known()) fail("cannot decode an instruction of a copy");
  Operation& operation = operations_.emplace_back(
      Operation{*instruction, instruction->operands(), x86::work_of(*instruction).kind});
  operation.plain.bytes.assign(bytes.begin(), bytes.begin() + instruction->info.length);
  if (operation.mnemonic() == ZYDIS_MNEMONIC_NOP) return operation;  // its operands are padding
  find_inputs_and_outputs(operation);
  if (operation.memory >= 0) encode_memory_forms(operation);
  return operation;
}

const Operation& OperationPool::assembled(const std::function<void(Xbyak::CodeGenerator&)>& emit) {
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  Xbyak::CodeGenerator assembler(bytes.size(), bytes.data());
  emit(assembler);
  return decoded(bytes);
}

const Operation& OperationPool::renamed(const Operation& operation, ZydisMnemonic mnemonic) {
  ZydisEncoderRequest request = request_for(operation);
  request.mnemonic = mnemonic;
  return decoded(encoding_of(request).bytes, operation.instruction.address);
}

}  // namespace eaves::experiment
