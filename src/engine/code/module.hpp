// An ELF file that is mapped as code: where its functions lie, and which of them are hooked.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "capture/capture.hpp"
#include "engine/code/elf_image.hpp"
#include "engine/code/inlinings.hpp"

namespace eaves::engine {

class Clients;
struct Hook;

class Module {
 public:
  Module(capture::ModuleId id, const ElfImage& image, const capture::Module& file,
         const Clients& clients);

  [[nodiscard]] capture::ModuleId id() const { return id_; }
  [[nodiscard]] bool is_lineless() const { return is_lineless_; }

  // By its unwind entry, or failing that by as much of a sized symbol as has none.
  std::optional<Range> function_at(Address address);
  // Whether it catches no exception, and no symbol starts in its middle. Needs is_lineless().
  bool is_plain_function(Range code);
  [[nodiscard]] bool has_stub_at(Address address) const;
  [[nodiscard]] const Hook* hook_at(Address address) const;
  Inlinings& inlinings() { return inlinings_; }

 private:
  // Sorted on first use: most libraries' symbols are never needed.
  struct Ranges {
    std::vector<Range> ranges;
    bool sorted = false;

    struct Found {
      Range range;
      bool is_gap;  // between two ranges
    };
    Found find(Address address);
  };

  capture::ModuleId id_;
  Address bias_;
  bool is_lineless_;
  std::vector<Range> stubs_;
  Ranges unwind_entries_;
  Ranges catching_;
  Ranges symbols_;
  Ranges labels_;  // the first byte of each symbol of any kind
  std::unordered_map<Address, const Hook*> hooks_;
  Inlinings inlinings_;
};

}  // namespace eaves::engine
