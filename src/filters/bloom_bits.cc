#include "filters/bloom_bits.h"

#include <fmt/format.h>

#include <cmath>

#include "kernels/array_passes.h"

namespace lb {

void SetClassicBits(Isa isa, BloomView view, Keys keys) {
  if (keys.size() >= kFewKeys) return BloomInsert(isa, view, keys);
  auto* const words = reinterpret_cast<uint64_t*>(view.data);
  for (const uint64_t key : keys.values) {
    uint64_t position = HashOf(key, keys.form);
    for (uint32_t i = 0; i < view.k; ++i, position = NextPosition(position)) {
      words[WordOfPosition(position, view.words)] |= uint64_t{1} << BitOfPosition(position);
    }
  }
}

void OrBits(Filter& filter, const Filter& other) {
  const Region to = filter.Memory().front();
  const Region from = other.Memory().front();
  if (to.bytes != from.bytes || filter.K() != other.K()) {
    throw BadInput(fmt::format("a union needs one size and one k, not {} bytes with k={} and {} with k={}",
                               to.bytes, filter.K().value_or(0), from.bytes, other.K().value_or(0)));
  }
  auto* const words = reinterpret_cast<uint64_t*>(to.data);
  std::transform(words, words + to.bytes / 8, reinterpret_cast<const uint64_t*>(from.data), words,
                 std::bit_or());
}

double KeysOfFill(Isa isa, const Buffer& bits, double chance) {
  // At 16 bits per key, the keys in so many bytes vary by 0.3% of their mean.
  const size_t bytes = std::min<size_t>(bits.size(), 256 << 10);
  // Half a clear bit stands for none, which no number of keys would explain.
  const double clear = std::max(8.0 * bytes - CountSetBits(isa, bits.data(), bytes), 0.5);
  return std::log(clear / (8.0 * bytes)) / std::log1p(-chance);
}

}  // namespace lb
