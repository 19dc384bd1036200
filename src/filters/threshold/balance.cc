// The builders that take each block in turn and give it the best threshold, given all the others.
#include <cmath>
#include <numeric>

#include "filters/bloom_rates.h"
#include "filters/threshold/closing.h"

namespace lb {
namespace {

constexpr int kPasses = 8;
constexpr int kSettlingPasses = 4;
constexpr uint32_t kMostChoices = 16;  // thresholds below "open" that a layout can store
constexpr size_t kMoveLead = 48;       // keys between a prefetch and its use

// One word, so that a visit to a second block is one miss. A load that wraps spoils only the balance.
struct Block {
  uint32_t load : 24;
  uint32_t threshold : 8;
};

struct SquaredLoads {
  static constexpr int64_t kTie = 1;  // costs that differ by less are equal

  void StartPass(std::span<const Block> /*blocks*/) {}
  static int64_t Own(int64_t load, uint32_t /*threshold*/) { return load * load; }
  static int64_t OneMore(Block block) { return 2 * block.load + 1; }
};

// A threshold turns queries away as well as keys, so a block's rate counts by the queries that end there.
// Queries are counted in levels: a block keeps `threshold` of its own and is sent `sent_` by others.
class ExpectedRate {
 public:
  static constexpr double kTie = 0;

  ExpectedRate(const ClosingRule& rule, double mean_load)
      : rates_(rule.block_bits,
               rule.k.value_or(BestK(
                   kMaxBlockK, [&](int k) { return BlockRates(rule.block_bits, k)(std::ceil(mean_load)); }))),
        levels_(rule.levels) {}

  void StartPass(std::span<const Block> blocks) {
    sent_ = mean_rate_ = 0;
    for (const Block block : blocks) {
      sent_ += levels_ - block.threshold;
      mean_rate_ += rates_(block.load);
    }
    sent_ /= blocks.size();
    mean_rate_ /= blocks.size();
  }

  double Own(int64_t load, uint32_t threshold) const {
    return (threshold + sent_) * rates_(load) + (levels_ - threshold) * mean_rate_;
  }
  double OneMore(Block block) const {
    return (block.threshold + sent_) * (rates_(block.load + 1) - rates_(block.load));
  }

 private:
  BlockRates rates_;
  uint32_t levels_;
  double sent_ = 0;
  double mean_rate_ = 0;
};

class Descent {
 public:
  Descent(const SortedHashes& hashes, uint64_t blocks, const ClosingRule& rule)
      : levels_(rule.levels),
        lowest_(rule.lowest),
        block_memory_(Scratch(blocks * sizeof(Block))),
        blocks_(block_memory_.As<Block>(), blocks),
        ends_(blocks + 1) {
    std::ranges::fill(blocks_, Block{0, levels_ & 0xFF});
    for (const uint64_t hash : hashes.All()) {
      ++blocks_[FirstBlock(hash, blocks)].load;
      ends_[FirstBlock(hash, blocks) + 1] += Level(hash, levels_) >= lowest_;
    }
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    movable_ = Scratch(4 * (ends_.back() + kMoveLead));
    for (const uint64_t hash : hashes.All()) {
      if (Level(hash, levels_) >= lowest_) movable_.As<uint32_t>()[ends_[FirstBlock(hash, blocks)]++] = hash;
    }
  }

  // Loads are small whole numbers, so many moves cost nothing, and a descent that never made them would soon
  // be stuck. Until the last passes, which send few keys away, every other one breaks ties by sending more.
  template <class Cost>
  void Run(Cost cost, int passes) {
    for (int pass = 0; pass < passes; ++pass) {
      cost.StartPass(blocks_);
      uint32_t start = 0;
      for (size_t i = 0; i < blocks_.size(); start = ends_[i++]) {
        Improve(blocks_[i], {movable_.As<uint32_t>() + start, ends_[i] - start}, cost,
                pass % 2 == 0 && pass < passes - kSettlingPasses);
      }
    }
  }

  Thresholds Result() const {
    Thresholds thresholds(blocks_.size());
    std::ranges::transform(blocks_, thresholds.begin(), [](Block block) { return block.threshold; });
    return thresholds;
  }

 private:
  Block& Second(uint32_t key) const { return blocks_[SecondBlock(key, blocks_.size())]; }

  template <class Cost>
  void Improve(Block& block, std::span<const uint32_t> keys, const Cost& cost, bool sending_more) const {
    using Amount = decltype(cost.OneMore(block));
    std::array<Amount, kMostChoices> sending = {};
    std::array<uint32_t, kMostChoices> counts = {};
    const uint32_t old = block.threshold;
    int64_t load = block.load;
    for (const uint32_t& key : keys) {
      __builtin_prefetch(&Second((&key)[kMoveLead]));
      const uint32_t level = Level(key, levels_);
      Block second = Second(key);
      second.load -= level >= old;
      load += level >= old;
      sending[level - lowest_] += cost.OneMore(second);
      ++counts[level - lowest_];
    }
    uint32_t best = levels_;
    Amount least = cost.Own(load, levels_);
    Amount sent = 0;
    for (uint32_t threshold = levels_; threshold-- > lowest_;) {
      load -= counts[threshold - lowest_];
      sent += sending[threshold - lowest_];
      const Amount total = cost.Own(load, threshold) + sent;
      const bool tie_wins = sending_more && counts[threshold - lowest_] != 0;
      best = total < least + tie_wins * Cost::kTie ? threshold : best;
      least = std::min(least, total);
    }
    if (best == old) return;
    block.threshold = best;
    for (const uint32_t key : keys) {
      const int leaves = (Level(key, levels_) >= best) - (Level(key, levels_) >= old);
      block.load -= leaves;
      Second(key).load += leaves;
    }
  }

  uint32_t levels_;
  uint32_t lowest_;
  Buffer block_memory_;
  std::span<Block> blocks_;
  // The keys that some threshold would turn away, by first block: of each, the half of its hash that holds
  // its level and second block.
  Buffer movable_;
  std::vector<uint32_t> ends_;
};

}  // namespace

Thresholds Balance(const SortedHashes& hashes, uint64_t blocks, const ClosingRule& rule) {
  Descent descent(hashes, blocks, rule);
  descent.Run(SquaredLoads(), kPasses);
  // The rate has no ties to move along, and by itself gets stuck at a worse rate than squared loads reach.
  if (rule.builder == Builder::kRate) {
    descent.Run(ExpectedRate(rule, static_cast<double>(hashes.All().size()) / blocks), kSettlingPasses);
  }
  return descent.Result();
}

}  // namespace lb
