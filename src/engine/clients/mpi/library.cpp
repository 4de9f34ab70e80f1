#include "engine/clients/mpi/library.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "engine/code/module.hpp"

namespace eaves::engine::mpi {
namespace {

struct Symbol {
  std::string_view name;  // without the P of the profiling interface
  Address address;
  bool is_profiling;
  std::string key;
  bool is_c;
  bool is_f08;
};

// MPI_Send, PMPI_Send, MPI_SEND, pmpi_send__, MPI_Send_f08, pmpir_send_f08ts_ and so on.
Symbol parse(std::string_view name, Address address) {
  const bool is_profiling = name.starts_with('P') || name.starts_with('p');
  name = name.substr(is_profiling ? 1 : 0);
  name = name.substr(0, name.find('@'));
  std::string key = lower_case(name);
  if (is_profiling && key.starts_with("mpir_")) key.erase(3, 1);
  key.erase(key.find_last_not_of('_') + 1);
  const bool is_large = strip(key, "_large");
  const bool is_f08 = strip(key, "_f08ts") || strip(key, "_f08");
  if (!is_f08) strip(key, "_f");
  strip(key, "_cptr");
  if (is_large) key += "_c";
  const bool is_c = name.starts_with("MPI") && key.size() == name.size() &&
                    std::ranges::any_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  return {name, address, is_profiling, std::move(key), is_c, is_f08};
}

}  // namespace

void Library::add(const Module& module, const ElfImage& image, const capture::Module& file) {
  std::vector<Symbol> symbols;
  bool is_open_mpi = false;
  bool is_mpich = false;
  image.for_each_function([&](std::string_view name, Range range) {
    is_open_mpi = is_open_mpi || name.starts_with("ompi_");
    is_mpich = is_mpich || name.starts_with("MPIR_");
    if (may_be_mpi(name)) symbols.push_back(parse(name, file.bias + range.begin));
  });

  std::set<Address> profiling;
  for (const Symbol& symbol : symbols) {
    if (!symbol.is_profiling) continue;
    profiling.insert(symbol.address);
    if (!symbol.is_c) continue;
    const std::string_view bare = symbol.name.substr(symbol.name.find('_') + 1);
    functions_[symbol.key] = {std::string(symbol.name), symbol.address, module.id(),
                              operation_named(bare), callbacks_of(bare)};
    // A library for the ABI of MPI 5 has an implementation's symbols, but not its constants.
    if (bare != "Comm_rank") continue;
    if (file.path.find("libmpi_abi") != std::string::npos)
      abi = is_mpich ? &standard_abi : abi;
    else
      abi = is_open_mpi ? &open_mpi : is_mpich ? &mpich : abi;
  }
  if (!profiling.empty()) own_.insert(&module);

  // A C program is free to have an mpi_init() of its own, but that has no profiling alias.
  for (Symbol& symbol : symbols)
    if (symbol.is_c || symbol.is_f08 || profiling.contains(symbol.address))
      entries_.try_emplace({&module, symbol.address}, Spelling{std::move(symbol.key), symbol.is_c});
}

Library::Entry Library::entry_of(const Routine& routine) const {
  const auto entry = entries_.find({routine.module, routine.entry});
  if (entry == entries_.end()) return {};
  const auto function = functions_.find(entry->second.key);
  return function == functions_.end() ? Entry{} : Entry{&function->second, entry->second.is_c};
}

const Library::Function* Library::function_named(std::string_view name) const {
  const auto found = functions_.find(lower_case(name));
  return found == functions_.end() ? nullptr : &found->second;
}

}  // namespace eaves::engine::mpi
