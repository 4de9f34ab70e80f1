#include "collect/layout/body.hpp"

#include <algorithm>

#include "base/search.hpp"

namespace eaves::collect {
namespace {

template <typename T, typename Iterator>
Id<T> id_before(Iterator after, Iterator begin) {
  return after == begin ? Id<T>{} : Id<T>{static_cast<std::uint32_t>(after - begin - 1)};
}

}  // namespace

StepId Body::step_holding(Address address) const {
  // Most often it is a call, which ends a block, and blocks are searched sooner.
  if (const BlockId block = block_holding(address);
      block && steps[blocks[block].last].address == address)
    return blocks[block].last;
  const StepId step = id_before<Step>(first_after(steps, address, &Step::address), steps.begin());
  return step && address < steps[step].end() ? step : StepId{};
}

BlockId Body::block_holding(Address address) const {
  const BlockId block = id_before<Block>(first_after(starts, address), starts.begin());
  return block && address < blocks[block].end ? block : BlockId{};
}

BlockId Body::block_at(Address start) const {
  const BlockId block = id_before<Block>(first_after(starts, start), starts.begin());
  return block && starts[block] == start ? block : BlockId{};
}

Site Body::site_near(const Step& step) const {
  Site site = step.site;
  if (site.location.line != 0) return site;
  for (const Step& other : steps_of(blocks[block_holding(step.address)])) {
    if (other.slot != step.slot || other.site.location.line == 0) continue;
    site = {other.site.location};
    if (other.address > step.address) break;
  }
  return site;
}

}  // namespace eaves::collect
