// A machine's measured latencies and penalties, as plain data. Its rates are the roofs.
#pragma once

#include <array>

namespace eaves::machine {

// Times are for one thread, and 0 where they were not measured.
struct Constants {
  // What a load from a random place costs.
  struct Load {
    double latency_ns = 0;   // if its address depends on the load before
    double interval_ns = 0;  // among independent ones
  };
  // What a line costs in a plain loop over a few arrays in small pages, which stays below the roof.
  struct Stream {
    double fill_ns = 0;
    double write_back_ns = 0;
    double strided_ns = 0;  // a fill, if the loop uses only every third line
  };

  double cycle_ns = 0;
  double misprediction_ns = 0;   // from when the branch's condition is known
  std::array<Load, 3> levels{};  // L2, L3 and DRAM, in huge pages
  // What a TLB miss adds, if the data are in a cache and if they are in DRAM. In the second case
  // the page tables are large, and miss the caches too.
  std::array<Load, 2> tlb_miss{};
  std::array<Stream, 3> streams{};  // L2, L3 and DRAM
  // How much of L3 keeps a program's data. Other guests of a host, for one, take the rest.
  double usable_l3_share = 0;
  double line_transfer_ns = 0;  // from one core to another
  // The first touch of 4 KiB, as a page of its own and as a part of a huge page.
  double page_fault_ns = 0;
  double huge_page_fault_ns = 0;

  [[nodiscard]] bool are_measured() const { return cycle_ns > 0; }
};

// Calls visit(key, title, value) for each. A constant is stored and cached by its key. Only times
// have a title.
void for_each_constant(auto& constants, auto visit) {
  visit("cycle_ns", "Clock cycle", constants.cycle_ns);
  visit("misprediction_ns", "Mispredicted branch", constants.misprediction_ns);
  visit("l2_latency_ns", "L2, dependent load", constants.levels[0].latency_ns);
  visit("l2_interval_ns", "L2, independent load", constants.levels[0].interval_ns);
  visit("l3_latency_ns", "L3, dependent load", constants.levels[1].latency_ns);
  visit("l3_interval_ns", "L3, independent load", constants.levels[1].interval_ns);
  visit("dram_latency_ns", "DRAM, dependent load", constants.levels[2].latency_ns);
  visit("dram_interval_ns", "DRAM, independent load", constants.levels[2].interval_ns);
  visit("tlb_latency_ns", "TLB miss, dependent", constants.tlb_miss[0].latency_ns);
  visit("tlb_interval_ns", "TLB miss, independent", constants.tlb_miss[0].interval_ns);
  visit("dram_tlb_latency_ns", "TLB miss in DRAM, dependent", constants.tlb_miss[1].latency_ns);
  visit("dram_tlb_interval_ns", "TLB miss in DRAM, independent", constants.tlb_miss[1].interval_ns);
  visit("l2_fill_ns", "L2, streamed line", constants.streams[0].fill_ns);
  visit("l2_strided_ns", "L2, strided line", constants.streams[0].strided_ns);
  visit("l2_write_back_ns", "L2, line written back", constants.streams[0].write_back_ns);
  visit("l3_fill_ns", "L3, streamed line", constants.streams[1].fill_ns);
  visit("l3_strided_ns", "L3, strided line", constants.streams[1].strided_ns);
  visit("l3_write_back_ns", "L3, line written back", constants.streams[1].write_back_ns);
  visit("dram_fill_ns", "DRAM, streamed line", constants.streams[2].fill_ns);
  visit("dram_strided_ns", "DRAM, strided line", constants.streams[2].strided_ns);
  visit("dram_write_back_ns", "DRAM, line written back", constants.streams[2].write_back_ns);
  visit("usable_l3_share", "", constants.usable_l3_share);
  visit("line_transfer_ns", "Line between cores", constants.line_transfer_ns);
  visit("page_fault_ns", "Page fault", constants.page_fault_ns);
  visit("huge_page_fault_ns", "The same 4 KiB of a huge page", constants.huge_page_fault_ns);
}

}  // namespace eaves::machine
