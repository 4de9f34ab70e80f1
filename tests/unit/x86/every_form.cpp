#include "x86/every_form.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <set>

namespace eaves::x86 {
namespace {

// A ModRM byte with each `reg`, for memory through a SIB byte and for two registers. Gathers and
// tile multiplies are valid only where all their registers differ.
constexpr auto some_modrms = [] {
  std::array<int, 24> modrms{};
  for (std::size_t i = 0; i < modrms.size(); ++i) {
    modrms[i] = std::array{0x04, 0xc0, 0xc2}[i / 8] | static_cast<int>(i % 8) << 3;
  }
  return modrms;
}();

class Search {
 public:
  std::vector<Form> run() && {
    for (int opcode = 0; opcode < 256; ++opcode) {
      for (int w = 0; w < 2; ++w) {
        legacy(opcode, w);
        for (const int modrm : some_modrms) {
          for (int pp = 0; pp < 4; ++pp) vector(opcode, w << 7 | pp, modrm);
        }
      }
      attempt({0x0f, 0x0f, 0xc1, opcode});  // 3DNow! has its opcode last
      attempt({0x0f, 0x0f, 0x00, opcode});
    }
    attempt({0x67, 0xe3});  // jecxz
    return std::move(forms_);
  }

 private:
  static constexpr int sib = 0x18;
  static constexpr int no_prefix = 0x3e;  // a segment, which means nothing

  void legacy(int opcode, int w) {
    const int rex = 0x40 | w << 3;
    for (const int prefix : {no_prefix, 0x66, 0xf2, 0xf3}) {
      for (int modrm = 0; modrm < 256; ++modrm) {
        if (modrm < 0xc0 && (modrm & 0xc7) != 0x04) continue;
        attempt({prefix, rex, opcode, modrm, sib});
        attempt({prefix, rex, 0x0f, opcode, modrm, sib});
      }
      for (const int modrm : some_modrms) {
        for (const int map : {0x38, 0x3a}) attempt({prefix, rex, 0x0f, map, opcode, modrm, sib});
      }
    }
  }

  void vector(int opcode, int w_and_pp, int modrm) {
    for (const int vvvv_and_length : {0x78, 0x7c, 0x58, 0x5c}) {
      for (const int map : {1, 2, 3}) {
        attempt({0xc4, 0xe0 | map, w_and_pp | vvvv_and_length, opcode, modrm, sib});
        attempt({0x8f, 0xe7 + map, w_and_pp | vvvv_and_length, opcode, modrm, sib});
      }
    }
    for (const int map : {1, 2, 3, 5, 6}) {
      for (const int length : {0x08, 0x28, 0x48}) {
        for (const int broadcast_and_mask : {0x00, 0x01, 0x10, 0x11}) {
          attempt(
              {0x62, 0xf0 | map, w_and_pp | 0x7c, length | broadcast_and_mask, opcode, modrm, sib});
        }
      }
    }
  }

  void attempt(std::initializer_list<int> start) {
    std::copy(start.begin(), start.end(), bytes_.data());
    bytes_[start.size()] = 0xff;  // an immediate that selects all lanes
    const std::optional<Instruction> instruction = decode(bytes_, 0);
    if (!instruction || !instruction->is_known()) return;
    const ZydisDecodedInstruction& info = instruction->info;
    const bool evex = info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    std::uint64_t key = info.mnemonic;
    for (const unsigned part :
         {unsigned{info.encoding}, unsigned{info.opcode}, info.operand_width / 8U,
          info.avx.vector_length / 8U, unsigned{info.raw.modrm.mod},
          evex ? info.raw.evex.aaa + 2U * info.raw.evex.b : 0U}) {
      key = key << 8 | part;
    }
    if (seen_.insert(key).second) forms_.push_back({*instruction, {bytes_.begin(), bytes_.end()}});
  }

  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes_{};
  std::set<std::uint64_t> seen_;
  std::vector<Form> forms_;
};

}  // namespace

const std::vector<Form>& every_form() {
  static const std::vector<Form> forms = Search().run();
  return forms;
}

}  // namespace eaves::x86
