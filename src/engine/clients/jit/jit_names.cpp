#include "engine/clients/jit/jit_names.hpp"

#include <algorithm>
#include <utility>

#include "engine/code/elf_image.hpp"
#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

// These two are described in GDB's manual, under "JIT Compilation Interface".
struct JitDescriptor {
  enum Action : std::uint32_t { none, registers, unregisters };

  std::uint32_t version;
  Action action;
  Address relevant_entry;
};

struct JitCodeEntry {
  Address next;
  Address previous;
  Address file;
  std::uint64_t file_bytes;
};

constexpr std::uint64_t largest_jit_object = 16 * mib - 64;  // that a record of the journal holds

}  // namespace

const Hook* JitNames::find_hook(std::string_view symbol) {
  static constexpr Hook registration{
      [](Thread&, const Link&) { client<JitNames>->read_descriptors(); }};
  if (!symbol.starts_with("__jit_") ||
      symbol.substr(0, symbol.find('@')) != "__jit_debug_register_code")
    return nullptr;
  has_interface_ = true;
  return &registration;
}

void JitNames::module_loaded(const Module&, const ElfImage& image, const capture::Module& file) {
  if (!std::exchange(has_interface_, false)) return;
  if (const auto descriptor = image.address_of("__jit_debug_descriptor"))
    descriptors_[file.bias + *descriptor] = {};
}

void JitNames::read_descriptors() {
  for (auto& [address, latest] : descriptors_) {
    JitDescriptor descriptor{};
    JitCodeEntry entry{};
    if (!safe_read(descriptor, address) || !safe_read(entry, descriptor.relevant_entry)) continue;
    const std::array<Address, 4> now{descriptor.action, descriptor.relevant_entry, entry.file,
                                     entry.file_bytes};
    if (std::exchange(latest, now) == now && descriptors_.size() > 1) continue;
    if (descriptor.action == JitDescriptor::none || entry.file_bytes > largest_jit_object) continue;

    std::vector<std::uint8_t> bytes(entry.file_bytes);
    if (!safe_copy(bytes.data(), pointer_to(entry.file), bytes.size())) continue;
    const std::optional<ElfImage> image = ElfImage::open(bytes);
    if (!image) continue;
    const bool is_new = descriptor.action == JitDescriptor::registers;
    if (is_new)
      engine_.journal.add(format::JitObjectRecord{}, std::span<const std::uint8_t>(bytes));
    image->for_each_function([&](std::string_view, Range code) {
      if (!is_new)
        engine_.routines.forget_generated_functions(code);
      else if (code.begin < code.end)
        engine_.routines.add_generated_function(code);
    });
  }
}

void JitNames::other_file_mapped(const std::string& path) {
  if (path.ends_with(".dump") && path.substr(path.rfind('/') + 1).starts_with("jit-"))
    engine_.journal.add(format::JitdumpRecord{}, std::span<const char>(path));
}

// Julia describes its code only if this variable is set, which has no effect on the code itself.
void JitNames::program_loading(const ElfImage& program, std::vector<std::string>& environment) {
  const Bytes names = program.section(".dynstr");
  const auto sets_it = [](const std::string& text) {
    return text.starts_with("ENABLE_GDBLISTENER=");
  };
  if (std::string_view(reinterpret_cast<const char*>(names.data()), names.size())
              .find("jl_load_repl") != std::string_view::npos &&
      std::ranges::none_of(environment, sets_it))
    environment.emplace_back("ENABLE_GDBLISTENER=1");
}

}  // namespace eaves::engine
