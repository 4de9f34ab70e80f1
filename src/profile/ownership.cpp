#include "profile/ownership.hpp"

#include <algorithm>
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
  return holds_any(path, {"/site-packages/", "/dist-packages/", "conda/", "conda3/", "/miniforge3/",
                          "/opt/spack/", "/.cargo/registry/", "/.rustup/", "/go/pkg/mod/",
                          "/.conan2/", "/vcpkg_installed/"});
}

}  // namespace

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

bool is_users(const Profile& profile, FunctionId function, Location location) {
  const ModuleId module = profile.functions[function].module;
  return module && location.file && location.line != 0 &&
         is_users(profile.modules[module], profile.files[location.file]);
}

}  // namespace eaves::profile
