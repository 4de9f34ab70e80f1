#include "views/advice/ownership.hpp"

#include "profile/ownership.hpp"

namespace eaves::views::advising {

bool is_application(const Model& model, const Code& code) {
  if (code.kind == Code::Kind::group || !code.module) return false;
  return profile::is_application(model[code.function].bare_name, model.modules[code.module]);
}

Ownership::Ownership(const Model& model) : model_(model) {
  for (const Code& code : model.codes) {
    if (code.location.line != 0) with_lines_.insert(code.module);
  }
}

bool Ownership::is_users(const Code& code) const {
  if (code.kind == Code::Kind::group || !code.module) return false;
  const Code& function = model_[code.function];
  return profile::is_compiled_by_user(
      {.function = function.bare_name,
       .module = &model_.modules[code.module],
       .file = code.location.file ? &model_.files[code.location.file] : nullptr,
       .has_line = code.location.line != 0 || function.location.line != 0,
       .module_has_lines = with_lines_.contains(code.module)});
}

}  // namespace eaves::views::advising
