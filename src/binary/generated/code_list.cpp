#include "binary/generated/code_list.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "binary/generated/jit_symbols.hpp"

namespace eaves::binary {
namespace {

// Removes a hexadecimal number, and the blanks after it, from the start of `text`.
std::optional<std::uint64_t> take_hex(std::string_view& text) {
  if (text.starts_with("0x")) text.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, 16);
  const std::size_t next = text.find_first_not_of(" \t", end - text.begin());
  if (error != std::errc() || next == text.npos) return std::nullopt;
  text.remove_prefix(next);
  return value;
}

std::uint32_t take_u32(Cursor& cursor) {
  return static_cast<std::uint32_t>(cursor.encoded(DW_EH_PE_udata4));
}
std::uint64_t take_u64(Cursor& cursor) { return cursor.encoded(DW_EH_PE_udata8); }

std::string take_text(Cursor& cursor) {
  std::string text;
  while (const std::uint8_t letter = cursor.byte()) text += static_cast<char>(letter);
  return text;
}

}  // namespace

void CodeList::add(Address start, Entry entry) {
  constexpr std::size_t most_aliases = 8;
  if (entry.end <= start) return;
  auto old = entries_.lower_bound(start);
  if (old != entries_.begin() && std::prev(old)->second.end > start) --old;
  for (; old != entries_.end() && old->first < entry.end; old = entries_.erase(old)) {
    if (entry.earlier_names.size() >= most_aliases) continue;
    entry.earlier_names.merge(old->second.earlier_names);
    entry.earlier_names.insert(parse_listed_name(old->second.name).name);
  }
  entries_.emplace(start, std::move(entry));
}

// Each line is "START SIZE NAME".
void CodeList::add_perf_map(std::string_view text) {
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    const std::optional<Address> start = take_hex(line);
    if (const auto size = start ? take_hex(line) : std::nullopt)
      add(*start, {*start + *size, std::string(line)});
  }
}

CodeList::Lines CodeList::read_lines(Cursor record, Address start) {
  Lines lines;
  const std::string* file = nullptr;
  for (std::uint64_t count = take_u64(record); count > 0 && !record.at_end(); --count) {
    const Address address = take_u64(record);
    const std::uint32_t line = take_u32(record);
    take_u32(record);  // a discriminator
    std::string name = take_text(record);
    if (name.starts_with("file://")) name.erase(0, std::string_view("file://").size());
    if (name != "\xff") file = &*files_.insert(std::move(name)).first;  // that is "the same again"
    lines[address - start] = {file, line};
  }
  return lines;
}

// The format is that of tools/perf/Documentation/jitdump-specification.txt in Linux.
void CodeList::add_jitdump(Bytes file) {
  enum Record : std::uint8_t { code_load, code_move, debug_info };
  constexpr std::uint32_t magic = 0x4a695444;
  constexpr std::uint32_t head_bytes = 16;
  // V8 and LLVM add the size of an ELF header to the address of each line, to suit `perf inject`.
  constexpr std::uint64_t usual_shift = 0x40;

  Cursor records(file, 0);
  if (take_u32(records) != magic) return;
  take_u32(records);  // the version
  const std::uint32_t header_bytes = take_u32(records);
  records.take(header_bytes - records.address());
  std::map<Address, Lines> awaiting_code;
  bool is_shifted = true;
  while (!records.at_end()) {
    const std::uint32_t kind = take_u32(records);
    const std::uint32_t bytes = take_u32(records);
    take_u64(records);  // the time
    if (bytes < head_bytes) break;
    Cursor record = records.take(bytes - head_bytes);
    if (kind == debug_info) {
      const Address start = take_u64(record);
      const Lines& lines = awaiting_code[start] = read_lines(record, start);
      is_shifted = is_shifted && (lines.empty() || lines.begin()->first >= usual_shift);
      continue;
    }
    record.take(2 * sizeof(std::uint32_t) + sizeof(Address));  // the process, the thread and a vma
    const Address start = take_u64(record);
    if (kind == code_load) {
      const std::uint64_t size = take_u64(record);
      take_u64(record);  // an index
      add(start, {start + size, take_text(record), std::exchange(awaiting_code[start], {})});
    } else if (const auto old = entries_.find(start); kind == code_move && old != entries_.end()) {
      const Address to = take_u64(record);
      add(to, {to + take_u64(record), old->second.name, old->second.lines});
    }
  }
  if (!is_shifted) return;
  for (auto& [start, entry] : entries_)
    for (const auto& [offset, position] : std::exchange(entry.lines, {}))
      entry.lines[offset - usual_shift] = position;
}

std::vector<Symbol> CodeList::symbols() const {
  std::vector<Symbol> symbols;
  symbols.reserve(entries_.size());
  for (const auto& [start, entry] : entries_)
    symbols.push_back({.start = start, .end = entry.end, .has_size = true});
  return symbols;
}

Function CodeList::function_of(const Symbol& symbol) {
  const Entry& entry = entries_.at(symbol.start);
  ListedName listed = parse_listed_name(entry.name);
  Function function{.name = std::move(listed.name), .parameters = std::move(listed.parameters)};
  if (!listed.file.empty()) {
    const std::string& file = *files_.insert(listed.file).first;
    if (file.starts_with('/')) function.position = {&file, listed.line};
    function.private_to = file;
    function.is_known_by_line = true;
  }
  std::ranges::remove_copy(entry.earlier_names, std::back_inserter(function.aliases),
                           function.name);
  return function;
}

Position CodeList::position_of(Address address) const {
  const auto after = entries_.upper_bound(address);
  if (after == entries_.begin()) return {};
  const auto& [start, entry] = *std::prev(after);
  const auto next_line = entry.lines.upper_bound(address - start);
  if (address >= entry.end || next_line == entry.lines.begin()) return {};
  const Position& position = std::prev(next_line)->second;
  // A runtime's built-in scripts have names such as "node:fs", and are no files.
  return position.file != nullptr && position.file->find(':') == std::string::npos ? position
                                                                                   : Position{};
}

}  // namespace eaves::binary
