// An ELF file that is mapped as code: where its functions lie, and which of them are hooked.
#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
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

  // Returns the range of the unwind entry that covers `address`. If there is none, returns the part
  // of a sized symbol around `address` that no unwind entry covers.
  std::optional<Range> function_at(Address address);
  // Whether the function catches no exception, and no symbol starts in its middle. The answer is
  // valid only if is_lineless(), which means that the module has no debug information.
  bool is_plain_function(Range code);
  [[nodiscard]] bool has_stub_at(Address address) const;
  // Whether the code that starts at `address` may count as a part of its caller: a PLT stub, or a
  // piece that the compiler has split off a function.
  [[nodiscard]] bool continues_caller(Address address) const;
  [[nodiscard]] const Hook* hook_at(Address address) const;
  // From now on, each FLOP instruction of the module is a Step::Kind::watched_flop.
  void watch_flops() { watches_flops_ = true; }
  [[nodiscard]] bool watches_flops() const { return watches_flops_; }
  Inlinings& inlinings() { return inlinings_; }

 private:
  // The ranges are sorted on first use, because most libraries' symbols are never needed.
  struct Ranges {
    std::vector<Range> ranges;
    bool sorted = false;

    struct Found {
      Range range;
      bool is_gap;  // the address is in no range, and `range` is the gap around it
    };
    Found find(Address address);
  };

  capture::ModuleId id_;
  Address bias_;
  bool is_lineless_;
  bool watches_flops_ = false;
  std::vector<Range> stubs_;
  Ranges unwind_entries_;
  Ranges catching_;
  Ranges symbols_;
  Ranges labels_;  // the first byte of each symbol of any kind
  std::unordered_map<Address, const Hook*> hooks_;
  std::unordered_set<Address> pieces_;
  Inlinings inlinings_;
};

}  // namespace eaves::engine
