#include "engine/code/module.hpp"

#include <algorithm>

#include "engine/thread/client.hpp"

namespace eaves::engine {

Module::Module(capture::ModuleId id, const ElfImage& image, const capture::Module& file,
               const Clients& clients)
    : id_(id),
      bias_(file.bias),
      is_lineless_(file.is_lineless),
      stubs_(image.stub_ranges()),
      inlinings_(file) {
  auto [all, catching] = image.unwind_ranges();
  unwind_entries_ = {std::move(all)};
  catching_ = {std::move(catching)};
  if (is_lineless_)
    for (const Elf64_Sym& symbol : image.symbols())
      if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) != STT_TLS)
        labels_.ranges.push_back({symbol.st_value, symbol.st_value + 1});
  image.for_each_function([&](std::string_view name, Range range) {
    symbols_.ranges.push_back(range);
    if (const auto dot = name.find('.');
        dot != name.npos &&
        (name.find(".part.", dot) != name.npos || name.find("omp_", dot) != name.npos))
      pieces_.insert(bias_ + range.begin);
    if (const Hook* hook = clients.ask(&Client::find_hook, name))
      hooks_.emplace(bias_ + range.begin, hook);
  });
}

Module::Ranges::Found Module::Ranges::find(Address address) {
  if (!sorted) {
    std::erase_if(ranges, [](const Range& range) { return range.end <= range.begin; });
    if (!std::ranges::is_sorted(ranges, {}, &Range::begin))
      std::ranges::stable_sort(ranges, {}, &Range::begin);
    sorted = true;
  }
  const auto after = std::ranges::upper_bound(ranges, address, {}, &Range::begin);
  const bool is_first = after == ranges.begin();
  if (!is_first && after[-1].holds(address)) return {after[-1], false};
  return {{is_first ? 0 : after[-1].end, after == ranges.end() ? ~Address{0} : after->begin}, true};
}

std::optional<Range> Module::function_at(Address address) {
  auto [range, is_gap] = unwind_entries_.find(address - bias_);
  if (is_gap) {
    const Ranges::Found symbol = symbols_.find(address - bias_);
    if (symbol.is_gap) return std::nullopt;
    range = {std::max(range.begin, symbol.range.begin), std::min(range.end, symbol.range.end)};
  }
  return Range{range.begin + bias_, range.end + bias_};
}

bool Module::is_plain_function(Range code) {
  const auto [unlabelled, is_gap] = labels_.find(code.begin + 1 - bias_);
  return is_gap && unlabelled.end >= code.end - bias_ && catching_.find(code.begin - bias_).is_gap;
}

bool Module::has_stub_at(Address address) const {
  return std::ranges::any_of(stubs_, [&](Range range) { return range.holds(address - bias_); });
}

bool Module::continues_caller(Address address) const {
  return has_stub_at(address) || pieces_.contains(address);
}

const Hook* Module::hook_at(Address address) const {
  const auto found = hooks_.find(address);
  return found == hooks_.end() ? nullptr : found->second;
}

}  // namespace eaves::engine
