#include "binary/symbol_table.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace eaves::binary {
namespace {

void add_code_symbols(const ElfFile& file, const Section& table, std::vector<Symbol>& symbols) {
  Elf_Data* data = elf_getdata(table.handle, nullptr);
  const char* source = "";
  GElf_Sym entry;
  for (int i = 1; gelf_getsym(data, i, &entry) != nullptr; ++i) {
    const auto name = [&] {
      return elf_strptr(file.handle(), table.header.sh_link, entry.st_name);
    };
    const int type = GELF_ST_TYPE(entry.st_info);
    if (type == STT_FILE && name() != nullptr) source = name();
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) continue;
    if (entry.st_shndx >= file.sections().size()) continue;
    const Section& section = file.sections()[entry.st_shndx];
    const char* text = section.is_code() ? name() : nullptr;
    if (text == nullptr || *text == '\0') continue;
    const bool is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
    const bool has_size = entry.st_size != 0;
    symbols.push_back({.start = entry.st_value,
                       .end = has_size ? entry.st_value + entry.st_size
                                       : section.header.sh_addr + section.header.sh_size,
                       .name = text,
                       .file = is_local ? source : "",
                       .has_size = has_size,
                       .is_local = is_local,
                       .is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK,
                       .is_indirect = type == STT_GNU_IFUNC,
                       .is_label = is_local && !has_size && type == STT_NOTYPE});
  }
}

// Of aliases, the lowest wins: malloc over __libc_malloc, and free over the obsolete cfree.
auto alias_rank(const Symbol& symbol) {
  const std::string_view name = symbol.name;
  const std::string_view plain = name.substr(0, name.find('@'));
  return std::tuple(!symbol.has_size, symbol.is_label, plain.find_first_not_of('_'),
                    symbol.is_local, plain.size(), plain);
}

}  // namespace

SymbolTable::SymbolTable(std::span<const SymbolSection> sections) {
  std::vector<Symbol> all;
  for (const auto& [file, table] : sections) add_code_symbols(*file, *table, all);
  std::ranges::sort(all, [](const Symbol& a, const Symbol& b) {
    return a.start != b.start ? a.start < b.start : alias_rank(a) < alias_rank(b);
  });
  symbols_.reserve(all.size());
  for (const Symbol& symbol : all) {
    Symbol* last = symbols_.empty() ? nullptr : &symbols_.back();
    if (last != nullptr && symbol.has_size && last->start == symbol.start &&
        last->end == symbol.end) {
      aliases_.push_back(symbol);
    }
    // An alias, or another entry point of the same function.
    if (last != nullptr &&
        (last->start == symbol.start || (last->has_size && symbol.end <= last->end) ||
         (last->has_size && !symbol.has_size && symbol.start < last->end))) {
      continue;
    }
    if (symbol.is_label) {
      labels_.push_back(symbol);
      continue;
    }
    if (last != nullptr) last->end = std::min(last->end, symbol.start);
    symbols_.push_back(symbol);
  }
}

const Symbol* SymbolTable::find(Address address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
  return after != symbols_.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

const Symbol* SymbolTable::find_label(Address address) const {
  const auto found = std::ranges::lower_bound(labels_, address, {}, &Symbol::start);
  return found != labels_.end() && found->start == address ? &*found : nullptr;
}

std::span<const Symbol> SymbolTable::aliases_of(const Symbol& symbol) const {
  return {std::ranges::lower_bound(aliases_, symbol.start, {}, &Symbol::start),
          std::ranges::upper_bound(aliases_, symbol.start, {}, &Symbol::start)};
}

bool SymbolTable::is_ambiguous(std::string_view name) {
  if (uses_.empty()) {
    uses_.reserve(symbols_.size());
    for (const Symbol& symbol : symbols_) ++uses_[symbol.name];
  }
  const auto found = uses_.find(name);
  return found != uses_.end() && found->second > 1;
}

}  // namespace eaves::binary
