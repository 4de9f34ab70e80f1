// The route of each shuffle is what this processor does with vectors of numbered parts.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "x86/assemble.hpp"
#include "x86/semantics/effects.hpp"

namespace eaves::x86 {
namespace {

using Shuffle = std::function<void(Xbyak::CodeGenerator&, std::uint8_t)>;
using Parts = std::array<std::uint32_t, 8>;

// The sources are registers 0 and 1, and the result goes to register 0.
Parts executed(const Shuffle& shuffle, std::uint8_t immediate) {
  using namespace Xbyak::util;
  std::array<std::uint32_t, std::size_t{2} * isa::Route::parts> sources{};
  std::iota(sources.begin(), sources.end(), 1);
  Xbyak::CodeGenerator code;
  code.vmovups(ymm0, ptr[rdi]);
  code.vmovups(ymm1, ptr[rdi + sizeof sources / 2]);
  shuffle(code, immediate);
  code.vmovups(ptr[rsi], ymm0);
  code.vzeroupper();
  code.ret();
  Parts result{};
  code.getCode<void (*)(const void*, void*)>()(sources.data(), result.data());
  return result;
}

// An instruction with one source has it in register 0.
Parts routed(const Shuffle& shuffle, std::uint8_t immediate) {
  const Effects effects = effects_of(assemble([&](auto& code) { shuffle(code, immediate); }));
  const isa::Effect& effect = effects.all.front();
  const bool has_two_sources =
      effect.inputs[1] != isa::place::none || effect.filler != isa::place::none;
  const isa::Route route = effect.route.value_or(isa::Route{});
  Parts result{};
  std::transform(route.from.begin(), route.from.begin() + result.size(), result.begin(),
                 [&](unsigned from) {
                   if (from == isa::Route::nowhere) return 0U;
                   return 1 + (has_two_sources ? from : from % isa::Route::parts);
                 });
  return result;
}

#define SHUFFLE(...)                                                                      \
  std::pair<const char*, Shuffle> {                                                       \
#__VA_ARGS__, [](Xbyak::CodeGenerator& code, [[maybe_unused]] std::uint8_t immediate) { \
      using namespace Xbyak::util;                                                        \
      code.__VA_ARGS__;                                                                   \
    } \
  }

TEST(Routes, AreWhatTheProcessorDoes) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this CPU lacks AVX2";
  for (const auto& [text, shuffle] : {SHUFFLE(vunpcklpd(ymm0, ymm0, ymm1)),
                                      SHUFFLE(vunpckhps(ymm0, ymm0, ymm1)),
                                      SHUFFLE(vpunpckhqdq(ymm0, ymm0, ymm1)),
                                      SHUFFLE(vpunpckldq(ymm0, ymm0, ymm1)),
                                      SHUFFLE(vshufpd(ymm0, ymm0, ymm1, immediate)),
                                      SHUFFLE(vshufps(ymm0, ymm0, ymm1, immediate)),
                                      SHUFFLE(vpshufd(ymm0, ymm0, immediate)),
                                      SHUFFLE(vpermilpd(ymm0, ymm0, immediate)),
                                      SHUFFLE(vpermilps(ymm0, ymm0, immediate)),
                                      SHUFFLE(vpermpd(ymm0, ymm0, immediate)),
                                      SHUFFLE(vblendpd(ymm0, ymm0, ymm1, immediate)),
                                      SHUFFLE(vblendps(ymm0, ymm0, ymm1, immediate)),
                                      SHUFFLE(vpblendd(ymm0, ymm0, ymm1, immediate)),
                                      SHUFFLE(vperm2f128(ymm0, ymm0, ymm1, immediate)),
                                      SHUFFLE(vinsertf128(ymm0, ymm0, xmm1, immediate)),
                                      SHUFFLE(vextractf128(xmm0, ymm0, immediate & 1)),
                                      SHUFFLE(vpalignr(ymm0, ymm0, ymm1, immediate & ~3)),
                                      SHUFFLE(vpsrldq(ymm0, ymm0, immediate & ~3)),
                                      SHUFFLE(vmovddup(ymm0, ymm0)),
                                      SHUFFLE(vmovshdup(ymm0, ymm0)),
                                      SHUFFLE(vmovsldup(ymm0, ymm0)),
                                      SHUFFLE(vbroadcastsd(ymm0, xmm0)),
                                      SHUFFLE(vbroadcastss(ymm0, xmm0)),
                                      SHUFFLE(vmovsd(xmm0, xmm0, xmm1)),
                                      SHUFFLE(vmovss(xmm0, xmm0, xmm1)),
                                      SHUFFLE(vmovlhps(xmm0, xmm0, xmm1)),
                                      SHUFFLE(vmovhlps(xmm0, xmm0, xmm1)),
                                      SHUFFLE(vmovaps(xmm0, xmm0))}) {
    for (int immediate = 0; immediate <= UINT8_MAX; ++immediate)
      ASSERT_EQ(routed(shuffle, immediate), executed(shuffle, immediate))
          << text << ", " << immediate;
  }
}

}  // namespace
}  // namespace eaves::x86
