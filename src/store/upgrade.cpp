#include "store/upgrade.hpp"

#include <string_view>
#include <vector>

#include "profile/names.hpp"

namespace eaves::store {
namespace {

using profile::Function;
using profile::Module;

Module::Kind kind_of(const Module& module) {
  if (module.path == "[vdso]") return Module::Kind::vdso;
  if (module.path == "[kernel]") return Module::Kind::kernel;
  if (module.path == "[generated]") return Module::Kind::generated;
  return module.path.starts_with('[') ? Module::Kind::stand_in : Module::Kind::file;
}

Function::Kind kind_of(const Function& function, Module::Kind module) {
  if (!function.name.starts_with('[')) return Function::Kind::named;
  if (function.name == "[eaves]") return Function::Kind::overhead;
  if (function.name.starts_with("[region ")) return Function::Kind::region;
  const bool has_code = module != Module::Kind::stand_in && module != Module::Kind::kernel;
  return has_code ? Function::Kind::unnamed : Function::Kind::stand_in;
}

// Turns the notes on names that --only did not find into fields. Nothing depends on the notes about
// omissions, so those stay as they are.
void upgrade_notes(profile::Run& run) {
  constexpr std::string_view before = "--only found no function or region '";
  constexpr std::string_view after = "' in what was measured";
  std::erase_if(run.notes, [&](std::string_view note) {
    const std::size_t end = note.find(after, before.size());
    if (!note.starts_with(before) || end == std::string_view::npos) return false;
    run.unmatched.emplace_back(note.substr(before.size(), end - before.size()));
    run.only_is_ignored = note.substr(end + after.size()).starts_with(", so it left nothing out");
    return true;
  });
}

}  // namespace

void upgrade_from_version_1(profile::Profile& profile) {
  upgrade_notes(profile.run);
  for (Module& module : profile.modules) module.kind = kind_of(module);
  for (Function& function : profile.functions) {
    function.kind = kind_of(
        function, function.module ? profile.modules[function.module].kind : Module::Kind::file);
    function.is_collective = function.is_mpi && profile::is_collective(function.name);
  }
  // A file that has excerpts was there when the program ran.
  for (const profile::Excerpt& excerpt : profile.excerpts) {
    if (excerpt.location.file)
      profile.files[excerpt.location.file].text = profile::File::Text::present;
  }
}

}  // namespace eaves::store
