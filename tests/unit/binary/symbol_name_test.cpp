#include "binary/symbol_name.hpp"

#include <gtest/gtest.h>

namespace eaves::binary {
namespace {

void expect_symbol(std::string_view symbol, std::string_view base, Piece piece) {
  EXPECT_EQ(parse_symbol(symbol).base, base) << symbol;
  EXPECT_EQ(parse_symbol(symbol).piece, piece) << symbol;
}

void expect_function(std::string_view symbol, std::string_view name, std::string_view parameters) {
  const Function function = function_named(parse_symbol(symbol).base);
  EXPECT_EQ(function.name, name);
  EXPECT_EQ(function.parameters, parameters);
}

TEST(SymbolName, CompilerMadeSuffixesComeOff) {
  expect_symbol("solve.cold", "solve", Piece::cold);
  expect_symbol("solve.part.0.cold", "solve", Piece::cold);
  expect_symbol("solve.constprop.0.isra.0", "solve", Piece::copy);
  expect_symbol("solve.part.0.constprop.1", "solve", Piece::part);
  expect_symbol("solve.lto_priv.0", "solve", Piece::whole);
  expect_symbol("_Z5solvev._omp_fn.2", "_Z5solvev", Piece::outlined);
  expect_symbol("solve.omp_outlined_debug__", "solve", Piece::outlined);
  expect_symbol("contained.0", "contained", Piece::whole);
  expect_symbol("contained.1.isra.0", "contained", Piece::copy);
  expect_symbol("memcpy@@GLIBC_2.14", "memcpy", Piece::whole);
}

TEST(SymbolName, OtherDotsStay) {
  expect_symbol("main.coldStart", "main.coldStart", Piece::whole);
  expect_symbol("main.run.func1.2", "main.run.func1.2", Piece::whole);
  expect_symbol(".omp_outlined..3", ".omp_outlined..3", Piece::outlined);
}

TEST(SymbolName, ParametersAreKeptApart) {
  expect_function("_ZNK2ns4Grid2atEid", "ns::Grid::at", "(int, double) const");
  expect_function("_ZN12_GLOBAL__N_14stepEv", "(anonymous namespace)::step", "()");
  expect_function("_Z5applyPFviE", "apply", "(void (*)(int))");
  expect_function("_Z4nameB5cxx11v", "name", "()");
}

TEST(SymbolName, ATemplateLosesItsReturnType) {
  expect_function("_Z3dotIdEjT_", "dot<double>", "(double)");
  expect_function("_Z4makeIiESt4pairIT_S1_Ev", "make<int>", "()");
  expect_function("_ZltIiEb3BoxIT_ES2_", "operator< <int>", "(Box<int>, Box<int>)");
  expect_function("_ZN3BoxcvT_IiEEv", "Box::operator int<int>", "()");
}

TEST(SymbolName, OperatorsAndLambdas) {
  expect_function("_Znwm", "operator new", "(unsigned long)");
  expect_function("_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()", "(int) const");
}

// The names of Rust are those that `c++filt --no-verbose` gives.
TEST(SymbolName, RustNamesHaveNoHash) {
  expect_function("_ZN4heat4step17h0123456789abcdefE", "heat::step", "");
  expect_function("_ZN38_$LT$grid..part..Cell$u20$as$u20$T$GT$4area17h0123456789abcdefE.llvm.42",
                  "<grid::part::Cell as T>::area", "");
  expect_function("_RNvNtCs1234_4heat6solver4step", "heat::solver::step", "");
  expect_function("_RINvCs1234_4heat3sumdEB2_", "heat::sum::<f64>", "");
  expect_function("_Rb_tree_increment", "_Rb_tree_increment", "");
}

TEST(SymbolName, FlangNames) {
  expect_function("_QPsolve", "solve", "");
  expect_function("_QMheat_2dPstep", "heat_2d::step", "");
  expect_function("_QMheatFstepPinner", "heat::step::inner", "");
  expect_function("_QMheatSimplPhelper", "heat.impl::helper", "");
  expect_function("_QMheatPstep..omp_par.1", "heat::step", "");
  expect_function("_QQmain", "MAIN__", "");
  expect_function("_Qx", "_Qx", "");
}

TEST(SymbolName, ThePartsOfACoroutineHaveItsName) {
  expect_function("_ZN3sim3runEPZNS_3runEiE19_ZN3sim3runEi.Frame.actor.cold", "sim::run", "(int)");
  expect_function("_ZN3sim3runEi.resume", "sim::run", "(int)");
  expect_symbol("runtime.resume", "runtime.resume", Piece::whole);
}

TEST(SymbolName, Variables) {
  EXPECT_EQ(variable_named("table.0"), "table");
  EXPECT_EQ(variable_named("_ZN7physics5fieldE"), "physics::field");
  EXPECT_EQ(variable_named("__heat.impl_MOD_grid"), "heat.impl::grid");
  EXPECT_EQ(variable_named("_QMheatEgrid"), "heat::grid");
  EXPECT_EQ(variable_named("_ZN4heat4GRID17h0123456789abcdefE"), "heat::GRID");
}

TEST(SymbolName, FortranAndPlainNames) {
  expect_function("__heat_solver_MOD_step", "heat_solver::step", "");
  expect_function("dgemm_", "dgemm_", "");
  expect_function("_Znot_mangled", "_Znot_mangled", "");
}

}  // namespace
}  // namespace eaves::binary
