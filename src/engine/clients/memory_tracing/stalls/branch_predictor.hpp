// A small model of a branch predictor, after Seznec's TAGE. It predicts where a branch leads, and
// so serves conditional and indirect branches alike.
//
// Each table is indexed by the branch and by a longer history of earlier targets than the table
// before. The longest history that has been seen before makes the prediction.
#pragma once

#include <array>
#include <cstdint>

#include "base/id.hpp"

namespace eaves::engine {

class BranchPredictor {
 public:
  // Learns that the branch led to `target`, and returns whether another was predicted.
  bool mispredicts(Address branch, Address target);

 private:
  static constexpr std::array<std::uint32_t, 6> history_lengths{0, 4, 12, 32, 90, 250};
  static constexpr std::size_t tables = history_lengths.size();
  static constexpr std::size_t entries = 4096;

  struct Entry {
    std::uint16_t tag = 0;
    std::uint16_t target = 0;
    std::uint8_t confidence = 0;
    bool is_useful = false;  // it has been right where a shorter history was wrong

    void learn(std::uint16_t actual, std::uint8_t most_confidence);
  };

  std::array<std::array<Entry, entries>, tables> tables_{};
  // A polynomial hash of all targets so far, after each of the last 256 branches. The hash of any
  // recent stretch follows from two of these.
  std::array<std::uint64_t, 256> hashes_{};
  std::uint8_t latest_ = 0;
  // Whether entries that have never been confirmed tend to be right; they are if this is positive.
  int trust_in_new_ = 0;
};

}  // namespace eaves::engine
