#include "machine/kernel.hpp"

#include <fmt/core.h>
#include <xbyak/xbyak.h>

#include <array>

#include "base/error.hpp"

namespace eaves::machine {
namespace {

using isa::Precision;
using isa::Width;

// Two pipes with a latency of five cycles, the worst of any CPU with FMA, need ten chains.
constexpr int accumulators = 14;
constexpr int scratch_register = 14;
constexpr int ones_register = 15;
// Repeats of an Arithmetic's proportions in a pass: each accumulator gets as many as any other.
constexpr std::uint32_t groups_per_pass = 4 * accumulators;
// Vectors of each part that one iteration of a Sweep moves.
constexpr std::uint32_t vectors_per_iteration = 8;

// Sums and products of ones stay clear of the subnormals and infinities that some CPUs are slow on.
template <typename T>
constexpr auto ones = [] {
  std::array<T, 64 / sizeof(T)> values{};
  values.fill(1);
  return values;
}();

std::uint32_t bytes_of(Width width) {
  return width == Width::v512 ? 64 : width == Width::v256 ? 32 : 16;
}

std::uint32_t lanes_of(const Arithmetic& arithmetic) {
  if (arithmetic.width == Width::scalar) return 1;
  return bytes_of(arithmetic.width) / (arithmetic.precision == Precision::dual ? 8 : 4);
}

}  // namespace

// Emits void(std::byte* data, std::uint64_t part_bytes, std::uint64_t passes).
class Kernel::Generator : public Xbyak::CodeGenerator {
 public:
  using Entry = void (*)(std::byte*, std::uint64_t, std::uint64_t);

  Generator(const Arithmetic& arithmetic, Isa isa)
      : Generator(arithmetic.width, arithmetic.precision, isa) {
    for (int i = 0; i < accumulators; ++i) load(vector(i), ptr[rax]);
    int turn = 0;
    const auto next_accumulator = [&] { return vector(turn++ % accumulators); };

    const Xbyak::Label pass = begin_loop();
    for (std::uint32_t group = 0; group < groups_per_pass; ++group) {
      for (std::uint32_t i = 0; i < arithmetic.fmas; ++i) fma_onto(next_accumulator());
      for (std::uint32_t i = 0; i < arithmetic.multiplies; ++i) multiply_onto(next_accumulator());
      for (std::uint32_t i = 0; i < arithmetic.adds; ++i) {
        // Beside FMAs there are too few registers for more chains, so those adds form none.
        if (arithmetic.fmas > 0) {
          add_one(vector(scratch_register), one());
        } else {
          const Xbyak::Xmm sum = next_accumulator();
          add_one(sum, sum);
        }
      }
    }
    dec(rdx);
    end_loop(pass);
    finish();
  }

  Generator(const Sweep& sweep, Isa isa) : Generator(sweep.width, Precision::dual, isa) {
    const std::array cursors{r8, r9, r10, r11};
    const std::uint32_t size = bytes_of(sweep.width);

    const Xbyak::Label pass = L();
    mov(cursors[0], rdi);
    for (std::uint32_t i = 1; i < sweep.parts; ++i) lea(cursors.at(i), ptr[cursors[i - 1] + rsi]);
    mov(rcx, rsi);

    const Xbyak::Label iteration = begin_loop();
    for (std::uint32_t i = 0; i < vectors_per_iteration; ++i) {
      for (std::uint32_t part = 0; part < sweep.loaded; ++part) {
        load(vector(part), ptr[cursors[part] + i * size]);
      }
      for (std::uint32_t part = sweep.parts - sweep.stored; part < sweep.parts; ++part) {
        store_one(ptr[cursors[part] + i * size], sweep.streaming);
      }
    }
    for (std::uint32_t i = 0; i < sweep.parts; ++i) add(cursors[i], vectors_per_iteration * size);
    sub(rcx, vectors_per_iteration * size);
    end_loop(iteration);

    dec(rdx);
    jnz(pass, T_NEAR);
    if (sweep.streaming) sfence();
    finish();
  }

  [[nodiscard]] std::span<const std::uint8_t> innermost_loop() const {
    return {getCode() + loop_begin_, getCode() + loop_end_};
  }

 private:
  // Leaves the address of a vector of ones in rax, and that vector in one().
  Generator(Width width, Precision precision, Isa isa)
      : CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE, Xbyak::DontSetProtectRWE),
        width_(width),
        scalar_(width == Width::scalar),
        dual_(precision == Precision::dual),
        avx_(isa.avx) {
    mov(rax, dual_ ? reinterpret_cast<std::uintptr_t>(&ones<double>)
                   : reinterpret_cast<std::uintptr_t>(&ones<float>));
    load(one(), ptr[rax]);
  }

  [[nodiscard]] Xbyak::Xmm vector(int index) const {
    if (width_ == Width::v512) return Xbyak::Zmm(index);
    if (width_ == Width::v256) return Xbyak::Ymm(index);
    return Xbyak::Xmm(index);
  }
  [[nodiscard]] Xbyak::Xmm one() const { return vector(ones_register); }

  Xbyak::Label begin_loop() {
    align(64);
    loop_begin_ = getSize();
    return L();
  }

  void end_loop(const Xbyak::Label& head) {
    jnz(head, T_NEAR);
    loop_end_ = getSize();
  }

  void finish() {
    if (avx_) vzeroupper();
    ret();
    if (!setProtectModeRE(false)) fail_with_errno("cannot make the roof kernels executable");
  }

  void load(const Xbyak::Xmm& to, const Xbyak::Address& from) {
    avx_ ? vmovups(to, from) : movups(to, from);
  }

  void store_one(const Xbyak::Address& to, bool streaming) {
    if (streaming) return avx_ ? vmovntps(to, one()) : movntps(to, one());
    avx_ ? vmovups(to, one()) : movups(to, one());
  }

  // Without AVX, `to` must be `from`.
  void add_one(const Xbyak::Xmm& to, const Xbyak::Xmm& from) {
    if (avx_ && scalar_) return dual_ ? vaddsd(to, from, one()) : vaddss(to, from, one());
    if (avx_) return dual_ ? vaddpd(to, from, one()) : vaddps(to, from, one());
    if (scalar_) return dual_ ? addsd(to, one()) : addss(to, one());
    dual_ ? addpd(to, one()) : addps(to, one());
  }

  void multiply_onto(const Xbyak::Xmm& to) {
    if (avx_ && scalar_) return dual_ ? vmulsd(to, to, one()) : vmulss(to, to, one());
    if (avx_) return dual_ ? vmulpd(to, to, one()) : vmulps(to, to, one());
    if (scalar_) return dual_ ? mulsd(to, one()) : mulss(to, one());
    dual_ ? mulpd(to, one()) : mulps(to, one());
  }

  void fma_onto(const Xbyak::Xmm& to) {
    if (scalar_) return dual_ ? vfmadd231sd(to, one(), one()) : vfmadd231ss(to, one(), one());
    dual_ ? vfmadd231pd(to, one(), one()) : vfmadd231ps(to, one(), one());
  }

  Width width_;
  bool scalar_;
  bool dual_;
  bool avx_;
  std::size_t loop_begin_ = 0;
  std::size_t loop_end_ = 0;
};

Isa Isa::host() {
  return {.avx = __builtin_cpu_supports("avx") != 0,
          .fma = __builtin_cpu_supports("fma") != 0,
          .avx512 = __builtin_cpu_supports("avx512f") != 0};
}

Limit Arithmetic::limit() const {
  using enum Resource;
  return {multiplies > 0 ? multiply_add : fmas == 0 ? add : adds == 0 ? fma : fma_add, width};
}

std::vector<Arithmetic> arithmetic_for(Isa isa) {
  std::vector widths{Width::scalar, Width::v128};
  if (isa.avx) widths.push_back(Width::v256);
  if (isa.avx512) widths.push_back(Width::v512);

  std::vector<Arithmetic> all;
  for (const Width width : widths) {
    for (const Precision precision : {Precision::dual, Precision::single}) {
      all.push_back({width, precision, 0, 0, 1});
      if (isa.fma) {
        all.push_back({width, precision, 1, 0, 0});
        // Zen has two adders beside its two FMA pipes, and recent Intel cores have one to spare.
        all.push_back({width, precision, 1, 0, 1});
        all.push_back({width, precision, 2, 0, 1});
      } else {
        all.push_back({width, precision, 0, 1, 1});
      }
    }
  }
  return all;
}

std::vector<Sweep> sweeps_for(Isa isa) {
  // Beyond L2, 256 bits can beat 512, which some CPUs lower their clock for.
  std::vector widths{isa.avx ? Width::v256 : Width::v128};
  if (isa.avx512) widths.push_back(Width::v512);

  std::vector<Sweep> all;
  for (const Width width : widths) {
    // Which wins depends on a level's ports, and on how many streams its prefetchers like.
    all.push_back({width, 1, 1, 0});
    all.push_back({width, 4, 4, 0});
    all.push_back({width, 1, 1, 1});
    all.push_back({width, 4, 4, 4});
    all.push_back({width, 2, 2, 1});
    all.push_back({width, 3, 3, 2});
    all.push_back({width, 2, 1, 1, true});
    all.push_back({width, 1, 0, 1, true});
  }
  return all;
}

Kernel::Kernel(const Arithmetic& arithmetic, Isa isa)
    : code_(std::make_unique<Generator>(arithmetic, isa)),
      flop_per_pass_(std::uint64_t{groups_per_pass} * lanes_of(arithmetic) *
                     (2 * arithmetic.fmas + arithmetic.multiplies + arithmetic.adds)) {}

Kernel::Kernel(const Sweep& sweep, Isa isa)
    : code_(std::make_unique<Generator>(sweep, isa)), sweep_(sweep) {}

Kernel::Kernel(Kernel&& other) noexcept = default;
Kernel::~Kernel() = default;

std::uint64_t Kernel::iterations_per_pass(std::size_t data_bytes) const {
  if (sweep_.parts == 0) return 1;
  return data_bytes / sweep_.parts / (vectors_per_iteration * bytes_of(sweep_.width));
}

std::uint64_t Kernel::part_bytes(std::size_t data_bytes) const {
  return iterations_per_pass(data_bytes) * vectors_per_iteration * bytes_of(sweep_.width);
}

std::uint64_t Kernel::bytes_per_pass(std::size_t data_bytes) const {
  return part_bytes(data_bytes) * (sweep_.loaded + sweep_.stored);
}

void Kernel::run(std::span<std::byte> data, std::uint64_t passes) const {
  code_->getCode<Generator::Entry>()(data.data(), part_bytes(data.size()), passes);
}

std::span<const std::uint8_t> Kernel::loop() const { return code_->innermost_loop(); }

}  // namespace eaves::machine
