#include "engine/code/module.hpp"

#include <algorithm>

#include "engine/hooks/hook.hpp"

namespace eaves::engine {

Module::Module(capture::ModuleId id, const ElfImage& image, Address bias)
    : id_(id), bias_(bias), unwind_entries_{image.unwind_ranges()} {
  image.for_each_function([&](std::string_view name, Range range) {
    symbols_.ranges.push_back(range);
    if (const Hook* hook = find_hook(name)) hooks_.emplace(bias + range.begin, hook);
  });
}

std::optional<Range> Module::Ranges::find(Address address) {
  if (!sorted) {
    std::erase_if(ranges, [](const Range& range) { return range.end <= range.begin; });
    std::ranges::stable_sort(ranges, {}, &Range::begin);
    sorted = true;
  }
  const auto after = std::ranges::upper_bound(ranges, address, {}, &Range::begin);
  if (after == ranges.begin() || !after[-1].holds(address)) return std::nullopt;
  return after[-1];
}

std::optional<Range> Module::function_at(Address address) {
  std::optional<Range> range = unwind_entries_.find(address - bias_);
  if (!range) range = symbols_.find(address - bias_);
  if (range) range = {range->begin + bias_, range->end + bias_};
  return range;
}

const Hook* Module::hook_at(Address address) const {
  const auto found = hooks_.find(address);
  return found == hooks_.end() ? nullptr : found->second;
}

}  // namespace eaves::engine
