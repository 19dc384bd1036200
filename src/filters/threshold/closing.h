// The rules that give each block its threshold. A threshold equal to the number of levels means "open".
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "filters/threshold/sorted_hashes.h"

namespace lb {

using Thresholds = std::vector<uint8_t>;

enum class Builder : uint8_t {
  kRounds,    // the published rule
  kBalanced,  // minimises the sum of squared loads
  kRate,      // minimises the expected false-positive rate
};

Builder BuilderNamed(const std::string& name);

struct ClosingRule {
  Builder builder = Builder::kRounds;
  uint32_t levels = 0;
  uint32_t lowest = 0;  // threshold that the layout can store
  uint32_t block_bits = 0;
  std::optional<int> k;

  // What Close wants of its hashes.
  SortedHashes Sort(Keys keys, Isa isa) const {
    return {keys, builder == Builder::kRounds ? levels : 1, isa};
  }
};

Thresholds Close(const SortedHashes& hashes, uint64_t blocks, const ClosingRule& rule);
// Close's other half, for the two builders that descend on a cost.
Thresholds Balance(const SortedHashes& hashes, uint64_t blocks, const ClosingRule& rule);

// What a rule does at some keys per block, from a small trial on keys of its own.
struct Pilot {
  double closed_share = 0;
  double share_error = 0;  // one standard deviation
  int k = 0;               // the rule's, or else the best
};
Pilot RunPilot(uint64_t keys, uint64_t blocks, const ClosingRule& rule, Isa isa);

// The rate that an ideal hash would meet in these very blocks: each block's fill to the k-th power, weighted
// by the share of queries that end there. Of very many blocks it takes an even sample.
double RateOfBlocks(const BlocksView& blocks, const std::function<double(uint64_t block)>& share_kept);

}  // namespace lb
