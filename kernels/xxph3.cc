#include "kernels/xxph3.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cstring>

namespace lb {
namespace {

// Both hashes share this secret.
const auto* const kSecret = reinterpret_cast<const char*>(XXH3_kSecret);
constexpr size_t kSecretBytes = sizeof XXH3_kSecret;
constexpr size_t kStripe = 64;

template <class Word = uint64_t>
uint64_t WordAt(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

uint64_t FoldedProduct(uint64_t a, uint64_t b) {
  const __uint128_t product = __uint128_t{a} * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

uint64_t MixSixteen(const char* bytes, size_t secret) {
  return FoldedProduct(WordAt(bytes) ^ WordAt(kSecret + secret),
                       WordAt(bytes + 8) ^ WordAt(kSecret + secret + 8));
}

[[gnu::noinline]] uint64_t OfStripes(const char* key, size_t length) {
  std::array<uint64_t, 8> lanes = {XXH_PRIME32_3, XXH_PRIME64_1, XXH_PRIME64_2, XXH_PRIME64_3,
                                   XXH_PRIME64_4, XXH_PRIME32_2, XXH_PRIME64_5, XXH_PRIME32_1};
  const auto take = [&](const char* stripe, size_t secret) {
    for (size_t i = 0; i < lanes.size(); ++i) {
      const uint64_t keyed = WordAt(stripe + 8 * i) ^ WordAt(kSecret + secret + 8 * i);
      lanes[i] += WordAt(stripe + 8 * i) + (keyed & UINT32_MAX) * (keyed >> 32);
    }
  };
  constexpr size_t kStripesInBlock = (kSecretBytes - kStripe) / 8;
  for (size_t stripe = 0; stripe < length / kStripe; ++stripe) {
    take(key + stripe * kStripe, stripe % kStripesInBlock * 8);
    for (size_t i = 0; (stripe + 1) % kStripesInBlock == 0 && i < lanes.size(); ++i)
      lanes[i] =
          (XorShifted(lanes[i], 47) ^ WordAt(kSecret + kSecretBytes - kStripe + 8 * i)) * XXH_PRIME32_1;
  }
  if (length % kStripe != 0) take(key + length - kStripe, kSecretBytes - kStripe - 7);
  uint64_t sum = length * kXxPrimes[0];
  for (size_t i = 0; i < 4; ++i) sum += MixSixteen(reinterpret_cast<const char*>(&lanes[2 * i]), 11 + 16 * i);
  return Xxph3Avalanche(sum);
}

}  // namespace

uint64_t Xxph3(std::string_view key) {
  const char* const first = key.data();
  const size_t length = key.size();
  const char* const end = first + length;
  uint64_t sum = length * kXxPrimes[0];
  if (length > 240) return OfStripes(first, length);
  if (length > 128) {
    for (size_t i = 0; i < 8; ++i) sum += MixSixteen(first + 16 * i, 16 * i);
    sum = Xxph3Avalanche(sum);
    for (size_t i = 8; i < length / 16; ++i) sum += MixSixteen(first + 16 * i, 16 * (i - 8) + 3);
    return Xxph3Avalanche(sum + MixSixteen(end - 16, 119));
  }
  if (length > 16) {
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      if (32 * i < length)
        sum += MixSixteen(first + 16 * i, 32 * i) + MixSixteen(end - 16 * (i + 1), 32 * i + 16);
    }
    return Xxph3Avalanche(sum);
  }
  if (length > 8) {
    const uint64_t a = WordAt(first) ^ WordAt(kSecret);
    const uint64_t b = WordAt(end - 8) ^ WordAt(kSecret + 8);
    return Xxph3Avalanche(length + a + b + FoldedProduct(a, b));
  }
  if (length > 3) return Xxph3Short(WordAt<uint32_t>(first) | WordAt<uint32_t>(end - 4) << 32, length);
  if (length == 0) return FoldedProduct(WordAt(kSecret), kXxPrimes[1]);
  const uint64_t bytes = WordAt<uint8_t>(first) | WordAt<uint8_t>(first + length / 2) << 8 |
                         WordAt<uint8_t>(end - 1) << 16 | length << 24;
  return Xxph3Avalanche((bytes ^ WordAt<uint32_t>(kSecret)) * kXxPrimes[0]);
}

}  // namespace lb
