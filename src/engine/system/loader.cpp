#include "engine/system/loader.hpp"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/file.hpp"
#include "engine/engine.hpp"
#include "engine/system/exec.hpp"
#include "engine/system/memory.hpp"

namespace eaves::engine {
namespace {

struct Loaded {
  Range range;
  Address bias = 0;
  Address entry = 0;
  Address headers = 0;
  std::uint64_t header_count = 0;
  std::string interpreter;
  bool executable_stack = false;
};

void map(Engine& engine, Range range, int protection, int flags, int fd = -1, Address offset = 0) {
  const std::int64_t result = sys_mmap(engine, {SYS_mmap,
                                                {range.begin, range.size(), word(protection),
                                                 word(flags | MAP_PRIVATE), word(fd), offset}});
  if (failed(result))
    throw Error(
        fmt::format("cannot load the program: {}", std::strerror(static_cast<int>(-result))),
        Status::cannot_execute);
}

void map_segment(Engine& engine, const Elf64_Phdr& segment, Address bias, int fd) {
  const int protection = ((segment.p_flags & PF_R) != 0 ? PROT_READ : 0) |
                         ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                         ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  const Address begin = bias + segment.p_vaddr;
  const Address file_end = begin + segment.p_filesz;
  Range zeros{align_down(begin), align_up(begin + segment.p_memsz)};
  if (segment.p_filesz > 0) {
    zeros.begin = align_up(file_end);
    map(engine, {align_down(begin), zeros.begin}, protection, MAP_FIXED, fd,
        align_down(segment.p_offset));
    if (segment.p_memsz > segment.p_filesz && (protection & PROT_WRITE) != 0)
      std::memset(pointer_to(file_end), 0, zeros.begin - file_end);
  }
  if (zeros.begin < zeros.end) map(engine, zeros, protection, MAP_FIXED | MAP_ANONYMOUS);
}

// `place` gives the address for a position-independent file of a given size.
template <typename Place>
Loaded load(Engine& engine, const Descriptor& file, const std::string& path, Place place) {
  const MappedFile mapped(file.get());
  const std::optional<ElfImage> image = ElfImage::open(mapped.bytes());
  Range span{~Address{0}, 0};
  Address alignment = page_bytes;
  for (const Elf64_Phdr& segment : image ? image->segments() : std::span<const Elf64_Phdr>()) {
    if (segment.p_type != PT_LOAD) continue;
    span = {std::min(span.begin, align_down(segment.p_vaddr)),
            std::max(span.end, align_up(segment.p_vaddr + segment.p_memsz))};
    if (std::has_single_bit(segment.p_align)) alignment = std::max(alignment, segment.p_align);
  }
  if (span.end == 0) throw Error(fmt::format("cannot load {}", path), Status::cannot_execute);

  const Elf64_Ehdr& header = image->header();
  Loaded loaded;
  if (header.e_type == ET_DYN)
    loaded.bias = align_up(place(span.size() + alignment - page_bytes), alignment) - span.begin;
  loaded.range = {loaded.bias + span.begin, loaded.bias + span.end};
  loaded.entry = loaded.bias + header.e_entry;
  loaded.header_count = header.e_phnum;
  map(engine, loaded.range, PROT_NONE, MAP_FIXED_NOREPLACE | MAP_ANONYMOUS | MAP_NORESERVE);
  // That only proved the range to be free. Gaps between the segments must stay unmapped.
  system_call(SYS_munmap, loaded.range.begin, loaded.range.size());
  for (const Elf64_Phdr& segment : image->segments()) {
    if (segment.p_type == PT_INTERP) loaded.interpreter = image->text_at(segment.p_offset);
    if (segment.p_type == PT_GNU_STACK) loaded.executable_stack = (segment.p_flags & PF_X) != 0;
    if (segment.p_type != PT_LOAD) continue;
    map_segment(engine, segment, loaded.bias, file.get());
    if (header.e_phoff - segment.p_offset < segment.p_filesz)
      loaded.headers = loaded.bias + segment.p_vaddr + header.e_phoff - segment.p_offset;
  }
  return loaded;
}

Descriptor open_program(const std::string& path) {
  if (path.starts_with(kept_descriptor_prefix))
    return Descriptor(std::stoi(path.substr(kept_descriptor_prefix.size())));
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

void add_vdso(Engine& engine) {
  const Address base = getauxval(AT_SYSINFO_EHDR);
  if (base == 0) return;
  const Elf64_Ehdr& header = *pointer_to<Elf64_Ehdr>(base);
  const Address size = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
  Module* module = engine.routines.add_module(*ElfImage::open({pointer_to(base), size}),
                                              {std::string(vdso_path), base});
  engine.mappings.map({{base, align_up(base + size)}, PROT_READ | PROT_EXEC, false, true, module});
}

// Copies the engine's auxiliary vector, which follows its environment, with the program's values.
std::vector<std::uint64_t> auxiliary_vector(const Loaded& program, Address loader_bias,
                                            Address name, Address platform, Address random) {
  char** end_of_environment = environ;
  while (*end_of_environment != nullptr) ++end_of_environment;
  std::vector<std::uint64_t> words;
  for (const auto* entry = reinterpret_cast<const Elf64_auxv_t*>(end_of_environment + 1);;
       ++entry) {
    std::uint64_t value = entry->a_un.a_val;
    if (entry->a_type == AT_PHDR) value = program.headers;
    if (entry->a_type == AT_PHNUM) value = program.header_count;
    if (entry->a_type == AT_ENTRY) value = program.entry;
    if (entry->a_type == AT_BASE) value = loader_bias;
    if (entry->a_type == AT_EXECFN) value = name;
    if (entry->a_type == AT_PLATFORM) value = platform;
    if (entry->a_type == AT_RANDOM) value = random;
    words.insert(words.end(), {entry->a_type, value});
    if (entry->a_type == AT_NULL) return words;
  }
}

// Returns the address of the copy.
Address copy_below(Address top, Address from, std::size_t bytes) {
  std::copy_n(pointer_to<char>(from), bytes, pointer_to<char>(top - bytes));
  return top - bytes;
}

// Returns the stack pointer. Each item has the offset within its page that the kernel would give
// it, because string functions take other paths, with other counts, at other alignments.
Address build_stack(const capture::Launch& launch, char** arguments, const Loaded& program,
                    Address loader_bias, Address top) {
  std::string text;
  std::vector<std::uint64_t> words{0};  // offsets into the text, until its place is known
  const auto add = [&](std::string_view string) {
    words.push_back(text.size());
    text.append(string).push_back('\0');
  };
  for (char** argument = arguments; *argument != nullptr; ++argument) add(*argument);
  const std::size_t count = words.size() - 1;
  const std::size_t arguments_end = text.size();
  for (const std::string& variable : launch.environment) add(variable);
  const std::size_t environment_end = text.size();
  text.append(launch.name).append(1 + sizeof(Address), '\0');

  constexpr std::size_t random_bytes = 16;
  const Address text_at = top - text.size();
  const Address platform =
      copy_below(align_down(text_at, 16), getauxval(AT_PLATFORM), sizeof "x86_64");
  const Address random = copy_below(platform, getauxval(AT_RANDOM), random_bytes);
  for (std::uint64_t& offset : words) offset += text_at;
  words.front() = count;
  words.insert(words.begin() + 1 + static_cast<std::ptrdiff_t>(count), 0);
  words.push_back(0);
  std::vector<std::uint64_t> auxiliary =
      auxiliary_vector(program, loader_bias, text_at + environment_end, platform, random);
  words.insert(words.end(), auxiliary.begin(), auxiliary.end());
  const Address stack = align_down(random - words.size() * sizeof(Address), 16);
  std::ranges::copy(text, pointer_to<char>(text_at));
  std::ranges::copy(words, pointer_to<std::uint64_t>(stack));

  // This makes /proc describe the program. A kernel without checkpoint support refuses it.
  const auto own_break = word(sbrk(0));
  prctl_mm_map view{.start_code = program.range.begin,
                    .end_code = program.range.end,
                    .start_data = program.range.end,
                    .end_data = program.range.end,
                    .start_brk = own_break,
                    .brk = own_break,
                    .start_stack = stack,
                    .arg_start = text_at,
                    .arg_end = text_at + arguments_end,
                    .env_start = text_at + arguments_end,
                    .env_end = text_at + environment_end,
                    .auxv = reinterpret_cast<__u64*>(auxiliary.data()),
                    .auxv_size = static_cast<std::uint32_t>(auxiliary.size() * sizeof(Address)),
                    .exe_fd = ~0U};
  prctl(PR_SET_MM, PR_SET_MM_MAP, &view, sizeof view, 0);
  prctl(PR_SET_NAME, std::filesystem::path(launch.name).filename().c_str());
  return stack;
}

}  // namespace

void load_program(Engine& engine, Thread& thread, const capture::Launch& launch, char** arguments,
                  Address stack_top) {
  Descriptor file = open_program(launch.elf);
  engine.program = path_of_descriptor(file.get());
  engine.journal.add(format::ProgramRecord{}, std::span<const char>(engine.program));
  const Loaded program =
      load(engine, file, launch.elf, [&](Address) { return engine.layout.program(); });
  engine.program_entry = program.entry;
  engine.heap = {program.range.end, program.range.end};
  capture::Launch offered = launch;
  engine.clients.notify(&Client::program_loading, *ElfImage::open(MappedFile(file.get()).bytes()),
                        offered.environment);
  file = Descriptor();  // there may be no second descriptor for the dynamic loader

  Loaded loader{.entry = program.entry};
  if (!program.interpreter.empty())
    loader = load(engine, open_program(program.interpreter), program.interpreter,
                  [&](Address bytes) { return engine.layout.libraries.end - bytes; });
  add_vdso(engine);

  thread.regs[rsp] = build_stack(offered, arguments, program, loader.bias, stack_top);
  if (program.executable_stack)
    sys_mprotect(engine, {SYS_mprotect,
                          {align_down(stack_top), page_bytes,
                           PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN}});
  Routine* first = engine.routines.at(loader.entry);
  if (first == nullptr)
    throw Error(fmt::format("{} has no code at its entry point", launch.elf),
                Status::cannot_execute);
  if (!program.interpreter.empty()) engine.dynamic_loader = first->module;
  thread.context = &engine.contexts.root(*first, capture::Origin::thread);
  thread.go(Move::beginning(), loader.entry);
  thread.vectors.reset();
}

}  // namespace eaves::engine
