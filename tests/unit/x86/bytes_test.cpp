#include <gtest/gtest.h>

#include <utility>

#include "x86/assemble.hpp"
#include "x86/value_probe.hpp"
#include "x86/work.hpp"

namespace eaves::x86 {
namespace {

using Kind = ValueProbe::Kind;
using Bytes = std::pair<std::int64_t, std::int64_t>;  // read, written

Bytes bytes(const Instruction& instruction, std::int64_t probe_value = 0) {
  const Work work = work_of(instruction);
  return {work.bytes_read.of(1, probe_value), work.bytes_written.of(1, probe_value)};
}

unsigned lanes(const Instruction& instruction) { return value_probe_of(instruction).lanes; }

TEST(Bytes, OfPlainOperands) {
  EXPECT_EQ(bytes(ASSEMBLE(add(rax, rbx))), Bytes(0, 0));
  EXPECT_EQ(bytes(ASSEMBLE(movzx(eax, byte[rax]))), Bytes(1, 0));
  EXPECT_EQ(bytes(ASSEMBLE(add(ptr[rax], ebx))), Bytes(4, 4));
  EXPECT_EQ(bytes(ASSEMBLE(cmovz(rax, ptr[rax]))), Bytes(8, 0));
  EXPECT_EQ(bytes(ASSEMBLE(cmpxchg16b(ptr[rax]))), Bytes(16, 16));
  EXPECT_EQ(bytes(ASSEMBLE(vaddsd(xmm0, xmm1, ptr[rax]))), Bytes(8, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vcvtps2pd(ymm0, ptr[rax]))), Bytes(16, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vmovntpd(ptr[rax], zmm0))), Bytes(0, 64));
  EXPECT_EQ(bytes(ASSEMBLE(fadd(dword[rax]))), Bytes(4, 0));
  EXPECT_EQ(bytes(ASSEMBLE(xlatb())), Bytes(1, 0));
}

TEST(Bytes, IncludeTheStack) {
  EXPECT_EQ(bytes(ASSEMBLE(push(rax))), Bytes(0, 8));
  EXPECT_EQ(bytes(ASSEMBLE(push(ax))), Bytes(0, 2));
  EXPECT_EQ(bytes(ASSEMBLE(push(1))), Bytes(0, 8));
  EXPECT_EQ(bytes(ASSEMBLE(pop(qword[rax]))), Bytes(8, 8));
  EXPECT_EQ(bytes(ASSEMBLE(pushf())), Bytes(0, 8));
  EXPECT_EQ(bytes(ASSEMBLE(call(rax))), Bytes(0, 8));
  EXPECT_EQ(bytes(ASSEMBLE(call(ptr[rax]))), Bytes(8, 8));
  EXPECT_EQ(bytes(ASSEMBLE(ret())), Bytes(8, 0));
  EXPECT_EQ(bytes(ASSEMBLE(leave())), Bytes(8, 0));
  EXPECT_EQ(bytes(ASSEMBLE(enter(32, 0))), Bytes(0, 8));
  EXPECT_EQ(bytes(ASSEMBLE(enter(32, 3))), Bytes(2 * 8, 4 * 8));
}

TEST(Bytes, AreNoneForAnAddressAlone) {
  for (const Instruction& instruction :
       {ASSEMBLE(lea(rax, ptr[rax + rbx])), ASSEMBLE(nop(7)), ASSEMBLE(prefetcht0(ptr[rax])),
        ASSEMBLE(prefetchw(ptr[rax])), ASSEMBLE(clflush(ptr[rax])), ASSEMBLE(clflushopt(ptr[rax])),
        ASSEMBLE(vgatherpf0dps(ptr[rax + zmm0] | k1))}) {
    EXPECT_EQ(bytes(instruction, 16), Bytes(0, 0)) << instruction.text();
  }
}

TEST(Bytes, OfSavedState) {
  EXPECT_EQ(bytes(ASSEMBLE(fxrstor(ptr[rax]))), Bytes(512, 0));
  EXPECT_EQ(bytes(encoded({0x0f, 0xae, 0x20})), Bytes(0, 576));  // xsave
  EXPECT_EQ(bytes(encoded({0x0f, 0xc7, 0x20})), Bytes(0, 576));  // xsavec
  EXPECT_EQ(bytes(encoded({0x0f, 0xae, 0x28})), Bytes(576, 0));  // xrstor
  EXPECT_EQ(bytes(ASSEMBLE(clzero())), Bytes(0, 64));
}

TEST(Bytes, OfAStringInstructionFollowItsRepeats) {
  const Instruction copy = REPEATED(rep, movsb);
  EXPECT_EQ(value_probe_of(copy), (ValueProbe{.kind = Kind::repeats, .lane_bytes = 8}));
  EXPECT_EQ(bytes(copy, 4096), Bytes(4096, 4096));
  EXPECT_EQ(bytes(copy, 0), Bytes(0, 0));
  EXPECT_EQ(work_of(copy).operations.of(1, 4096), 1);

  EXPECT_EQ(bytes(REPEATED(rep, stosq), 10), Bytes(0, 80));
  EXPECT_EQ(bytes(REPEATED(rep, movsw), 10), Bytes(20, 20));
  EXPECT_EQ(bytes(REPEATED(repne, scasb), 10), Bytes(10, 0));
  EXPECT_EQ(bytes(REPEATED(repe, cmpsd), 10), Bytes(80, 0));
  EXPECT_EQ(bytes(REPEATED(repne, movsq), 10), Bytes(80, 80));
  EXPECT_EQ(bytes(ASSEMBLE(movsq())), Bytes(8, 8));
  EXPECT_EQ(value_probe_of(encoded({0x67, 0xf3, 0xa4})).lane_bytes,
            4);  // rep movsb, counted in ecx
}

TEST(Bytes, UnderAnOpmaskAreThoseOfActiveLanes) {
  EXPECT_EQ(bytes(ASSEMBLE(vaddpd(zmm0 | k1, zmm1, ptr[rax])), 3), Bytes(24, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vmovups(zmm0 | k1 | T_z, ptr[rax])), 3), Bytes(12, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vmovdqu8(ptr[rax] | k1, zmm0)), 3), Bytes(0, 3));
  EXPECT_EQ(bytes(ASSEMBLE(vmovsd(xmm0 | k1, ptr[rax])), 0), Bytes(0, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vpcmpeqw(k2 | k1, ymm0, ptr[rax])), 3), Bytes(6, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vcvtps2pd(zmm0 | k1, ptr[rax])), 3), Bytes(12, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vcvtpd2ps(ymm0 | k1, ptr[rax])), 3), Bytes(24, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vpmovqb(ptr[rax] | k1, zmm0)), 3), Bytes(0, 3));
  EXPECT_EQ(bytes(ASSEMBLE(vexpandps(zmm0 | k1, ptr[rax])), 3), Bytes(12, 0));

  const Instruction compress = encoded({0x62, 0xf2, 0xfd, 0x49, 0x8a, 0x00});
  const Instruction extract = encoded({0x62, 0xf3, 0xfd, 0x49, 0x1b, 0x00, 0x01});
  ASSERT_EQ(compress.text(), "vcompresspd zmmword ptr [rax] {k1}, zmm0");
  ASSERT_EQ(extract.text(), "vextractf64x4 ymmword ptr [rax] {k1}, zmm0, 0x01");
  EXPECT_EQ(bytes(compress, 3), Bytes(0, 24));
  EXPECT_EQ(bytes(extract, 3), Bytes(0, 24));
}

TEST(Bytes, AreWholeWhereLanesDrawOnOtherElements) {
  EXPECT_EQ(bytes(ASSEMBLE(vaddpd(zmm0, zmm1, ptr_b[rax]))), Bytes(8, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vaddps(zmm0 | k1, zmm1, ptr_b[rax])), 3), Bytes(4, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vbroadcastsd(zmm0 | k1, ptr[rax])), 3), Bytes(8, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vbroadcastf32x4(zmm0 | k1, ptr[rax])), 3), Bytes(16, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vpermpd(zmm0 | k1, zmm1, ptr[rax])), 3), Bytes(64, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vinsertf32x4(zmm0 | k1, zmm1, ptr[rax], 0)), 3), Bytes(16, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vpsllq(zmm0 | k1, zmm1, ptr[rax])), 3), Bytes(16, 0));
  EXPECT_EQ(bytes(ASSEMBLE(v4fmaddps(zmm0 | k1, zmm4, ptr[rax])), 3), Bytes(16, 0));
}

TEST(Bytes, OfGathersAndScatters) {
  EXPECT_EQ(bytes(ASSEMBLE(vgatherqpd(zmm0 | k1, ptr[rax + zmm1 * 8])), 8), Bytes(64, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vscatterdps(ptr[rax + zmm1 * 4] | k1, zmm0)), 5), Bytes(0, 20));
  EXPECT_EQ(bytes(ASSEMBLE(vpgatherqd(xmm0, ptr[rax + ymm1], xmm2)), 3), Bytes(12, 0));
}

TEST(Bytes, OfMovesUnderSignBits) {
  EXPECT_EQ(bytes(ASSEMBLE(vmaskmovpd(ymm0, ymm1, ptr[rax])), 3), Bytes(24, 0));
  EXPECT_EQ(bytes(ASSEMBLE(vpmaskmovd(ptr[rax], xmm1, xmm0)), 3), Bytes(0, 12));
  EXPECT_EQ(bytes(ASSEMBLE(maskmovdqu(xmm0, xmm1)), 3), Bytes(0, 3));
  EXPECT_EQ(bytes(ASSEMBLE(maskmovq(mm0, mm1)), 3), Bytes(0, 3));
}

TEST(Bytes, OfTiles) {
  const Instruction load = ASSEMBLE(tileloadd(Xbyak::Tmm(3), ptr[rax + rbx]));
  const Instruction store = ASSEMBLE(tilestored(ptr[rax + rbx], Xbyak::Tmm(5)));
  EXPECT_EQ(value_probe_of(load), (ValueProbe{.kind = Kind::tile_bytes, .reg = 3}));
  EXPECT_EQ(value_probe_of(store), (ValueProbe{.kind = Kind::tile_bytes, .reg = 5}));
  EXPECT_EQ(bytes(load, 1024), Bytes(1024, 0));
  EXPECT_EQ(bytes(store, 48), Bytes(0, 48));
  EXPECT_EQ(bytes(ASSEMBLE(ldtilecfg(ptr[rax]))), Bytes(64, 0));
}

TEST(ValueProbe, IsAbsentWhereTheWorkIsFixed) {
  EXPECT_FALSE(value_probe_of(ASSEMBLE(vaddpd(zmm0, zmm1, ptr[rax]))));
  EXPECT_FALSE(value_probe_of(ASSEMBLE(kandw(k1, k2, k3))));
  EXPECT_FALSE(value_probe_of(ASSEMBLE(movsd(xmm0, ptr[rax]))));
  EXPECT_FALSE(value_probe_of(ASSEMBLE(movsb())));
  EXPECT_FALSE(value_probe_of(REPEATED(rep, ret)));
}

TEST(ValueProbe, NamesTheMaskRegister) {
  const auto signs = [](std::uint8_t reg, std::uint8_t lanes, std::uint8_t lane_bytes) {
    return ValueProbe{
        .kind = Kind::sign_bits, .reg = reg, .lanes = lanes, .lane_bytes = lane_bytes};
  };
  EXPECT_EQ(value_probe_of(ASSEMBLE(vmaskmovps(ymm0, ymm13, ptr[rax]))), signs(13, 8, 4));
  EXPECT_EQ(value_probe_of(ASSEMBLE(vpmaskmovq(ptr[rax], xmm9, xmm0))), signs(9, 2, 8));
  EXPECT_EQ(value_probe_of(ASSEMBLE(vmaskmovdqu(xmm0, xmm5))), signs(5, 16, 1));
  EXPECT_EQ(value_probe_of(ASSEMBLE(vgatherdpd(ymm0, ptr[rax + xmm1], ymm7))), signs(7, 4, 8));
  EXPECT_EQ(value_probe_of(ASSEMBLE(vgatherdps(ymm0, ptr[rax + ymm1], ymm7))), signs(7, 8, 4));
  EXPECT_EQ(value_probe_of(ASSEMBLE(vgatherqps(xmm0, ptr[rax + ymm1], xmm7))), signs(7, 4, 4));
  EXPECT_EQ(value_probe_of(ASSEMBLE(vgatherqps(xmm0, ptr[rax + xmm1], xmm7))), signs(7, 2, 4));
  EXPECT_EQ(value_probe_of(ASSEMBLE(maskmovq(mm0, mm6))),
            (ValueProbe{.kind = Kind::mmx_sign_bits, .reg = 6, .lanes = 8, .lane_bytes = 1}));
  EXPECT_EQ(value_probe_of(ASSEMBLE(vpaddb(zmm0 | k5, zmm1, zmm2))),
            (ValueProbe{.kind = Kind::opmask, .reg = 5, .lanes = 64}));
}

TEST(ValueProbe, CountsOnlyTheLanesThatExist) {
  EXPECT_EQ(lanes(ASSEMBLE(vcvtpd2ps(xmm0 | k1, xmm1))), 2);
  EXPECT_EQ(lanes(ASSEMBLE(vcvtpd2ph(xmm0 | k1, ymm1))), 4);
  EXPECT_EQ(lanes(ASSEMBLE(vcvtne2ps2bf16(zmm0 | k1, zmm1, zmm2))), 32);
  EXPECT_EQ(lanes(ASSEMBLE(vpmovqb(xmm0 | k1, zmm1))), 8);
  EXPECT_EQ(lanes(ASSEMBLE(vpackssdw(zmm0 | k1, zmm1, zmm2))), 32);
  EXPECT_EQ(lanes(ASSEMBLE(vextractf32x4(xmm0 | k1, zmm1, 0))), 4);
  EXPECT_EQ(lanes(ASSEMBLE(vfpclasspd(k2 | k1, ymm1, 0))), 4);
  EXPECT_EQ(lanes(ASSEMBLE(vpshufbitqmb(k2 | k1, zmm0, zmm1))), 64);
  EXPECT_EQ(lanes(ASSEMBLE(vgatherqps(xmm0 | k1, ptr[rax + xmm1]))), 2);
  EXPECT_EQ(lanes(ASSEMBLE(vgatherdpd(zmm0 | k1, ptr[rax + ymm1]))), 8);
  EXPECT_EQ(lanes(ASSEMBLE(vpscatterqd(ptr[rax + zmm1] | k1, ymm0))), 8);
  EXPECT_EQ(lanes(ASSEMBLE(vpscatterdd(ptr[rax + zmm1] | k1, zmm0))), 16);
}

}  // namespace
}  // namespace eaves::x86
