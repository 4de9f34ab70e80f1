// Gives each module, file, function and loop of a Profile one id, whichever process it ran in, and
// keeps the binaries that name them.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "binary/binary.hpp"
#include "capture/capture.hpp"
#include "profile/names.hpp"
#include "profile/ownership.hpp"
#include "profile/profile.hpp"

namespace eaves::collect {

// Where a call stands in the source. The column tells calls on one line apart.
struct Site {
  profile::Location location;
  std::uint32_t column = 0;

  auto operator<=>(const Site&) const = default;
};

class Catalog {
 public:
  explicit Catalog(profile::Profile& profile) : profile_(profile) {}

  profile::ModuleId module(const binary::Identity& identity, profile::Module::Kind kind);
  profile::ModuleId mapped_module(const capture::Module& file);
  profile::ModuleId generated_module();
  // Adds a module for generated code that `binary` describes.
  profile::ModuleId generated_module(std::unique_ptr<binary::Binary> binary);

  // The more of a module's code ran, the more debug information is worth reading for it. Call this
  // before binary_of().
  void add_effort(profile::ModuleId module, std::uint64_t code_bytes_executed);
  // Null for generated code that nothing describes.
  binary::Binary* binary_of(profile::ModuleId module);

  Site site(const binary::Position& position);
  profile::FunctionId function(profile::ModuleId module, const binary::Function& function,
                               profile::Function::Kind kind = profile::Function::Kind::named);
  profile::FunctionId unnamed_function(profile::ModuleId module, Address entry);
  profile::FunctionId mpi_function(profile::ModuleId module, const std::string& name);
  profile::FunctionId python_function(const capture::PythonFunction& python);
  [[nodiscard]] profile::FileId file_of(profile::FunctionId function) const {
    return profile_.functions[function].location.file;
  }
  profile::FunctionId stand_in(const profile::StandIn& row);
  profile::FunctionId region(std::string_view name);
  // The first description of a loop is kept.
  profile::LoopId loop(const profile::Loop& loop);

  [[nodiscard]] const std::string& name_of(profile::FunctionId function) const {
    return profile_.functions[function].name;
  }

  // `function` may be none.
  [[nodiscard]] profile::Runtime runtime_of(profile::ModuleId module,
                                            profile::FunctionId function) const {
    return profile::runtime_of(function ? name_of(function) : "", profile_.modules[module]);
  }

  // Adds a note for the user, unless the profile has it already.
  void note(const std::string& sentence);
  // Gives each file its checksum, or the time of the build, to check its text against.
  void date_files();
  // Says which compiler made each part of the disassembly.
  void add_producers();
  // Notes what the binaries could not read.
  void note_problems();

 private:
  struct Source {
    binary::Identity identity;
    std::uint64_t effort = 0;
    std::unique_ptr<binary::Binary> binary;
  };

  profile::Profile& profile_;
  Table<Source, profile::Module> sources_;
  std::map<binary::Identity, profile::ModuleId> modules_;
  std::set<std::string> python_files_;
  std::unordered_map<const std::string*, profile::FileId> files_by_pointer_;
  std::unordered_map<std::string_view, profile::FileId> files_;
  std::unordered_map<std::string, profile::FunctionId> functions_;
  std::map<std::pair<profile::ModuleId, Address>, profile::LoopId> loops_;
};

}  // namespace eaves::collect
