#include "binary/landing_pads.hpp"

#include <elfutils/libdw.h>

#include <unordered_map>
#include <utility>

#include "base/cursor.hpp"

namespace eaves::binary {

LandingPads::LandingPads(const ElfFile& file) {
  const Section* frames = file.section_named(".eh_frame");
  const Section* tables = file.section_named(".gcc_except_table");
  Elf_Data* frame_data = frames != nullptr ? elf_rawdata(frames->handle, nullptr) : nullptr;
  tables_ = contents_of(tables);
  if (frame_data == nullptr || frame_data->d_buf == nullptr || tables_.empty()) return;
  tables_address_ = tables->header.sh_addr;

  const auto* ident = reinterpret_cast<const unsigned char*>(elf_getident(file.handle(), nullptr));
  std::unordered_map<Dwarf_Off, FrameEncodings> cies;
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off offset = 0, next = 0;
       dwarf_next_cfi(ident, frame_data, true, offset, &next, &entry) == 0; offset = next) {
    if (dwarf_cfi_cie_p(&entry)) {
      cies[offset] = {entry.cie.augmentation,
                      {{entry.cie.augmentation_data, entry.cie.augmentation_data_size}, 0}};
      continue;
    }
    const auto position =
        static_cast<Address>(entry.fde.start - static_cast<const std::uint8_t*>(frame_data->d_buf));
    const auto [start, end, table] = cies[entry.fde.CIE_pointer].read_entry(
        {{entry.fde.start, entry.fde.end}, frames->header.sh_addr + position});
    if (table != 0) functions_.add(start, end, {start, table});
  }
  functions_.sort();
}

Address LandingPads::find(Address address) {
  const CallSites* sites = functions_.find(address);
  if (sites == nullptr || sites->table - tables_address_ >= tables_.size()) return 0;
  if (std::exchange(latest_, sites) != sites) pads_ = read(*sites);
  const Address* pad = pads_.find(address);
  return pad != nullptr ? *pad : 0;
}

RangeIndex<Address> LandingPads::read(const CallSites& sites) const {
  RangeIndex<Address> pads;
  Cursor table(tables_.subspan(sites.table - tables_address_), sites.table);
  const Address stated_base = table.encoded(table.byte());
  const Address base = stated_base != 0 ? stated_base : sites.function;
  if (table.byte() != DW_EH_PE_omit) table.encoded(DW_EH_PE_uleb128);  // where the types are
  const std::uint8_t encoding = table.byte();
  const std::uint64_t size = table.encoded(DW_EH_PE_uleb128);
  for (const Address first = table.address(); table.address() - first < size && !table.at_end();) {
    const Address start = sites.function + table.encoded(encoding);
    const std::uint64_t length = table.encoded(encoding);
    const std::uint64_t pad = table.encoded(encoding);
    table.encoded(DW_EH_PE_uleb128);  // the action
    if (pad != 0) pads.add(start, start + length, base + pad);
  }
  pads.sort();
  return pads;
}

}  // namespace eaves::binary
