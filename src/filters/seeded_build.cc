#include "filters/seeded_build.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"
#include "kernels/mix.h"
#include "kernels/reseed.h"

namespace lb {
namespace {

template <class Use>
void ForReseededHashes(Keys keys, uint32_t seed, Isa isa, Use use) {
  constexpr size_t kPiece = 512;
  uint64_t hashes[kPiece];
  for (size_t first = 0; first < keys.size(); first += kPiece) {
    const size_t count = std::min(kPiece, keys.size() - first);
    HashKeys(keys.Slice(first, count), hashes, isa);
    for (size_t i = 0; i < count; ++i) use(Reseed(hashes[i], seed));
  }
}

}  // namespace

uint32_t SeedOfAttempt(int attempt) { return (Random(attempt)() | 0x80000000) & 0xFFFFFFFE; }

Buffer ScratchBuffer(size_t bytes) {
  // Huge pages spare a large build its TLB misses; the heap spares a small one the faults of fresh pages.
  if (bytes >= (size_t{4} << 20)) return Allocator(Pages::kHuge).Allocate(bytes);
  return {{new uint8_t[bytes](), std::default_delete<uint8_t[]>()}, bytes};
}

Buffer GroupedHashes(Keys keys, uint32_t seed, Isa isa) {
  // Groups of about 8,000 keys, unless the lines being written would no longer fit in L2 together.
  const int shift = 64 - std::clamp(static_cast<int>(std::bit_width(keys.size())) - 13, 1, 12);
  std::vector<size_t> next(size_t{1} << (64 - shift));
  ForReseededHashes(keys, seed, isa, [&](uint64_t hash) { ++next[hash >> shift]; });
  std::exclusive_scan(next.begin(), next.end(), next.begin(), size_t{0});
  Buffer grouped = ScratchBuffer(keys.size() * sizeof(uint64_t));
  auto* out = grouped.As<uint64_t>();
  ForReseededHashes(keys, seed, isa, [&](uint64_t hash) {
    uint64_t* place = out + next[hash >> shift]++;
    *place = hash;
    __builtin_prefetch(place + 8, 1);
  });
  return grouped;
}

void RequireRoom(std::string_view filter, const BuildRequest& request, size_t bytes) {
  const size_t keys = request.keys.size();
  if (keys > kMaxSeededKeys) {
    throw BadInput(fmt::format("{} takes at most {} keys, not {}", filter, kMaxSeededKeys, keys));
  }
  if (bytes > request.budget_bytes) {
    throw BadInput(fmt::format("{} needs {} bytes for {} keys ({:.1f} bits per key), and has {}", filter,
                               bytes, keys, std::ceil(bytes * 80.0 / std::max<size_t>(keys, 1)) / 10,
                               request.budget_bytes));
  }
}

}  // namespace lb
