#include "analysis/account.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/compiler_options.hpp"

namespace eaves::analysis {
namespace {

using enum Limit;

Account of(double time, std::initializer_list<std::pair<Limit, double>> times) {
  Demands demands;
  for (const auto& [limit, ns] : times) demands[limit].ns = ns;
  return account_for(time, demands);
}

RC_GTEST_PROP(Account, PartsAddUpToTheTime,
              (std::array<std::uint8_t, 10> times, std::uint8_t time)) {
  Demands demands;
  for (std::size_t i = 0; i < times.size(); ++i) demands[static_cast<Limit>(i)].ns = times[i] / 4.0;
  const Account account = account_for(time, demands);
  double sum = 0;
  for (const double part : {account.kernel_ns, account.core_ns, account.branch_ns,
                            account.memory_ns, account.unexplained_ns}) {
    RC_ASSERT(part > -1e-9);
    sum += part;
  }
  RC_ASSERT(std::abs(sum - time) < 1e-9);
  RC_ASSERT(account.saved_by(account.demands) < 1e-9);
}

TEST(Account, WhatIsLeftIsNotSharedOut) {
  const Account account = of(100, {{throughput, 30}, {page_faults, 10}});
  EXPECT_DOUBLE_EQ(account.core_ns, 30);
  EXPECT_DOUBLE_EQ(account.unexplained_ns, 60);
  EXPECT_EQ(account.limit, unknown);
  EXPECT_LT(account.saved_with_core(0), 0.4);
}

TEST(Account, TheCopiesTellTheCoresLimitsApart) {
  EXPECT_EQ(of(100, {{throughput, 25}, {divider, 25}, {dependency_chain, 100}}).limit,
            dependency_chain);
  EXPECT_EQ(of(100, {{throughput, 25}, {divider, 95}, {dependency_chain, 100}}).limit, divider);
  EXPECT_EQ(of(100, {{throughput, 95}, {divider, 95}, {dependency_chain, 100}}).limit, throughput);
}

TEST(Account, TheNextLimitTakesOver) {
  const Account chained = of(100, {{throughput, 25}, {divider, 50}, {dependency_chain, 100}});
  EXPECT_NEAR(chained.saved_by_scaling(dependency_chain, 0), 0.5, 1e-9);

  const Account streaming = of(100, {{throughput, 40}, {bandwidth, 100}});
  EXPECT_EQ(streaming.limit, bandwidth);
  EXPECT_LT(streaming.saved_with_core(5), 0.01);
  EXPECT_NEAR(streaming.saved_by_scaling(bandwidth, 0), 0.6, 0.01);
}

TEST(Account, StallsGetOnlyWhatTheCopyLeaves) {
  const Account account = of(100, {{throughput, 90}, {branches, 500}});
  EXPECT_EQ(account.limit, throughput);
  EXPECT_DOUBLE_EQ(account.branch_ns, 10);
}

TEST(CompilerOptions, KnowsWhatAnOptionImplies) {
  const CompilerOptions fast("GNU C17 12.2.0 -march=znver3 --param=l1-cache-size=48 -O1 -Ofast");
  for (const char* option : {"-O2", "-O3", "-march=native", "-ffast-math", "-fno-math-errno"})
    EXPECT_TRUE(fast.has(option)) << option;
  const CompilerOptions plain("GNU Fortran2008 12.2.0 -mtune=generic -march=x86-64 -O3 -O2");
  for (const char* option : {"-O3", "-march=native", "-ffast-math"})
    EXPECT_FALSE(plain.has(option)) << option;
  EXPECT_FALSE(CompilerOptions("Debian clang version 14.0.6").are_recorded());
}

}  // namespace
}  // namespace eaves::analysis
