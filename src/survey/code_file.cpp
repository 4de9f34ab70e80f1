#include "survey/code_file.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <string_view>

#include "binary/kept_files.hpp"
#include "x86/plt.hpp"

namespace eaves::survey {
namespace {

constexpr std::uint64_t page_bytes = 4096;

bool never_returns(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>({"abort",
                                                          "exit",
                                                          "_exit",
                                                          "_Exit",
                                                          "quick_exit",
                                                          "pthread_exit",
                                                          "longjmp",
                                                          "_longjmp",
                                                          "siglongjmp",
                                                          "__longjmp_chk",
                                                          "err",
                                                          "errx",
                                                          "__assert_fail",
                                                          "__stack_chk_fail",
                                                          "_Unwind_Resume",
                                                          "_ZSt9terminatev",
                                                          "__cxa_throw",
                                                          "__cxa_rethrow",
                                                          "__cxa_bad_cast",
                                                          "__cxa_bad_typeid",
                                                          "__cxa_throw_bad_array_new_length"});
  constexpr auto fortran =
      std::to_array<std::string_view>({"_gfortran_stop_", "_gfortran_error_stop_",
                                       "_gfortran_runtime_error", "_gfortran_os_error"});
  return std::ranges::find(names, name) != names.end() ||
         (name.starts_with("_ZSt") && name.find("__throw_") != std::string_view::npos) ||
         std::ranges::any_of(fortran, [&](auto prefix) { return name.starts_with(prefix); });
}

std::set<Address> find_noreturn_slots(const binary::ElfFile& file) {
  std::set<Address> slots;
  const binary::Section* table = file.section_of_type(SHT_DYNSYM);
  Elf_Data* symbols = table != nullptr ? elf_getdata(table->handle, nullptr) : nullptr;
  for (const binary::Section& section : file.sections()) {
    if (symbols == nullptr || section.header.sh_type != SHT_RELA) continue;
    Elf_Data* data = elf_getdata(section.handle, nullptr);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation) != nullptr; ++i) {
      const auto type = GELF_R_TYPE(relocation.r_info);
      GElf_Sym symbol;
      if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
          gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(relocation.r_info)), &symbol) ==
              nullptr) {
        continue;
      }
      const char* name = elf_strptr(file.handle(), table->header.sh_link, symbol.st_name);
      if (name != nullptr && never_returns(name)) slots.insert(relocation.r_offset);
    }
  }
  return slots;
}

}  // namespace

CodeFile::CodeFile(const std::string& path, std::uint64_t size, std::int64_t modified_ns) {
  binary::keep_file(path);
  file_ = binary::open_as_mapped(path, size, modified_ns);
  GElf_Ehdr header;
  if (!file_ || gelf_getehdr(file_->handle(), &header) == nullptr) return;
  std::size_t file_size = 0;
  const char* start = elf_rawfile(file_->handle(), &file_size);
  contents_ = {reinterpret_cast<const std::uint8_t*>(start), file_size};
  entry_point_ = header.e_entry;
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file_->handle(), i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_GNU_EH_FRAME) unwind_table_ = segment.p_vaddr;
    if (segment.p_type == PT_LOAD && segment.p_offset < file_size) {
      segment.p_filesz = std::min(segment.p_filesz, file_size - segment.p_offset);
      segments_.push_back(segment);
    }
  }
  if (const binary::Section* frames = file_->section_named(".eh_frame")) {
    const Bytes bytes = bytes_from(frames->header.sh_addr);
    frames_ = {bytes.first(std::min(bytes.size(), frames->header.sh_size)), frames->header.sh_addr};
  }
  file_->close_descriptor();
}

ByteRange CodeFile::segment_of(Address address) const {
  for (const GElf_Phdr& segment : segments_) {
    const ByteRange region{contents_.subspan(segment.p_offset, segment.p_filesz), segment.p_vaddr};
    if (region.holds(address)) return region;
  }
  return {};
}

Bytes CodeFile::bytes_from(Address address) const { return segment_of(address).from(address); }

std::optional<Address> CodeFile::address_of(std::uint64_t offset) const {
  for (const GElf_Phdr& segment : segments_) {
    if ((segment.p_flags & PF_X) != 0 && offset >= segment.p_offset / page_bytes * page_bytes &&
        offset < segment.p_offset + segment.p_filesz) {
      return segment.p_vaddr - segment.p_offset + offset;
    }
  }
  return std::nullopt;
}

const std::vector<CodeFile::Listed>& CodeFile::unwind_entries() {
  if (unwind_entries_) return *unwind_entries_;
  std::vector<Listed>& list = unwind_entries_.emplace();
  Cie cie;
  for (Cursor records = frames_.at(frames_.start); !records.at_end();) {
    const Address address = records.address();
    records.take(records.encoded(DW_EH_PE_udata4));
    if (const auto entry = unwind_entry_at(frames_, address, cie)) {
      cie = entry->cie;
      if (entry->start < entry->end) list.push_back({entry->start, entry->end, address});
    }
  }
  std::ranges::sort(list, {}, &Listed::start);
  return list;
}

std::optional<UnwindEntry> CodeFile::unwind_entry(Address code) {
  if (unwind_table_ != 0) {
    return search_unwind_table(segment_of(unwind_table_), unwind_table_, code);
  }
  // A static program may have no table.
  const std::vector<Listed>& list = unwind_entries();
  const auto after = std::ranges::upper_bound(list, code, {}, &Listed::start);
  if (after == list.begin() || code >= after[-1].end) return std::nullopt;
  return unwind_entry_at(frames_, after[-1].entry);
}

const binary::Section* CodeFile::code_section(Address address) const {
  if (!file_) return nullptr;
  for (const binary::Section& section : file_->sections()) {
    if (section.is_code() && address - section.header.sh_addr < section.header.sh_size) {
      return &section;
    }
  }
  return nullptr;
}

CodeFile::Extent CodeFile::extent_of(Address code) {
  if (const auto entry = unwind_entry(code)) return {entry->start, entry->end, true};
  const binary::Section* section = code_section(code);
  if (section == nullptr) return {};
  Extent gap{section->header.sh_addr, section->header.sh_addr + section->header.sh_size};
  const std::vector<Listed>& list = unwind_entries();
  const auto after = std::ranges::upper_bound(list, code, {}, &Listed::start);
  if (after != list.end()) gap.end = std::min(gap.end, after->start);
  if (after != list.begin() && after[-1].end <= code)
    gap.start = std::max(gap.start, after[-1].end);

  const binary::Symbol* symbol = symbols().find(code);
  if (symbol == nullptr || symbol->start < gap.start || is_stub(code)) return gap;
  return {symbol->start, std::min(symbol->end, gap.end), true};
}

const binary::SymbolTable& CodeFile::symbols() {
  if (!symbols_) {
    const binary::Section* table = file_->section_of_type(SHT_SYMTAB);
    if (table == nullptr) table = file_->section_of_type(SHT_DYNSYM);
    symbols_ = table != nullptr
                   ? binary::SymbolTable(std::array{binary::SymbolSection{&*file_, table}})
                   : binary::SymbolTable();
  }
  return *symbols_;
}

std::string CodeFile::mpi_name(Address function) {
  // Reading every module's symbols would cost more than all the sampling.
  if (!file_ || file_->path().find("/libmpi") == std::string::npos) return "";
  const binary::Symbol* symbol = symbols().find(function);
  std::string_view name = symbol != nullptr && symbol->start == function ? symbol->name : "";
  if (name.starts_with("PMPI_")) name.remove_prefix(1);
  const bool is_c_name = name.starts_with("MPI_") && std::ranges::any_of(name, ::islower);
  return is_c_name ? std::string(name) : "";
}

bool CodeFile::is_stub(Address code) const {
  const binary::Section* section = code_section(code);
  return section != nullptr && x86::is_plt_section(section->name);
}

Address CodeFile::landing_pad(Address call) {
  if (!landing_pads_) landing_pads_.emplace(*file_);
  return landing_pads_->find(call);
}

bool CodeFile::is_noreturn_slot(Address slot) {
  if (slot == 0) return false;
  if (!noreturn_slots_) noreturn_slots_ = find_noreturn_slots(*file_);
  return noreturn_slots_->contains(slot);
}

std::string fingerprint_of(const std::string& path) {
  const std::optional<binary::ElfFile> elf = binary::ElfFile::open(path);
  if (std::string id = elf ? elf->build_id() : ""; !id.empty()) return id;
  const Descriptor file = open_regular_file(path);
  if (!file) return "";
  const MappedFile contents(file.get());
  const Bytes bytes = contents.bytes();
  return fmt::format("crc32:{:08x}:{}", crc32_z(0, bytes.data(), bytes.size()), bytes.size());
}

}  // namespace eaves::survey
