#include "binary/symbol_name.hpp"

#include <gtest/gtest.h>

namespace eaves::binary {
namespace {

void expect_symbol(std::string_view symbol, std::string_view base, Piece piece) {
  EXPECT_EQ(parse_symbol(symbol).base, base) << symbol;
  EXPECT_EQ(parse_symbol(symbol).piece, piece) << symbol;
}

void expect_function(std::string_view symbol, std::string_view name, std::string_view parameters) {
  EXPECT_EQ(function_named(symbol).name, name);
  EXPECT_EQ(function_named(symbol).parameters, parameters);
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

TEST(SymbolName, FortranAndPlainNames) {
  expect_function("__heat_solver_MOD_step", "heat_solver::step", "");
  expect_function("dgemm_", "dgemm_", "");
  expect_function("_Znot_mangled", "_Znot_mangled", "");
}

}  // namespace
}  // namespace eaves::binary
