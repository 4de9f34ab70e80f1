#include <gtest/gtest.h>

#include <bit>

#include "x86/assemble.hpp"
#include "x86/value_probe.hpp"
#include "x86/work.hpp"

namespace eaves::x86 {
namespace {

using isa::Operation;
using isa::Precision;
using isa::Width;

constexpr std::uint64_t all_lanes = ~0ULL;

// The operations of one execution, with `mask` in whichever opmask the instruction names.
std::int64_t operations(const Instruction& instruction, std::uint64_t mask = all_lanes) {
  const unsigned lanes = value_probe_of(instruction).lanes;
  const std::uint64_t active = lanes < 64 ? mask & ((1ULL << lanes) - 1) : mask;
  return work_of(instruction).operations.of(1, std::popcount(active));
}

std::int64_t flop(const Instruction& instruction, std::uint64_t mask = all_lanes,
                  isa::FlopRule rule = isa::FlopRule::standard) {
  return is_flop(work_of(instruction).kind.operation, rule) ? operations(instruction, mask) : 0;
}

std::string class_of(const Instruction& instruction) {
  const isa::Class kind = work_of(instruction).kind;
  return std::string(name_of(kind.operation)) + "/" + std::string(name_of(kind.precision)) + "/" +
         std::string(name_of(kind.width));
}

TEST(Flop, IsOneForEachLane) {
  EXPECT_EQ(flop(ASSEMBLE(addss(xmm0, xmm1))), 1);
  EXPECT_EQ(flop(ASSEMBLE(vaddsd(xmm0, xmm1, xmm2))), 1);
  EXPECT_EQ(flop(ASSEMBLE(mulpd(xmm0, ptr[rax]))), 2);
  EXPECT_EQ(flop(ASSEMBLE(vdivps(ymm0, ymm1, ymm2))), 8);
  EXPECT_EQ(flop(ASSEMBLE(vsqrtpd(zmm0, zmm1))), 8);
  EXPECT_EQ(flop(ASSEMBLE(vrsqrt14ps(zmm0, zmm1))), 16);
  EXPECT_EQ(flop(ASSEMBLE(vmaxph(zmm0, zmm1, zmm2))), 32);
  EXPECT_EQ(flop(ASSEMBLE(vrangepd(ymm0, ymm1, ymm2, 0))), 4);
  EXPECT_EQ(flop(ASSEMBLE(vaddsubpd(ymm0, ymm1, ymm2))), 4);
  EXPECT_EQ(flop(ASSEMBLE(haddps(xmm0, xmm1))), 4);
}

TEST(Flop, IsTwoForEachFusedLane) {
  EXPECT_EQ(flop(ASSEMBLE(vfmadd231sd(xmm0, xmm1, xmm2))), 2);
  EXPECT_EQ(flop(ASSEMBLE(vfnmsub132ps(ymm0, ymm1, ymm2))), 16);
  EXPECT_EQ(flop(ASSEMBLE(vfmaddsub213pd(zmm0, zmm1, zmm2))), 16);
  EXPECT_EQ(flop(ASSEMBLE(vfmadd213ph(zmm0, zmm1, zmm2))), 64);
  const Instruction fma4 = encoded({0xc4, 0xe3, 0xf5, 0x69, 0xc3, 0x20});
  ASSERT_EQ(fma4.text(), "vfmaddpd ymm0, ymm1, ymm2, ymm3");
  EXPECT_EQ(flop(fma4), 8);
}

TEST(Flop, LeavesOutMaskedLanes) {
  for (const Instruction& fma : {ASSEMBLE(vfmadd231pd(zmm0 | k1, zmm1, zmm2)),
                                 ASSEMBLE(vfmadd231pd(zmm0 | k7 | T_z, zmm1, ptr_b[rax]))}) {
    EXPECT_EQ(flop(fma, 0xff), 16);
    EXPECT_EQ(flop(fma, 0x0f), 8);
    EXPECT_EQ(flop(fma, 0x00), 0);
    EXPECT_EQ(work_of(fma).masked_lanes, 8);
  }
  EXPECT_EQ(work_of(ASSEMBLE(vfmadd231pd(zmm0, zmm1, zmm2))).masked_lanes, 0);
}

TEST(Flop, IgnoresMaskBitsBeyondTheLanes) {
  EXPECT_EQ(flop(ASSEMBLE(vaddpd(xmm0 | k1, xmm1, xmm2)), 0xfe), 1);
  EXPECT_EQ(flop(ASSEMBLE(vaddps(ymm0 | k1, ymm1, ymm2)), 0xff00), 0);
  EXPECT_EQ(flop(ASSEMBLE(vaddsd(xmm0 | k1, xmm1, xmm2)), 0xff), 1);
  EXPECT_EQ(flop(ASSEMBLE(vaddsd(xmm0 | k1, xmm1, xmm2)), 0xfe), 0);
}

// The rounding mode takes the place of the vector length in the encoding.
TEST(Flop, IsNotMisledByEmbeddedRounding) {
  EXPECT_EQ(flop(ASSEMBLE(vaddpd(zmm0, zmm1, zmm2 | T_rn_sae))), 8);
  EXPECT_EQ(flop(ASSEMBLE(vaddps(zmm0 | k1, zmm1, zmm2 | T_rd_sae))), 16);
  EXPECT_EQ(flop(ASSEMBLE(vmulpd(zmm0 | k1, zmm1, zmm2 | T_ru_sae))), 8);
  EXPECT_EQ(flop(ASSEMBLE(vaddsd(xmm0 | k1, xmm1, xmm2 | T_rz_sae))), 1);
}

TEST(Flop, OfADotProductFollowsItsImmediate) {
  EXPECT_EQ(flop(ASSEMBLE(dpps(xmm0, xmm1, 0xf1))), 4 + 3);
  EXPECT_EQ(flop(ASSEMBLE(dpps(xmm0, xmm1, 0x7f))), 3 + 2);
  EXPECT_EQ(flop(ASSEMBLE(dpps(xmm0, xmm1, 0x0f))), 0);
  EXPECT_EQ(flop(ASSEMBLE(vdpps(ymm0, ymm1, ymm2, 0xff))), 2 * (4 + 3));
  EXPECT_EQ(flop(ASSEMBLE(dppd(xmm0, xmm1, 0xff))), 2 + 1);
}

TEST(Flop, OfCompoundLanes) {
  EXPECT_EQ(flop(ASSEMBLE(vdpbf16ps(zmm0, zmm1, zmm2))), 16 * (2 + 2));
  EXPECT_EQ(flop(ASSEMBLE(vdpbf16ps(zmm0 | k1, zmm1, zmm2)), 0x7), 3 * (2 + 2));
  EXPECT_EQ(flop(ASSEMBLE(vfmulcph(zmm0, zmm1, zmm2))), 16 * (4 + 2));
  EXPECT_EQ(flop(ASSEMBLE(vfcmaddcph(xmm0 | k1, xmm1, xmm2))), 4 * (4 + 4));
  EXPECT_EQ(flop(ASSEMBLE(v4fmaddps(zmm0, zmm4, ptr[rax]))), 4 * 16 * 2);
  EXPECT_EQ(flop(ASSEMBLE(v4fnmaddss(xmm0, xmm4, ptr[rax]))), 4 * 2);
}

TEST(Flop, OfATileMultiplyIsTwiceItsThreeDimensions) {
  const Instruction multiply = ASSEMBLE(tdpbf16ps(Xbyak::Tmm(1), Xbyak::Tmm(2), Xbyak::Tmm(3)));
  EXPECT_EQ(value_probe_of(multiply),
            (ValueProbe{.kind = ValueProbe::Kind::tile_products, .reg = 1, .source = 2}));
  // 16 rows of 16 floats, from rows of 32 BF16 numbers or of 64 bytes.
  const std::int64_t probe_value = 16L * 64 * 64;
  EXPECT_EQ(work_of(multiply).operations.of(1, probe_value), 2 * 16 * 16 * 32);
  EXPECT_EQ(work_of(ASSEMBLE(tdpbssd(Xbyak::Tmm(1), Xbyak::Tmm(2), Xbyak::Tmm(3))))
                .operations.of(1, probe_value),
            2 * 16 * 16 * 64);
  EXPECT_EQ(work_of(multiply).operations.of(1, 3L * 4 * 4), 2 * 3 * 1 * 2);
}

TEST(Flop, OfX87And3DNow) {
  EXPECT_EQ(flop(ASSEMBLE(faddp())), 1);
  EXPECT_EQ(flop(ASSEMBLE(fimul(dword[rax]))), 1);
  EXPECT_EQ(flop(ASSEMBLE(fsqrt())), 1);
  EXPECT_EQ(flop(ASSEMBLE(fchs())), 0);
  const Instruction now = encoded({0x0f, 0x0f, 0xc1, 0x9e});
  ASSERT_EQ(now.text(), "pfadd mm0, mm1");
  EXPECT_EQ(flop(now), 2);
}

TEST(Flop, UnderAdvisorsRuleOnly) {
  const auto expect = [](const Instruction& instruction, std::int64_t count) {
    EXPECT_EQ(flop(instruction), 0) << instruction.text();
    EXPECT_EQ(flop(instruction, all_lanes, isa::FlopRule::advisor), count) << instruction.text();
  };
  expect(ASSEMBLE(ucomisd(xmm0, xmm1)), 1);
  expect(ASSEMBLE(cmpsd(xmm0, xmm1, 0)), 1);
  expect(ASSEMBLE(vcmppd(k2 | k1, zmm0, zmm1, 0)), 8);
  expect(ASSEMBLE(vroundps(ymm0, ymm1, 0)), 8);
  expect(ASSEMBLE(vscalefpd(zmm0, zmm1, zmm2)), 8);
  expect(ASSEMBLE(vreduceps(zmm0, zmm1, 0)), 16);
  expect(ASSEMBLE(fsin()), 1);
}

TEST(Flop, UnderNoRule) {
  for (const Instruction& instruction :
       {ASSEMBLE(xorps(xmm0, xmm0)), ASSEMBLE(cvtsi2sd(xmm0, rax)), ASSEMBLE(shufpd(xmm0, xmm1, 0)),
        ASSEMBLE(cmpsd()), ASSEMBLE(cmp(rax, rbx)), ASSEMBLE(pcmpeqd(xmm0, xmm1)),
        ASSEMBLE(pmaxsd(xmm0, xmm1)), ASSEMBLE(vpdpwssd(zmm0, zmm1, zmm2))}) {
    EXPECT_EQ(flop(instruction, all_lanes, isa::FlopRule::advisor), 0) << instruction.text();
  }
}

TEST(IntegerOperations, CountByLane) {
  EXPECT_EQ(operations(ASSEMBLE(imul(rax, rbx))), 1);
  EXPECT_EQ(operations(ASSEMBLE(paddw(mm0, mm1))), 4);
  EXPECT_EQ(operations(ASSEMBLE(paddb(xmm0, xmm1))), 16);
  EXPECT_EQ(operations(ASSEMBLE(vpmuludq(ymm0, ymm1, ymm2))), 4);
  EXPECT_EQ(operations(ASSEMBLE(vpslld(ymm0, ymm1, xmm2))), 8);
  EXPECT_EQ(operations(ASSEMBLE(vpaddb(zmm0 | k1, zmm1, zmm2))), 64);
  EXPECT_EQ(operations(ASSEMBLE(vpdpbusd(zmm0 | k1, zmm1, zmm2)), 0x3), 2 * (4 + 4));
}

TEST(Class, NamesOperationPrecisionAndWidth) {
  EXPECT_EQ(class_of(ASSEMBLE(vsubsd(xmm0, xmm1, xmm2))), "add/DP/scalar");
  EXPECT_EQ(class_of(ASSEMBLE(vfmadd231ps(ymm0, ymm1, ymm2))), "fma/SP/256");
  EXPECT_EQ(class_of(ASSEMBLE(vdivph(zmm0, zmm1, zmm2))), "divide/FP16/512");
  EXPECT_EQ(class_of(ASSEMBLE(tdpbf16ps(Xbyak::Tmm(0), Xbyak::Tmm(1), Xbyak::Tmm(2)))),
            "dot/BF16/tile");
  EXPECT_EQ(class_of(ASSEMBLE(fmul(qword[rax]))), "multiply/x87/scalar");
  EXPECT_EQ(class_of(ASSEMBLE(vcvtpd2ps(xmm0, yword[rax]))), "convert//256");
  EXPECT_EQ(class_of(ASSEMBLE(pmullw(mm0, mm1))), "integer//64");
  EXPECT_EQ(class_of(ASSEMBLE(movsd(xmm0, ptr[rax]))), "move//scalar");
  EXPECT_EQ(class_of(ASSEMBLE(movups(xmm0, ptr[rax]))), "move//128");
  EXPECT_EQ(class_of(ASSEMBLE(movsd())), "move//scalar");
  EXPECT_EQ(class_of(ASSEMBLE(scasb())), "logic//scalar");
  EXPECT_EQ(class_of(ASSEMBLE(vgatherdpd(ymm0, ptr[rax + xmm1], ymm2))), "gather//256");
  EXPECT_EQ(class_of(ASSEMBLE(ret())), "control//scalar");
}

TEST(Class, IsFoundAgainByItsNames) {
  for (auto operation = 0; operation <= static_cast<int>(Operation::other); ++operation) {
    for (auto precision = 0; precision <= static_cast<int>(Precision::extended); ++precision) {
      for (auto width = 0; width <= static_cast<int>(Width::tile); ++width) {
        const isa::Class kind{static_cast<Operation>(operation), static_cast<Precision>(precision),
                              static_cast<Width>(width)};
        EXPECT_EQ(
            isa::class_named(name_of(kind.operation), name_of(kind.precision), name_of(kind.width)),
            kind);
      }
    }
  }
  EXPECT_EQ(isa::class_named("add", "QP", "scalar"), std::nullopt);
}

}  // namespace
}  // namespace eaves::x86
