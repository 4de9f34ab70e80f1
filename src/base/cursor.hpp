// Reads the encodings of the Linux Standard Base's exception frames. Past the end, all is zero.
// It allocates nothing, so a signal handler may use it.
#pragma once

#include <dwarf.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/id.hpp"

namespace eaves {

using Bytes = std::span<const std::uint8_t>;

class Cursor {
 public:
  Cursor() = default;
  Cursor(Bytes bytes, Address address) : rest_(bytes), address_(address) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] Address address() const { return address_; }

  std::uint8_t byte() {
    if (at_end()) return 0;
    const std::uint8_t value = rest_.front();
    rest_ = rest_.subspan(1);
    ++address_;
    return value;
  }

  std::uint64_t leb128() { return encoded(DW_EH_PE_uleb128); }
  std::int64_t signed_leb128() { return static_cast<std::int64_t>(encoded(DW_EH_PE_sleb128)); }

  // Passes over the next `size` bytes, and returns a cursor for them alone.
  Cursor take(std::uint64_t size) {
    const Cursor part(rest_.first(std::min(size, rest_.size())), address_);
    rest_ = rest_.subspan(part.rest_.size());
    address_ += part.rest_.size();
    return part;
  }

  std::uint64_t encoded(std::uint8_t encoding) {
    if (encoding == DW_EH_PE_omit) return 0;
    if (encoding == DW_EH_PE_uleb128 && !at_end() && rest_.front() < 0x80) return byte();
    const Address base = (encoding & 0x70) == DW_EH_PE_pcrel ? address_ : 0;
    const bool is_variable = (encoding & 0x07) == DW_EH_PE_uleb128;
    const unsigned size = (encoding & 0x07) == DW_EH_PE_udata2   ? 2
                          : (encoding & 0x07) == DW_EH_PE_udata4 ? 4
                                                                 : 8;
    std::uint64_t value = 0;
    unsigned bits = 0;
    for (bool more = true; more && bits < 64;) {
      const std::uint64_t next = byte();
      value |= (is_variable ? next & 0x7f : next) << bits;
      bits += is_variable ? 7 : 8;
      more = is_variable ? next >= 0x80 : bits < size * 8;
    }
    if ((encoding & DW_EH_PE_signed) != 0 && bits < 64 && value >> (bits - 1) != 0) {
      value -= std::uint64_t{1} << bits;
    }
    return value != 0 ? base + value : 0;
  }

 private:
  Bytes rest_;
  Address address_ = 0;
};

// Bytes together with the address of the first.
struct ByteRange {
  Bytes bytes;
  Address start = 0;

  [[nodiscard]] bool holds(Address address) const { return address - start < bytes.size(); }
  [[nodiscard]] Bytes from(Address address) const {
    return holds(address) ? bytes.subspan(address - start) : Bytes{};
  }
  [[nodiscard]] Cursor at(Address address) const { return {from(address), address}; }
  [[nodiscard]] ByteRange first(std::size_t most) const {
    return {bytes.first(std::min(bytes.size(), most)), start};
  }
};

// How the entries that belong to one CIE encode their addresses.
class FrameEncodings {
 public:
  struct Entry {
    Address begin;
    Address end;
    Address table;  // of its calls and handlers; 0 without one
  };

  FrameEncodings() = default;
  FrameEncodings(std::string_view augmentation, Cursor data) {
    if (!augmentation.starts_with('z')) return;
    for (const char letter : augmentation) {
      if (letter == 'P') data.encoded(data.byte());
      if (letter == 'L') table_ = data.byte();
      if (letter == 'R') range_ = data.byte();
    }
  }

  // `entry` stands after its pointer to the CIE.
  [[nodiscard]] Entry read_entry(Cursor entry) const {
    const Address begin = entry.encoded(range_);
    const std::uint64_t size = entry.encoded(range_ & 0x0f);
    entry.leb128();  // the size of what follows
    return {begin, begin + size, entry.encoded(table_)};
  }

 private:
  std::uint8_t range_ = DW_EH_PE_absptr;
  std::uint8_t table_ = DW_EH_PE_omit;
};

}  // namespace eaves
