#include "engine/clients/regions/markers.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "engine/clients/regions/zones.hpp"
#include "engine/code/elf_image.hpp"
#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

using Kind = Marker::Kind;

constexpr std::size_t longest_name = 200;

// The tags are those of include/eaves.h and include/eaves.f90.
std::optional<Kind> kind_of(std::uint32_t tag) {
  switch (tag) {
    case 0x111: return Kind::resume;
    case 0x222: return Kind::pause;
    case 0xea5e1: return Kind::begin;
    case 0xea5e2: return Kind::end;
    default: return std::nullopt;
  }
}

// Fortran pads a name with blanks.
std::string read_name(Address address, std::size_t size) {
  std::string name = safe_read_text(address, std::min(size, longest_name)).value_or("");
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' '; }, ' ');
  name.resize(name.find_last_not_of(' ') + 1);
  return name;
}

void post(Thread& thread, Kind kind, Address name = 0, std::size_t size = longest_name) {
  Marker marker{kind};
  if (kind == Kind::begin || kind == Kind::end) {
    marker.name = read_name(name, size);
    if (marker.name.empty()) return client<Zones>->warn("A region without a name was ignored.");
  }
  Zones::post(thread, std::move(marker));
}

// The Fortran bindings of both LIKWID and MPI call the C functions.
template <Kind kind>
constexpr Hook likwid{[](Thread& thread, const Link&) { post(thread, kind, thread.regs[rdi]); }};

// Level 0 pauses and level 1 resumes. The other levels mean nothing to Eaves.
constexpr Hook pcontrol{[](Thread& thread, const Link&) {
  const auto level = static_cast<int>(thread.regs[rdi]);
  if (level == 0 || level == 1) post(thread, level == 0 ? Kind::pause : Kind::resume);
}};

bool holds(Bytes bytes, std::string_view text) {
  return !bytes.empty() && memmem(bytes.data(), bytes.size(), text.data(), text.size()) != nullptr;
}

}  // namespace

const Hook* find_marker_hook(std::string_view name) {
  if (name == "likwid_markerStartRegion") return &likwid<Kind::begin>;
  if (name == "likwid_markerStopRegion") return &likwid<Kind::end>;
  return name == "MPI_Pcontrol" || name == "PMPI_Pcontrol" ? &pcontrol : nullptr;
}

bool is_marker_tag(std::uint32_t tag) { return kind_of(tag).has_value(); }

bool read_mark(Thread& thread) {
  const std::optional<Kind> kind = kind_of(static_cast<std::uint32_t>(thread.regs[rbx]));
  if (!kind) return false;
  const Locked locked(thread.engine->lock);
  post(thread, *kind, thread.regs[rdi]);
  return true;
}

bool read_written_mark(Thread& thread, const SystemCall& call) {
  constexpr std::uint32_t first_descriptor = 1 << 30;
  const std::optional<Kind> kind =
      kind_of(-static_cast<std::uint32_t>(call.args[0]) - first_descriptor);
  if (!kind) return false;
  const Locked locked(thread.engine->lock);
  post(thread, *kind, call.args[1], call.args[2]);
  return true;
}

void offer_itt(const capture::Settings& settings, const ElfImage& program,
               std::vector<std::string>& environment) {
  const std::string variable = "INTEL_LIBITTNOTIFY64";
  const auto sets_it = [&](const std::string& text) { return text.starts_with(variable + '='); };
  if (std::ranges::any_of(environment, sets_it)) return;
  // The first test spares most programs the second, which reads far more.
  if (!settings.zone.paused &&
      !(holds(program.section(".dynstr"), "dlopen") && holds(program.section(".rodata"), variable)))
    return;
  const std::string folder = settings.engine.substr(0, settings.engine.rfind('/'));
  environment.push_back(variable + '=' + folder + "/libeaves-itt.so");
}

}  // namespace eaves::engine
