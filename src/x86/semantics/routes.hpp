// Says where a vector instruction with a fixed pattern takes each part of its result from.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "isa/effect.hpp"

namespace eaves::x86 {

// `name` is the mnemonic without the `v` of AVX. Returns nothing for an instruction that computes,
// whose pattern is in a register, or that moves elements of under four bytes.
std::optional<isa::Route> route_of(std::string_view name, std::uint8_t immediate,
                                   unsigned result_bytes, bool is_store);

// The route of a plain copy.
isa::Route straight_route();

}  // namespace eaves::x86
