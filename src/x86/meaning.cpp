#include "x86/meaning.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <unordered_map>

#include "x86/category.hpp"

namespace eaves::x86 {
namespace {

using isa::Operation;
using isa::Precision;
using enum isa::Operation;

// Mnemonics are listed as words with a shell's braces, not nested: "{,v}addp{s,d}" is four. A word
// may also spell mnemonics that do not exist.
class MnemonicTable {
 public:
  MnemonicTable() {
    for (int value = 0; value <= ZYDIS_MNEMONIC_MAX_VALUE; ++value) {
      const auto mnemonic = static_cast<ZydisMnemonic>(value);
      by_name_.emplace(ZydisMnemonicGetString(mnemonic), mnemonic);
    }
    list_floating_point();
    list_x87_and_3dnow();
    list_integer();
    list_data_movement();
  }

  const std::optional<Meaning>& operator[](ZydisMnemonic mnemonic) const {
    return meanings_[mnemonic];
  }

 private:
  void list_floating_point() {
    floats(add, "{add,sub,addsub,hadd,hsub}");
    floats(multiply, "mul");
    floats(fma, "{fmadd,fmsub,fnmadd,fnmsub,fmaddsub,fmsubadd}{,132,213,231}", 2);
    floats(fma, "4f{,n}madd", 8);
    floats(divide, "div");
    floats(sqrt, "sqrt");
    floats(reciprocal, "{rcp,rsqrt}{,14,28}");
    floats(minmax, "{min,max,range}");
    floats(dot, "dp");
    floats(compare, "{cmp,comi,ucomi}");
    floats(round, "{round,rndscale}");
    floats(scale, "scalef");
    floats(reduce, "{reduce,frcz}");
    floats(transcendental, "exp2");

    // A complex product is four multiplies and two adds, and its lane is a pair of halves.
    list({fma, Precision::half, false, 32, 6}, "vf{,c}mulcph");
    list({fma, Precision::half, true, 32, 6}, "vf{,c}mulcsh");
    list({fma, Precision::half, false, 32, 8}, "vf{,c}maddcph");
    list({fma, Precision::half, true, 32, 8}, "vf{,c}maddcsh");
    list({dot, Precision::bf16, false, 32, 4}, "vdpbf16ps tdpbf16ps");

    // These take numbers apart or change their format, and compute nothing.
    list({convert}, "vget{exp,mant}p{s,d,h}");
    scalars(convert, "vget{exp,mant}s{s,d,h}");
    scalars(convert, "{,v}cvt{,t}s{s,d,h}2{ss,sd,sh,si,usi} {,v}cvt{si,usi}2s{s,d,h}");
    list({logic}, "v{fpclass,fixupimm}p{s,d,h}");
    scalars(logic, "v{fpclass,fixupimm}s{s,d,h}");
  }

  void list_x87_and_3dnow() {
    const auto x87 = [&](Operation operation, std::string_view words) {
      list({operation, Precision::extended, true}, words);
    };
    x87(add, "f{,i}{add,sub,subr}{,p}");
    x87(multiply, "f{,i}mul{,p}");
    x87(divide, "f{,i}{div,divr}{,p}");
    x87(sqrt, "fsqrt");
    x87(compare, "f{,i,u}com{,i}{,p,pp} ftst");
    x87(round, "frndint");
    x87(scale, "fscale");
    x87(reduce, "fprem{,1}");
    x87(transcendental, "f{sin,cos,sincos,ptan,patan,2xm1,yl2x,yl2xp1}");
    scalars(convert, "f{ild,ist,istp,isttp,bld,bstp,xtract}");
    scalars(logic, "f{abs,chs,xam}");
    scalars(move, "fld{,1,z,pi,l2e,l2t,lg2,ln2} fst{,p,pnce} fxch");
    scalars(other, "f{ld,nst}{cw,env} fnstsw fnsave frstor fx{save,rstor}{,64} {,v}{ld,st}mxcsr");
    scalars(other, "f{nclex,ninit,nop,wait,incstp,decstp,free,freep} {,f}emms");
    scalars(other, "f{disi8087,eni8087,setpm287}_nop");

    const auto now = [&](Operation operation, std::string_view words) {
      list({operation, Precision::single, false, 32}, words);
    };
    now(add, "pf{add,sub,subr,acc,nacc,pnacc}");
    now(multiply, "pfmul");
    now(minmax, "pf{min,max}");
    now(compare, "pfcmp{eq,ge,gt}");
    // Zydis 4.0 drops the "r" of pfrcpit1 and pfrsqrt.
    now(reciprocal, "pf{,r}cpit{1,2} pfrsqit1");
    list({reciprocal, Precision::single, true}, "pfrcp pf{,r}sqrt");
    list({convert, Precision::none, false, 32}, "pf2i{d,w} pi2f{d,w}");
  }

  void list_integer() {
    integers("p{add,sub}{,s,us}");
    integers("p{min,max}{s,u}");
    integers("p{abs,avg,avgus,sign,mull,mulh,mulhu,mulhr,mulhrs}");
    integers("ph{add,sub}{,s}");
    integers("p{sll,srl,sra,rol,ror,shld,shrd}{,v}");
    integers("p{rot,sha,shl}");
    integers("pmacs{,s}{w,d}", 2);
    const auto widening = [&](std::uint8_t bits, std::uint8_t per_lane, std::string_view words) {
      list({integer, Precision::none, false, bits, per_lane}, words);
    };
    widening(64, 1, "{,v}pmul{,u}dq vph{add,addu,sub}dq");
    widening(32, 1, "vph{add,addu,sub}wd");
    widening(16, 1, "vph{add,addu,sub}bw");
    widening(64, 2, "vpmadd52{l,h}uq vpmacs{,s}dq{l,h}");
    widening(16, 3, "{,v}pmaddubsw");
    widening(32, 3, "{,v}pmaddwd vphadd{,u}bd");
    widening(64, 3, "vphadd{,u}wq");
    widening(32, 4, "vpdpwssd{,s} vpmadcs{,s}wd");
    widening(16, 7, "{,v}mpsadbw vdbpsadbw");
    widening(64, 7, "vphadd{,u}bq");
    widening(32, 8, "vpdpbusd{,s} tdpb{s,u}{s,u}d");
    widening(64, 15, "{,v}psadbw");
    widening(32, 16, "vp4dpwssd{,s}");
    widening(128, 7, "{,v}phminposuw");
    scalars(integer, "lea mulx rorx s{ar,hl,hr}x xadd");

    // An integer compare is logic, because the class `compare` can be counted as FLOPs.
    list({logic}, "cmp {,v}pcmp{,u,eq,gt}{b,w,d,q} vpcom{,u}{b,w,d,q} {,v}pcmp{e,i}str{i,m}");
    list({logic}, "popcnt crc32 vpopcnt{b,w,d,q} vpshufbitqmb vpcmov {,v}pmovmskb");
    list({logic}, "{,v}movmskp{s,d} vpmov{b,w,d,q}2m vpmovm2{b,w,d,q}");
    list({other}, "{,v}pclmulqdq");
  }

  void list_data_movement() {
    scalars(move, "{,v}mov{ss,sd,sh,w,d,q,lps,lpd,hps,hpd,ntss,ntsd,q2dq,dq2q}");
    scalars(move, "kmov{b,w,d,q} cbw cwd cwde cdq cdqe cqo enter leave xlat");
    list({move},
         "{,v}lddqu movntdqa vmaskmov{ps,pd,dqu} vpmaskmov{d,q} tile{loadd,loaddt1,stored}");
    list({move}, "tilezero");

    scalars(shuffle, "{,v}p{extr,insr}{b,w,d,q} {,v}{extract,insert}ps");
    list({shuffle}, "v{extract,insert}{f,i}{128,32x4,32x8,64x2,64x4} vshuf{f,i}{32x4,64x2}");
    list({shuffle}, "{,v}{shuf,unpckl,unpckh,blend,blendv}p{s,d} {,v}pblend{w,d,vb}");
    list({shuffle}, "{,v}pshuf{b,w,d,lw,hw} {,v}punpck{l,h}{bw,wd,dq,qdq} {,v}ps{l,r}ldq");
    list({shuffle}, "{,v}pack{ss,us}{wb,dw} {,v}palignr valign{d,q} vperm2{f,i}128 vpperm pswapd");
    list({shuffle}, "vperm{,il,il2,i2,t2}{b,w,d,q,ps,pd} vpmultishiftqb");
    list({shuffle}, "{,v}mov{hlps,lhps,ddup,shdup,sldup}");
    list({convert}, "{,v}pmov{s,z}x{bw,bd,bq,wd,wq,dq} vpmov{,s,us}{wb,db,dw,qb,qw,qd}");

    list({other}, "v{gather,scatter}pf{0,1}{d,q}p{s,d} vzero{upper,all} {ld,st}tilecfg");
    list({other}, "tilerelease {l,s}lwpcb lwp{ins,val} x{begin,end,abort,test}");
    list({other}, "clflush cpuid invpcid {l,s,m}fence mcommit m{onitor,wait}{,x} pause ud{0,1,2}");
  }

  // One word, in every floating-point format and with or without a VEX or EVEX prefix.
  void floats(Operation operation, std::string_view stem, std::uint8_t per_lane = 1) {
    const auto format = [&](char letter, Precision precision, std::uint8_t bits) {
      const std::string word = "{,v}" + std::string(stem);
      expand({operation, precision, false, bits, per_lane}, word + 'p' + letter);
      expand({operation, precision, true, bits, per_lane}, word + 's' + letter);
    };
    format('h', Precision::half, 16);
    format('s', Precision::single, 32);
    format('d', Precision::dual, 64);
  }

  // One word, in every integer lane size.
  void integers(std::string_view stem, std::uint8_t per_lane = 1) {
    std::uint8_t bits = 8;
    for (const char letter : {'b', 'w', 'd', 'q'}) {
      expand({integer, Precision::none, false, bits, per_lane},
             "{,v}" + std::string(stem) + letter);
      bits *= 2;
    }
  }

  void scalars(Operation operation, std::string_view words) {
    list({operation, Precision::none, true}, words);
  }

  void list(const Meaning& meaning, std::string_view words) {
    for_each_part(words, ' ', [&](std::string_view word) { expand(meaning, std::string(word)); });
  }

  void expand(const Meaning& meaning, const std::string& word) {
    const std::size_t open = word.find('{');
    if (open == std::string::npos) {
      const auto found = by_name_.find(word);
      if (found != by_name_.end()) meanings_[found->second] = meaning;
      return;
    }
    const std::size_t length = word.find('}', open) + 1 - open;
    for_each_part(std::string_view(word).substr(open + 1, length - 2), ',',
                  [&](std::string_view choice) {
                    expand(meaning, std::string(word).replace(open, length, choice));
                  });
  }

  template <typename Visit>
  static void for_each_part(std::string_view text, char separator, const Visit& visit) {
    for (std::size_t start = 0; start <= text.size();) {
      const std::size_t end = std::min(text.find(separator, start), text.size());
      visit(text.substr(start, end - start));
      start = end + 1;
    }
  }

  std::unordered_map<std::string_view, ZydisMnemonic> by_name_;
  std::array<std::optional<Meaning>, ZYDIS_MNEMONIC_MAX_VALUE + 1> meanings_;
};

}  // namespace

std::optional<Meaning> meaning_of(const Instruction& instruction) {
  static const MnemonicTable table;
  const ZydisDecodedInstruction& info = instruction.info;
  // The string instructions movsd and cmpsd share their mnemonics with SSE2 instructions.
  if (info.meta.category == ZYDIS_CATEGORY_STRINGOP) {
    const bool compares = (info.attributes & ZYDIS_ATTRIB_ACCEPTS_REPE) != 0;
    return Meaning{compares ? logic : move};
  }
  if (const std::optional<Meaning>& listed = table[info.mnemonic]) return listed;
  if (const std::optional<Operation> operation = operation_of(info.meta.category)) {
    return Meaning{*operation};
  }
  return std::nullopt;
}

}  // namespace eaves::x86
