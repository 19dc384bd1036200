#include "filters/threshold/sorted_hashes.h"

#include <numeric>

#include "base/error.h"
#include "kernels/mix.h"

namespace lb {
namespace {

constexpr size_t kChunk = 2048;
// A range's blocks should fit in L2, and so should a line for each bucket while sorting.
constexpr size_t kKeysInRange = 1 << 16;
constexpr size_t kMostBuckets = 2048;

template <class Visit>
void ForEachHash(Keys keys, Isa isa, const Visit& visit) {
  std::array<uint64_t, kChunk> hashes;
  for (size_t first = 0; first < keys.size(); first += kChunk) {
    const size_t count = std::min(kChunk, keys.size() - first);
    HashKeys(keys.Slice(first, count), hashes.data(), isa);
    for (size_t i = 0; i < count; ++i) visit(hashes[i]);
  }
}

}  // namespace

Buffer Scratch(size_t bytes) {
  return Allocator(bytes >= (1 << 19) ? Pages::kHuge : Pages::k4k).Allocate(bytes);
}

SortedHashes::SortedHashes(Keys keys, uint32_t levels, Isa isa) : levels_(levels) {
  if (keys.size() > UINT32_MAX) throw BadInput("a threshold filter holds fewer than 2^32 keys");
  const size_t ranges = std::clamp<size_t>(keys.size() / kKeysInRange, 1, kMostBuckets / levels);
  const auto bucket_of = [=](uint64_t hash) {
    return FirstBlock(hash, ranges) * levels + Level(hash, levels);
  };
  starts_.resize(ranges * levels + 1);
  ForEachHash(keys, isa, [&, counts = starts_.data() + 1](uint64_t hash) { ++counts[bucket_of(hash)]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());

  hashes_ = Scratch(8 * keys.size() + kLineBytes);
  std::vector<uint32_t> ends = starts_;
  ForEachHash(keys, isa, [&, sorted = hashes_.As<uint64_t>(), next = ends.data()](uint64_t hash) {
    uint64_t* place = sorted + next[bucket_of(hash)]++;
    *place = hash;
    // No hardware prefetcher follows this many streams.
    __builtin_prefetch(place + kLineBytes / 8, 1, 2);
  });
}

void PlaceKeys(const SortedHashes& hashes, std::span<const uint8_t> thresholds, uint32_t levels,
               const BlocksView& blocks, Isa isa) {
  std::array<uint64_t, kChunk> staying;
  std::array<uint64_t, kChunk> leaving;
  const std::span<const uint64_t> all = hashes.All();
  for (size_t first = 0; first < all.size(); first += kChunk) {
    size_t stay = 0;
    size_t leave = 0;
    for (const uint64_t hash : all.subspan(first, std::min(kChunk, all.size() - first))) {
      const bool stays = Level(hash, levels) < thresholds[FirstBlock(hash, thresholds.size())];
      staying[stay] = leaving[leave] = hash;
      stay += stays;
      leave += !stays;
    }
    BlockedInsert(isa, blocks, {{staying.data(), stay}, KeyForm::kHashed}, Choice::kFirst);
    BlockedInsert(isa, blocks, {{leaving.data(), leave}, KeyForm::kHashed}, Choice::kSecond);
  }
}

}  // namespace lb
