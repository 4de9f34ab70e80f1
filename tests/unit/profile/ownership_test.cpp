#include "profile/ownership.hpp"

#include <gtest/gtest.h>

#include "profile/names.hpp"

namespace eaves::profile {
namespace {

TEST(Ownership, HeadersOfLibrariesAreNotTheUsers) {
  for (const char* path : {"/usr/include/eigen3/Eigen/Core", "/home/u/gcc/include/c++/13/vector",
                           "/opt/blas/include/dot.h", "/rustc/abc/library/core/src/ptr.rs"}) {
    EXPECT_FALSE(is_users({"/home/u/app"}, {.path = path, .text = File::Text::found})) << path;
  }
}

TEST(Ownership, AnInstalledModuleIsTheUsersIfItsSourceIsThere) {
  EXPECT_TRUE(
      is_users({"/opt/app/bin/app"}, {.path = "/opt/app/a.c", .text = File::Text::present}));
  EXPECT_FALSE(is_users({"/opt/app/bin/app"}, {"/build/a.c"}));
  EXPECT_TRUE(is_users({"/usr/src/app/app"}, {"/build/include/a.h"}));
}

TEST(Names, RustAndFortranScopesMayBeShortened) {
  EXPECT_TRUE(answers_to("<heat::Grid<T> as heat::Step>::run", "run"));
  EXPECT_TRUE(answers_to("<heat::Grid<T> as heat::Step>::run", "Grid::run"));
  EXPECT_TRUE(answers_to("heat::sum::<f64>", "heat::sum"));
  EXPECT_TRUE(answers_to("heat.impl::helper", "heat::helper"));
  EXPECT_FALSE(answers_to("<heat::Grid as heat::Step>::run", "Mesh::run"));
}

}  // namespace
}  // namespace eaves::profile
