#include "profile/ownership.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>

namespace eaves::profile {
namespace {

using Parts = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view path, Parts roots) {
  return std::ranges::any_of(roots, [&](auto root) { return path.starts_with(root); });
}

bool holds_any(std::string_view path, Parts folders) {
  return std::ranges::any_of(
      folders, [&](auto folder) { return path.find(folder) != std::string_view::npos; });
}

bool is_in_package(std::string_view path) {
  return holds_any(path, {"/lib/python3.", "/site-packages/", "/dist-packages/", "conda/",
                          "conda3/", "/miniforge3/", "/opt/spack/", "/.cargo/registry/",
                          "/.rustup/", "/go/pkg/mod/", "/.conan2/", "/vcpkg_installed/"});
}

}  // namespace

Runtime runtime_of(std::string_view function, const Module& module) {
  const std::string_view file = std::string_view(module.path).substr(module.path.rfind('/') + 1);
  if (starts_with_any(function, {"MPI_", "PMPI_", "MPIX_"}) ||
      starts_with_any(file, {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libmpicxx", "mca_",
                             "libmca_", "libopen-pal", "libopen-rte", "libpmi", "libucp.",
                             "libucs.", "libuct.", "libucm.", "libfabric."})) {
    return Runtime::mpi;
  }
  if (starts_with_any(function, {"GOMP_", "gomp_", "__kmp"}) ||
      starts_with_any(file, {"libgomp", "libomp.", "libomp-", "libomp5", "libiomp"})) {
    return Runtime::openmp;
  }
  if (module.kind == Module::Kind::vdso || module.kind == Module::Kind::kernel ||
      starts_with_any(file, {"libc.", "libc-", "ld-", "ld.so", "libm.", "libm-", "libmvec",
                             "libpthread", "libdl.", "librt.", "libnss_", "libgcc_s", "libstdc++",
                             "libc++", "libgfortran", "libquadmath"})) {
    return Runtime::system;
  }
  return Runtime::none;
}

bool is_math_function(std::string_view name) {
  constexpr std::array<std::string_view, 31> names{
      "acos", "acosh", "asin", "asinh",  "atan",   "atan2", "atanh", "cbrt",
      "cexp", "cos",   "cosh", "cpow",   "erf",    "erfc",  "exp",   "exp10",
      "exp2", "expm1", "fmod", "hypot",  "lgamma", "log",   "log10", "log1p",
      "log2", "pow",   "sin",  "sincos", "sinh",   "tan",   "tanh"};
  for (const std::string_view prefix : {"__", "ieee754_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"_fma", "_fma4", "_avx", "_sse2"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return std::ranges::any_of(names, [&](std::string_view plain) {
    const std::string_view rest = name.substr(std::min(plain.size(), name.size()));
    return name.starts_with(plain) && (rest.empty() || rest == "f" || rest == "l");
  });
}

bool is_application(std::string_view function, const Module& module) {
  return module.kind == Module::Kind::file && runtime_of(function, module) == Runtime::none;
}

bool is_installed(std::string_view path) {
  // Containers often build the user's program in /usr/src.
  if (path.starts_with("/usr/src/")) return false;
  return is_in_package(path) || starts_with_any(path, {"/usr/", "/lib/", "/lib64/", "/bin/",
                                                       "/sbin/", "/opt/", "/snap/", "/nix/"});
}

bool is_library_source(std::string_view path) {
  // A program in /opt or /usr/local may have been built there, so only headers count in those.
  return is_in_package(path) || (is_installed(path) && holds_any(path, {"/include/"})) ||
         starts_with_any(path, {"/usr/lib", "/usr/local/go/", "/rustc/", "/rust/deps/"}) ||
         holds_any(path, {"/include/c++/", "/Eigen/src/", "/_deps/", "/third_party/"});
}

bool is_users(const Module& module, const File& file) {
  return !is_library_source(file.path) &&
         (file.text >= File::Text::present || !is_installed(module.path));
}

bool is_users_script(const File& file) {
  return file.text >= File::Text::present && !is_library_source(file.path);
}

bool is_users(const Profile& profile, FunctionId function, Location location) {
  const ModuleId module = profile.functions[function].module;
  return module && location.file && location.line != 0 &&
         is_users(profile.modules[module], profile.files[location.file]);
}

bool is_compiled_by_user(const Provenance& code) {
  if (!is_application(code.function, *code.module)) return false;
  if (code.file != nullptr && is_users(*code.module, *code.file)) return true;
  // Code from a static library has no lines, even if the rest of its module has. Where nothing has
  // lines, its name may give it away.
  const bool is_linked_in =
      !code.has_line &&
      (code.module_has_lines || code.function.starts_with('_') || is_math_function(code.function));
  return !is_linked_in && !is_installed(code.module->path);
}

}  // namespace eaves::profile
