// Finds the landing pad at which an exception from a call resumes, by .eh_frame and
// .gcc_except_table. Without these edges, a catch block would not lie in the loop around its try.
#pragma once

#include <cstdint>
#include <span>

#include "base/id.hpp"
#include "binary/elf_file.hpp"
#include "binary/range_index.hpp"

namespace eaves::binary {

class LandingPads {
 public:
  // `file` has to outlive this.
  explicit LandingPads(const ElfFile& file);

  // For the call instruction that holds `address`; 0 if it has none.
  Address find(Address address);

 private:
  struct CallSites {
    Address function;
    Address table;
  };

  [[nodiscard]] RangeIndex<Address> read(const CallSites& sites) const;

  RangeIndex<CallSites> functions_;
  const CallSites* latest_ = nullptr;  // calls are asked about a function at a time
  RangeIndex<Address> pads_;           // of that function
  std::span<const std::uint8_t> tables_;
  Address tables_address_ = 0;
};

}  // namespace eaves::binary
