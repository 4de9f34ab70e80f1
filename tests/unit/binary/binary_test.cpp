// Compiles small programs, and asks about every byte of their code.
#include "binary/binary.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "sandbox.hpp"

namespace eaves::binary {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;

constexpr const char* inlining_source = R"(volatile int sink;
__attribute__((always_inline)) static inline void leaf(void) { sink++; }
__attribute__((always_inline)) static inline void middle(void) {
  leaf();
}
int main(void) {
  middle();
  leaf();
}
)";

class BinaryTest : public Sandbox {
 protected:
  void shell(const std::string& command) {
    ASSERT_EQ(std::system(fmt::format("cd '{}' && {}", root.string(), command).c_str()), 0);
  }

  Identity identity() {
    const struct stat status = ElfFile::open(root / "a.out")->status();
    return {root / "a.out", static_cast<std::uint64_t>(status.st_size),
            status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
  }

  // Each function, as "name(parameters)", and each inline stack, as "outer:CALL_LINE>inner:LINE".
  std::set<std::string> survey(Binary& binary) {
    std::set<std::string> found;
    const GElf_Shdr text = ElfFile::open(root / "a.out")->section_named(".text")->header;
    for (Address address = text.sh_addr; address < text.sh_addr + text.sh_size; ++address) {
      const auto function = binary.function_at(address, binary.symbols().find(address));
      if (!function) continue;
      found.insert(function->name + function->parameters);
      const Place place = binary.place_of(address);
      std::string stack = fmt::format(":{}", place.position.line);
      for (const Inlining* copy = place.inlining; copy != nullptr; copy = copy->parent) {
        stack = fmt::format(":{}>{}{}", copy->call.line, copy->function->name, stack);
      }
      found.insert(function->name + stack);
    }
    return found;
  }

  std::set<std::string> survey() {
    Binary binary(identity());
    auto found = survey(binary);
    EXPECT_THAT(binary.notes(), IsEmpty());
    return found;
  }
};

class EveryFormat : public BinaryTest, public testing::WithParamInterface<const char*> {};

TEST_P(EveryFormat, GivesTheSameInlineStacks) {
  write("a.c", inlining_source);
  shell(fmt::format("{} -O1 -c a.c && {} -O1 a.o", GetParam(), GetParam()));
  EXPECT_THAT(survey(), IsSupersetOf({"main:7>middle:4>leaf:2", "main:8>leaf:2"}));
}

INSTANTIATE_TEST_SUITE_P(, EveryFormat,
                         testing::Values("gcc -gdwarf-4", "gcc -gdwarf-5 -gz", "gcc -g -flto",
                                         "gcc -g -gsplit-dwarf", "gcc -gdwarf-4 -gsplit-dwarf",
                                         "clang -gdwarf-4", "clang -gdwarf-5",
                                         "clang -g -gsplit-dwarf", "clang -gline-tables-only"));

TEST_F(BinaryTest, PathsAreAbsoluteAndNormal) {
  write("src/a.c", inlining_source);
  for (const char* compiler : {"gcc", "clang", "gcc -gsplit-dwarf", "clang -gsplit-dwarf"}) {
    shell(fmt::format("mkdir -p out && cd out && {} -g -c ../src/a.c && gcc a.o -o ../a.out",
                      compiler));
    Binary binary(identity());
    Address address = 0;
    while (address < 0x10000 && binary.place_of(address).position.line == 0) ++address;
    ASSERT_LT(address, 0x10000) << compiler;
    EXPECT_EQ(*binary.place_of(address).position.file, root / "src/a.c") << compiler;
    EXPECT_EQ(binary.function_at(address, nullptr)->position.file,
              binary.place_of(address).position.file)
        << compiler;
  }
}

TEST_F(BinaryTest, DwzFilesAreFollowedAndChecked) {
  write("a.c", inlining_source);
  const std::string compile = "gcc -g -O1 -include stdio.h -fno-eliminate-unused-debug-types a.c";
  shell(compile + " && cp a.out b.out && dwz -m shared.debug a.out b.out");
  EXPECT_THAT(survey(), Contains("main:7>middle:4>leaf:2"));

  shell(compile + " -Dleaf=other -o c && cp c d && dwz -m shared.debug c d");
  Binary binary(identity());
  EXPECT_THAT(survey(binary), Contains("main:0"));
  EXPECT_THAT(binary.notes(), ElementsAre(HasSubstr("from another build")));
}

TEST_F(BinaryTest, AMissingDwoFileLeavesSymbolsAndLines) {
  write("a.c", inlining_source);
  shell("gcc -g -O1 -gsplit-dwarf a.c && rm *.dwo");
  Binary binary(identity());
  EXPECT_THAT(survey(binary), Contains("main:2"));
  EXPECT_THAT(binary.notes(), ElementsAre(HasSubstr(".dwo")));
}

// gcc gives these no linkage name.
TEST_F(BinaryTest, PrivateCppFunctionsAreQualified) {
  write("a.cpp", R"(namespace ns { namespace {
struct Grid { template <typename T> void fill(T) {} };
} }
static void norm(const double*) {}
static void norm(int&) {}
int main(int argc, char**) {
  auto twice = [](int x) { return 2 * x; };
  int x = twice(argc);
  norm(x), norm(nullptr), ns::Grid().fill(1.0);
})");
  shell("g++ -g a.cpp");
  EXPECT_THAT(survey(), IsSupersetOf({"ns::(anonymous namespace)::Grid::fill<double>(double)",
                                      "norm(double const*)", "norm(int&)",
                                      "main::{lambda#1}::operator()(int)"}));
}

TEST_F(BinaryTest, IntrinsicsArePartOfTheirCaller) {
  write("a.c", R"(#include <emmintrin.h>
volatile __m128d x;
int main(void) {
  x = _mm_add_pd(x, x);
})");
  shell("gcc -g -O1 a.c");
  EXPECT_THAT(survey(), Not(Contains(HasSubstr("_mm_add_pd"))));
  EXPECT_THAT(survey(), Contains("main:4"));
}

TEST_F(BinaryTest, AnOpenMpBodyHasItsFunctionsName) {
  write("a.cpp", R"(volatile int sink;
namespace ns { void work(int) {
#pragma omp parallel
  sink = 1;
} }
int main() { ns::work(1); })");
  shell("g++ -g -O1 -fopenmp a.cpp");
  EXPECT_THAT(survey(), Contains("ns::work:4"));
  EXPECT_THAT(survey(), Not(Contains(HasSubstr("_omp_fn"))));
}

TEST_F(BinaryTest, UnnamedCodeIsNotGivenToTheNearestExport) {
  write("a.c", R"(void exported(void) {}
static void hidden(void) {}
void (*pointer)(void) = hidden;
)");
  shell("gcc -shared -fPIC -nostdlib -s a.c");
  const Binary binary(identity());
  const GElf_Shdr text = ElfFile::open(root / "a.out")->section_named(".text")->header;
  EXPECT_STREQ(binary.symbols().find(text.sh_addr)->name, "exported");
  EXPECT_EQ(binary.symbols().find(text.sh_addr + text.sh_size - 1), nullptr);
}

TEST_F(BinaryTest, EmbeddedSymbolsAddToTheExportedOnes) {
  write("a.c", R"(static void hidden(void) {}
void exported(void) { hidden(); }
)");
  shell(
      "gcc -shared -fPIC a.c && objcopy --only-keep-debug -S -K hidden a.out few && xz few && "
      "objcopy -S --add-section .gnu_debugdata=few.xz a.out");
  EXPECT_THAT(survey(), IsSupersetOf({"hidden", "exported"}));
}

TEST_F(BinaryTest, LineTablesAloneDoNotMergeFunctionsInSilence) {
  write("a.cpp", R"(volatile int sink;
namespace a { __attribute__((always_inline)) static inline void twin() { sink = 1; } }
namespace b { __attribute__((always_inline)) static inline void twin() { sink = 2; } }
namespace c { __attribute__((noinline)) void host() { a::twin(); b::twin(); } }
int main() { c::host(); })");
  shell("clang++ -O1 -gline-tables-only a.cpp");
  Binary binary(identity());
  EXPECT_THAT(survey(binary), Contains("c::host()"));
  EXPECT_THAT(binary.notes(), ElementsAre(HasSubstr("several: twin.")));
}

TEST_F(BinaryTest, AReplacedFileGivesNoNames) {
  write("a.c", inlining_source);
  shell("gcc -g a.c");
  Identity earlier = identity();
  --earlier.modified_ns;
  Binary binary(earlier);
  EXPECT_THAT(survey(binary), IsEmpty());
  EXPECT_THAT(binary.notes(), ElementsAre(HasSubstr("has changed")));
}

TEST(Binary, NamesTheVdsoFromOurOwnProcess) {
  const Binary binary({"[vdso]"});
  std::set<std::string> names;
  for (Address address = 0; address < 0x4000; ++address) {
    if (const Symbol* symbol = binary.symbols().find(address)) names.insert(symbol->name);
  }
  EXPECT_THAT(names, Contains("clock_gettime"));
}

}  // namespace
}  // namespace eaves::binary
