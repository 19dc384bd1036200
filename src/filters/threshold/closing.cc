#include "filters/threshold/closing.h"

#include <cmath>

#include "filters/bloom_rates.h"
#include "kernels/threshold_table.h"
#include "keys/generated.h"

namespace lb {
namespace {

// While a block is open its state is the room left below the cap; once closed, kClosed plus its threshold.
constexpr uint16_t kClosed = 0xFF00;
constexpr size_t kLead = 32;  // keys between a prefetch and its use

void TakeRoom(uint16_t& state) { state -= static_cast<uint16_t>(state - 1) < kClosed - 1; }

// One round's keys arrive at their first blocks. The second blocks of those turned away join `sent`.
void Arrive(std::span<const uint64_t> hashes, std::span<uint16_t> states, uint16_t when_full,
            std::vector<uint32_t>& sent) {
  for (size_t i = 0; i < hashes.size(); ++i) {
    __builtin_prefetch(&states[FirstBlock(hashes[std::min(i + kLead, hashes.size() - 1)], states.size())], 1);
    uint16_t& state = states[FirstBlock(hashes[i], states.size())];
    const uint16_t before = state;
    state = before - (static_cast<uint16_t>(before - 1) < kClosed - 1) +
            (when_full & -static_cast<int>(before == 0));
  }
  size_t count = sent.size();
  sent.resize(count + hashes.size());
  for (const uint64_t hash : hashes) {
    sent[count] = SecondBlock(hash, states.size());
    count += states[FirstBlock(hash, states.size())] >= kClosed;
  }
  sent.resize(count);
}

// In round l, an open block closes with threshold l if its first-choice arrivals of level l would take it
// past the cap. The keys turned away count against their second blocks from the next round on.
Thresholds CloseInRounds(const SortedHashes& hashes, uint64_t blocks, const ClosingRule& rule) {
  const Buffer memory = Scratch(2 * blocks);
  const std::span<uint16_t> states(memory.As<uint16_t>(), blocks);
  // A block with a load past this limit has every bit set.
  std::ranges::fill(states, std::min<uint64_t>((hashes.All().size() + blocks / 2) / blocks, kClosed - 1));
  std::vector<uint32_t> sent;
  for (uint32_t level = 0; level < rule.levels; ++level) {
    sent.clear();
    for (size_t range = 0; range < hashes.Ranges(); ++range) {
      Arrive(hashes.Bucket(range, level), states, level >= rule.lowest ? kClosed + level : 0, sent);
    }
    for (size_t i = 0; i < sent.size(); ++i) {
      __builtin_prefetch(&states[sent[std::min(i + kLead, sent.size() - 1)]], 1);
      TakeRoom(states[sent[i]]);
    }
  }
  Thresholds thresholds(blocks);
  std::ranges::transform(states, thresholds.begin(), [levels = rule.levels](uint16_t state) {
    return std::min<uint32_t>(static_cast<uint16_t>(state - kClosed), levels);
  });
  return thresholds;
}

int BestKFor(const SortedHashes& hashes, const Thresholds& thresholds, const ClosingRule& rule) {
  const uint64_t blocks = thresholds.size();
  std::vector<uint32_t> loads(blocks);
  for (const uint64_t hash : hashes.All()) {
    const uint64_t first = FirstBlock(hash, blocks);
    ++loads[Level(hash, rule.levels) < thresholds[first] ? first : SecondBlock(hash, blocks)];
  }
  double sent = 0;
  for (const uint8_t threshold : thresholds) sent += rule.levels - threshold;
  std::vector<double> queries_by_load(std::ranges::max(loads) + 1);
  for (uint64_t i = 0; i < blocks; ++i) queries_by_load[loads[i]] += thresholds[i] + sent / blocks;
  return BestK(kMaxBlockK, [&](int k) {
    const BlockRates rates(rule.block_bits, k);
    double sum = 0;
    for (size_t load = 0; load < queries_by_load.size(); ++load) sum += queries_by_load[load] * rates(load);
    return sum;
  });
}

}  // namespace

Builder BuilderNamed(const std::string& name) {
  return name == "rounds" ? Builder::kRounds : name == "balanced" ? Builder::kBalanced : Builder::kRate;
}

Thresholds Close(const SortedHashes& hashes, uint64_t blocks, const ClosingRule& rule) {
  return rule.builder == Builder::kRounds ? CloseInRounds(hashes, blocks, rule)
                                          : Balance(hashes, blocks, rule);
}

Pilot RunPilot(uint64_t keys, uint64_t blocks, const ClosingRule& rule, Isa isa) {
  // A sixteenth of the work, within limits.
  const uint64_t trial_blocks = std::clamp<uint64_t>(blocks / 16, std::min<uint64_t>(blocks, 512), 1 << 17);
  const std::vector<uint64_t> trial = PresentKeys(0, (keys * trial_blocks + blocks / 2) / blocks);
  const SortedHashes hashes = rule.Sort({trial}, isa);
  const Thresholds thresholds = Close(hashes, trial_blocks, rule);
  const double share = 1 - static_cast<double>(std::ranges::count(thresholds, rule.levels)) / trial_blocks;
  return {share, std::sqrt(share * (1 - share) / trial_blocks),
          rule.k ? *rule.k : BestKFor(hashes, thresholds, rule)};
}

double RateOfBlocks(const BlocksView& blocks, const std::function<double(uint64_t)>& share_kept) {
  std::vector<double> rate_by_fill(blocks.bits + 1);
  for (size_t set = 0; set <= blocks.bits; ++set) {
    rate_by_fill[set] = std::pow(static_cast<double>(set) / blocks.bits, blocks.k);
  }
  double sampled = 0;
  double rates = 0;
  double kept_rates = 0;
  double sent = 0;
  for (uint64_t block = 0; block < blocks.count; block += 1 + (blocks.count >> 20)) {
    const double rate = rate_by_fill[CountBits(blocks.Block(block), blocks.bits)];
    const double kept = share_kept(block);
    ++sampled;
    rates += rate;
    kept_rates += kept * rate;
    sent += 1 - kept;
  }
  return (kept_rates + sent * rates / sampled) / sampled;
}

}  // namespace lb
