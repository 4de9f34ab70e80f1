#include "collect/catalog.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/file.hpp"
#include "collect/source/python_names.hpp"

namespace eaves::collect {
namespace {

using ModuleKind = profile::Module::Kind;
using FunctionKind = profile::Function::Kind;

// About as many bytes of code run in the time that one byte of a debug file takes to read.
constexpr std::uint64_t code_bytes_per_debug_byte = 500;

// A build of thousands of short-lived programs could otherwise have a note for each.
constexpr std::size_t max_notes = 50;

}  // namespace

profile::ModuleId Catalog::module(const binary::Identity& identity, ModuleKind kind) {
  profile::ModuleId& id = modules_[identity];
  if (!id) {
    id = profile_.modules.add({.path = identity.path, .kind = kind});
    sources_.add({identity});
  }
  return id;
}

profile::ModuleId Catalog::mapped_module(const capture::Module& file) {
  return module({file.path, file.size, file.modified_ns, file.is_lineless},
                file.path == vdso_path ? ModuleKind::vdso : ModuleKind::file);
}

profile::ModuleId Catalog::generated_module() {
  return module({"[generated]"}, ModuleKind::generated);
}

profile::ModuleId Catalog::generated_module(std::unique_ptr<binary::Binary> binary) {
  sources_.add({.binary = std::move(binary)});
  return profile_.modules.add({.path = "[generated]", .kind = ModuleKind::generated});
}

void Catalog::add_effort(profile::ModuleId module, std::uint64_t code_bytes_executed) {
  sources_[module].effort += code_bytes_executed;
}

binary::Binary* Catalog::binary_of(profile::ModuleId module) {
  Source& source = sources_[module];
  if (!source.binary && profile_.modules[module].kind != ModuleKind::generated) {
    source.binary = std::make_unique<binary::Binary>(source.identity,
                                                     source.effort / code_bytes_per_debug_byte);
    profile_.modules[module].build_id = source.binary->build_id();
  }
  return source.binary.get();
}

Site Catalog::site(const binary::Position& position) {
  if (position.file == nullptr || position.line == 0) return {};
  profile::FileId& file = files_by_pointer_[position.file];
  if (!file) {
    profile::FileId& shared = files_[*position.file];
    if (!shared) {
      using enum profile::File::Text;
      const bool is_there = access(position.file->c_str(), R_OK) == 0;
      shared = profile_.files.add({.path = *position.file, .text = is_there ? present : unknown});
    }
    file = shared;
  }
  return {{file, position.line}, position.column};
}

profile::FunctionId Catalog::function(profile::ModuleId module, const binary::Function& function,
                                      FunctionKind kind) {
  const std::string aliases = fmt::to_string(fmt::join(function.aliases, "\n"));
  profile::FunctionId& id = functions_[fmt::format(
      "{}\n{}\n{}\n{}\n{}\n{}", module.index, function.name, function.parameters,
      function.private_to, function.is_known_by_line ? function.position.line : 0, aliases)];
  if (!id) {
    id = profile_.functions.add({.name = function.name,
                                 .parameters = function.parameters,
                                 .module = module,
                                 .location = site(function.position).location,
                                 .aliases = aliases,
                                 .kind = kind});
  }
  return id;
}

profile::FunctionId Catalog::unnamed_function(profile::ModuleId module, Address entry) {
  const profile::Module& its = profile_.modules[module];
  if (its.kind == ModuleKind::generated) return function(module, {its.path}, FunctionKind::unnamed);
  const std::string file =
      its.kind == ModuleKind::vdso ? "vdso" : its.path.substr(its.path.rfind('/') + 1);
  return function(module, {fmt::format("[{}+{:#x}]", file, entry)}, FunctionKind::unnamed);
}

profile::FunctionId Catalog::mpi_function(profile::ModuleId module, const std::string& name) {
  const profile::FunctionId id = function(module, {name});
  profile::Function& row = profile_.functions[id];
  if (!std::exchange(row.is_mpi, true)) row.is_collective = profile::is_collective(name);
  return id;
}

profile::FunctionId Catalog::python_function(const capture::PythonFunction& python) {
  const std::string& file = *python_files_.insert(python.file).first;
  const profile::FunctionId id = function(
      module({std::string(profile::interpreter_row.name)}, ModuleKind::stand_in),
      {.name = python.is_qualified ? python.name : qualified_python_name(python),
       .position = {file.empty() || file.starts_with('<') ? nullptr : &file, python.first_line},
       .private_to = file,
       .is_known_by_line = true});
  profile_.functions[id].is_python = true;
  return id;
}

profile::FunctionId Catalog::stand_in(const profile::StandIn& row) {
  const std::string name(row.name);
  return function(module({name}, row.module_kind), {name}, row.kind);
}

profile::FunctionId Catalog::region(std::string_view name) {
  return function(module({"[regions]"}, ModuleKind::stand_in), {profile::region_row(name)},
                  FunctionKind::region);
}

profile::LoopId Catalog::loop(const profile::Loop& loop) {
  profile::LoopId& id = loops_[{loop.module, loop.offset}];
  if (!id) id = profile_.loops.add(loop);
  return id;
}

void Catalog::note(const std::string& sentence) {
  std::vector<std::string>& notes = profile_.run.notes;
  if (notes.size() > max_notes || std::ranges::find(notes, sentence) != notes.end()) return;
  notes.push_back(notes.size() < max_notes ? sentence : "Further notes are left out.");
}

void Catalog::date_files() {
  for (const Source& source : sources_) {
    if (!source.binary) continue;
    for (const auto& [path, digests] : source.binary->source_digests()) {
      const auto known = files_.find(path);
      if (known == files_.end()) continue;
      profile::File& file = profile_.files[known->second];
      const std::int64_t built_ns = source.identity.modified_ns;
      if (digests.empty() && (file.built_ns == 0 || built_ns < file.built_ns))
        file.built_ns = built_ns;
      for (const std::string& digest : digests) {
        if (file.md5.find(digest) == std::string::npos) file.md5 += digest;
      }
    }
  }
}

void Catalog::add_producers() {
  std::vector<profile::Producer>& producers = profile_.producers;
  for (const profile::Disassembly& row : profile_.disassembly) {
    binary::Binary* binary = row.module ? sources_[row.module].binary.get() : nullptr;
    const std::string_view text = binary ? binary->producer_at(row.offset) : "";
    const bool goes_on = !producers.empty() && producers.back().module == row.module;
    if (text != (goes_on ? std::string_view(producers.back().text) : ""))
      producers.push_back({row.module, row.offset, std::string(text)});
  }
}

void Catalog::note_problems() {
  for (const Source& source : sources_) {
    if (!source.binary) continue;
    for (const std::string& sentence : source.binary->notes()) note(sentence);
  }
}

}  // namespace eaves::collect
