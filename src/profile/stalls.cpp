#include "profile/stalls.hpp"

namespace eaves::profile {

Stalls& Stalls::operator+=(const Stalls& other) {
  kernel += other.kernel;
  for (std::int64_t Stalls::*count :
       {&Stalls::modelled_instructions, &Stalls::branches, &Stalls::mispredictions,
        &Stalls::exit_mispredictions, &Stalls::resolve_cycles, &Stalls::misses,
        &Stalls::strided_misses, &Stalls::dependent_misses, &Stalls::tlb_misses,
        &Stalls::conflict_misses, &Stalls::searched_instructions, &Stalls::false_transfers,
        &Stalls::true_transfers})
    this->*count += other.*count;
  for (std::size_t level = 0; level < exposed.size(); ++level) {
    unprefetched[level] += other.unprefetched[level];
    exposed[level] += other.exposed[level];
  }
  return *this;
}

}  // namespace eaves::profile
