#include "binary/binary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/debug_places.hpp"
#include "base/file.hpp"
#include "base/words.hpp"
#include "binary/debug_file.hpp"
#include "binary/generated/jit_symbols.hpp"
#include "binary/kept_files.hpp"
#include "binary/symbol_name.hpp"
#include "x86/plt.hpp"

namespace eaves::binary {
namespace {

// Whether the symbol is an ordinary alias, and not a function that the linker folded into this one.
// A C library gives many functions weak or reserved aliases, and an indirect function shares its
// address with its resolver.
bool is_further_name(const Symbol& symbol) {
  if (symbol.is_indirect) return true;
  return (symbol.is_weak || *symbol.name == '_') && !is_mangled(parse_symbol(symbol.name).base);
}

std::vector<std::string> aliases_of(const Function& function, const Symbol& symbol,
                                    std::span<const Symbol> others) {
  std::set<std::string> names;
  const auto add = [&](const Symbol& each) {
    if (!is_further_name(each)) names.insert(function_named(parse_symbol(each.name).base).name);
  };
  if (others.empty()) return {};
  add(symbol);
  std::ranges::for_each(others, add);
  if (names.size() < 2) return {};
  // The debug information may spell the function's own name otherwise than its symbol does.
  const auto last_part = [](std::string_view name) { return name.substr(name.rfind(':') + 1); };
  if (names.erase(function.name) == 0) {
    const auto own = std::ranges::find(names, last_part(function.name), last_part);
    if (own != names.end()) names.erase(own);
  }
  return {names.begin(), names.end()};
}

}  // namespace

Binary::Binary(const Identity& identity, std::uint64_t system_dwarf_limit) {
  open(identity);
  if (!file_) return;
  build_id_ = file_->build_id();
  for (const Section& section : file_->sections()) {
    const GElf_Shdr& header = section.header;
    if (x86::is_plt_section(section.name)) {
      stubs_.add(header.sh_addr, header.sh_addr + header.sh_size, true);
    }
  }
  stubs_.sort();

  if (file_->has_dwarf()) {
    debug_info_ = std::make_unique<DebugInfo>(*file_);
  } else if (!identity.is_lineless) {
    debug_file_ = find_debug_file(*file_, notes_);
  }
  if (debug_file_ && debug_file_->has_dwarf() &&
      (!debug_file_->path().starts_with(system_debug_folder) ||
       static_cast<std::uint64_t>(debug_file_->status().st_size) <= system_dwarf_limit)) {
    debug_info_ = std::make_unique<DebugInfo>(*debug_file_);
  }
  read_symbols();
  file_->close_descriptor();
  if (debug_file_) debug_file_->close_descriptor();
}

Binary::Binary(ElfFile jit_object) : file_(std::move(jit_object)), is_jit_object_(true) {
  if (file_->has_dwarf()) debug_info_ = std::make_unique<DebugInfo>(*file_);
  read_symbols();
}

Binary::Binary(CodeList list) : symbols_(list.symbols()), list_(std::move(list)) {}

Place Binary::place_of(Address address) {
  if (list_) return {.position = list_->position_of(address)};
  return debug_info_ ? debug_info_->place_of(address) : Place{};
}

Function Binary::as_written(Function function) const {
  if (!is_jit_object_) return function;
  function.name = plain_jit_name(std::move(function.name));
  function.parameters.clear();  // all specialisations of a function are one row
  return function;
}

void Binary::open(const Identity& identity) {
  file_ = open_as_mapped(identity.path, identity.size, identity.modified_ns);
  if (identity.path == vdso_path) return;
  const char* problem = nullptr;
  if (!file_) {
    problem = ElfFile::open(identity.path) ? "has changed since the program loaded it"
                                           : "is gone or cannot be read";
  } else if (file_->is_damaged()) {
    problem = "is truncated or damaged";
  }
  if (problem != nullptr) {
    notes_.push_back(
        fmt::format("{} {}, so its code is counted by address.", identity.path, problem));
  }
}

void Binary::read_symbols() {
  const auto read = [&](const std::optional<ElfFile>& file, GElf_Word type) {
    const Section* table = file ? file->section_of_type(type) : nullptr;
    if (table != nullptr) symbol_sections_.push_back({&*file, table});
    return table != nullptr;
  };
  if (!read(debug_file_, SHT_SYMTAB) && !read(file_, SHT_SYMTAB)) {
    read(file_, SHT_DYNSYM);
    embedded_file_ = embedded_debug_file(*file_);
    read(embedded_file_, SHT_SYMTAB);
  }
  symbols_ = SymbolTable(symbol_sections_);
}

std::optional<Function> Binary::function_at(Address address, const Symbol* symbol) {
  if (list_) return symbol != nullptr ? std::optional(list_->function_of(*symbol)) : std::nullopt;
  const Function* described = debug_info_ ? debug_info_->function_at(address) : nullptr;
  if (symbol == nullptr) return described != nullptr ? std::optional(*described) : std::nullopt;
  Function function = function_of(address, *symbol, described);
  function.aliases = aliases_of(function, *symbol, symbols_.aliases_of(*symbol));
  return as_written(std::move(function));
}

Function Binary::function_of(Address address, const Symbol& symbol, const Function* described) {
  const std::string_view base = parse_symbol(symbol.name).base;
  // With line tables only, a function has a bare name and no position. Its symbol says more.
  if (described == nullptr || (described->position.file == nullptr && described->is_compiled)) {
    Function function = function_named(base);
    function.position = place_of(address).outermost_position();
    function.is_compiled = described != nullptr;
    if (symbol.is_local && symbols_.is_ambiguous(base)) function.private_to = symbol.file;
    return function;
  }
  Function function = *described;
  // Libraries define a function under a reserved name, and export the known one as an alias.
  if (function.name.starts_with("__") && function.name.find("::") == std::string::npos &&
      !is_mangled(base)) {
    function.name = base;
  }
  return function;
}

ByteRange Binary::code_of(const Symbol& symbol) const {
  if (!file_) return {};
  for (const Section& section : file_->sections()) {
    if (!section.is_code()) continue;
    const Bytes contents = contents_of(&section);
    const Address offset = symbol.start - section.header.sh_addr;
    if (offset < contents.size() && symbol.end - symbol.start <= contents.size() - offset)
      return {contents.subspan(offset, symbol.end - symbol.start), symbol.start};
  }
  return {};
}

Address Binary::landing_pad(Address address) {
  if (!file_) return 0;
  if (!landing_pads_) landing_pads_.emplace(*file_);
  return landing_pads_->find(address);
}

Variables* Binary::variables() {
  if (!file_) return nullptr;
  if (!variables_) {
    variables_.emplace(*file_, symbol_sections_, debug_info_.get());
  }
  return &*variables_;
}

std::map<std::string_view, std::set<std::string>> Binary::source_digests() {
  if (!debug_info_) return {};
  return debug_info_->source_digests();
}

std::vector<std::string> Binary::notes() const {
  std::vector<std::string> notes = notes_;
  if (file_ && debug_info_ && !debug_info_->problem().empty()) {
    notes.push_back(
        fmt::format("The debug information of {} {}, so lines or inlined functions are missing.",
                    file_->path(), debug_info_->problem()));
  }
  if (file_ && debug_info_ && !debug_info_->ambiguous_names().empty()) {
    notes.push_back(fmt::format(
        "The debug information of {} has only line tables, which cannot tell apart inlined "
        "functions of the same name, so one row may sum several: {}. Build with -g to separate "
        "them.",
        file_->path(), first_few(debug_info_->ambiguous_names(), 10)));
  }
  return notes;
}

}  // namespace eaves::binary
