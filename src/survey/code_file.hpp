// A module's ELF file, as far as unwinding and the recovery of control flow need it. Addresses are
// those in the file. A file that cannot be read holds no code.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "binary/elf_file.hpp"
#include "binary/landing_pads.hpp"
#include "binary/symbol_table.hpp"
#include "survey/call_frames.hpp"

namespace eaves::survey {

class CodeFile {
 public:
  // The code of one capture::Routine.
  struct Extent {
    Address start = 0;
    Address end = 0;
    bool is_function = false;  // by an unwind entry or a symbol; otherwise the gap between those
  };

  // `path` may be "[vdso]". The file must still have this size and time.
  CodeFile(const std::string& path, std::uint64_t size, std::int64_t modified_ns);

  // Returns the bytes from `address` to the end of its segment.
  [[nodiscard]] Bytes bytes_from(Address address) const;
  // Returns the address of the byte at `offset` in the file, if its page is mapped as code.
  [[nodiscard]] std::optional<Address> address_of(std::uint64_t offset) const;
  [[nodiscard]] Address entry_point() const { return entry_point_; }

  std::optional<UnwindEntry> unwind_entry(Address code);
  // The extent is empty if `code` is not in a section of code.
  Extent extent_of(Address code);
  [[nodiscard]] bool is_stub(Address code) const;
  // Returns a name such as "MPI_Send" for an MPI function, and an empty one for any other.
  std::string mpi_name(Address function);
  Address landing_pad(Address call);
  // Whether this slot of the GOT holds a function that is known never to return.
  bool is_noreturn_slot(Address slot);

 private:
  struct Listed {
    Address start;
    Address end;
    Address entry;
  };

  [[nodiscard]] ByteRange segment_of(Address address) const;
  [[nodiscard]] const binary::Section* code_section(Address address) const;
  const std::vector<Listed>& unwind_entries();
  const binary::SymbolTable& symbols();

  std::optional<binary::ElfFile> file_;
  Bytes contents_;
  std::vector<GElf_Phdr> segments_;
  Address entry_point_ = 0;
  Address unwind_table_ = 0;
  ByteRange frames_;
  // Each is read on first use.
  std::optional<std::vector<Listed>> unwind_entries_;
  std::optional<binary::SymbolTable> symbols_;
  std::optional<binary::LandingPads> landing_pads_;
  std::optional<std::set<Address>> noreturn_slots_;
};

// What tells one build of a file from another: its build-id, or else a checksum of its contents.
// Empty if it cannot be read.
std::string fingerprint_of(const std::string& path);

}  // namespace eaves::survey
