#include "linebench/hash_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/random.h"

namespace lb {
namespace {

// In so many distinct hashes, any one bit is the same throughout with a chance of 2^-63.
constexpr size_t kSampleHashes = 64;
// In so many, half of the bits are with a chance of 2^-35.
constexpr size_t kFewestHashes = 5;

// `sample` and some of `hashes` from all over, without repeats.
std::vector<uint64_t> Sampled(std::vector<uint64_t> sample, std::span<const uint64_t> hashes) {
  constexpr size_t kTries = 2 * kSampleHashes;
  Random random(1);
  for (size_t i = 0; i < std::min(kTries, hashes.size()); ++i)
    sample.push_back(hashes[hashes.size() <= kTries ? i : random.Below(hashes.size())]);
  std::ranges::sort(sample);
  sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
  return sample;
}

// The bits that are the same throughout; or, if they are more, those that always follow the bit above, as a
// signed value's upper ones do.
uint64_t IdleBits(const std::vector<uint64_t>& sample) {
  uint64_t varying = 0;
  uint64_t independent = 0;
  for (const uint64_t hash : sample) {
    const uint64_t change = hash ^ sample.front();
    varying |= change;
    independent |= change ^ change >> 1;
  }
  return ~(std::popcount(varying) <= std::popcount(independent) ? varying : independent);
}

[[noreturn]] void RefuseHashes(uint64_t idle_bits) {
  throw BadInput(fmt::format(
      "these keys are not 64-bit hashes, as {} of their bits never vary ({:#018x}); use KeyKind::kIntegers "
      "(LINEBENCH_INTEGERS in C), and the filter will hash them",
      std::popcount(idle_bits), idle_bits));
}

}  // namespace

// Every design places a key by the top bits, so the loss of one of those leaves half of a filter unused. A
// few low bits may well be spent on choosing a shard.
void CheckHashes(std::span<const uint64_t> hashes) {
  const std::vector<uint64_t> sample = Sampled({}, hashes);
  if (sample.size() < kFewestHashes) return;
  const uint64_t idle = IdleBits(sample);
  if (std::popcount(idle) >= 32 ||
      (sample.size() >= kSampleHashes && (std::popcount(idle) >= 16 || idle >> 60 != 0)))
    RefuseHashes(idle);
}

void InsertedHashCheck::Add(std::span<const uint64_t> hashes, size_t filter_bytes) {
  std::vector<uint64_t> sample = Sampled(sample_, hashes);
  if (sample.size() < kSampleHashes) {
    sample_ = std::move(sample);
    return;
  }
  // Good hashes that come in order share their top bits, and the more of them the larger the filter.
  const int too_many = std::clamp(static_cast<int>(std::bit_width(filter_bytes)) + 4, 24, 32);
  if (const uint64_t idle = IdleBits(sample); std::popcount(idle) >= too_many) RefuseHashes(idle);
  sample_ = std::vector<uint64_t>();
  passed_ = true;
}

}  // namespace lb
