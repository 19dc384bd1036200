// A pocket dictionary: a few dozen fingerprints in half a line or a whole one. It is the prefix filter's bin
// and the vector quotient filter's block. A fingerprint is a quotient above a remainder.
//
//  [ remainders, in order of quotient | flags | header ]
//
// From its lowest bit, the header has for each quotient a 1 for each of its remainders, and then a 0. So
// slot i belongs to quotient q if bit i + q is the header's (i + 1)th 1, and zeros are an empty pocket.
#pragma once

#include <cstring>
#include <optional>
#include <set>
#include <type_traits>

#include "kernels/hash.h"

namespace lb {

template <class RemainderType, uint32_t kSlotCount, uint32_t kQuotients, size_t kByteCount>
struct Pocket {
  using Remainder = RemainderType;
  static constexpr uint32_t kSlots = kSlotCount;
  static constexpr size_t kBytes = kByteCount;
  static constexpr int kRemainderBits = 8 * sizeof(Remainder);
  static constexpr uint32_t kFingerprints = kQuotients << kRemainderBits;
  static constexpr size_t kSlotBytes = kSlots * sizeof(Remainder);
  static constexpr int kHeaderBits = kSlots + kQuotients;
  using Header = std::conditional_t<(kHeaderBits > 64), __uint128_t, uint64_t>;
  // The header is the top of the pocket's last Header, from this bit on.
  static constexpr int kHeaderShift = 8 * sizeof(Header) - kHeaderBits;

  static constexpr uint32_t Fingerprint(uint64_t hash) { return SecondBlock(hash, kFingerprints); }

  static constexpr uint32_t Ones(Header header) {
    if constexpr (kHeaderBits > 64) {
      return std::popcount(static_cast<uint64_t>(header)) +
             std::popcount(static_cast<uint64_t>(header >> 64));
    } else {
      return std::popcount(header);
    }
  }

  static Header LastWord(const uint8_t* pocket) {
    Header word = 0;
    std::memcpy(&word, pocket + kBytes - sizeof(word), sizeof(word));
    return word;
  }
  static Header HeaderOf(const uint8_t* pocket) { return LastWord(pocket) >> kHeaderShift; }
  static void SetHeader(uint8_t* pocket, Header header, uint32_t flags = 0) {
    const Header tail = header << (8 * (kBytes - kSlotBytes) - kHeaderBits) | flags;
    std::memcpy(pocket + kSlotBytes, &tail, kBytes - kSlotBytes);
  }
  static Remainder At(const uint8_t* pocket, size_t slot) {
    Remainder remainder = 0;
    std::memcpy(&remainder, pocket + slot * sizeof(remainder), sizeof(remainder));
    return remainder;
  }
  static void Set(uint8_t* pocket, size_t slot, Remainder remainder) {
    std::memcpy(pocket + slot * sizeof(remainder), &remainder, sizeof(remainder));
  }

  // Whether `test` holds for one of the pocket's fingerprints.
  template <class Test>
  static bool Any(const uint8_t* pocket, Test test) {
    uint32_t quotient = 0;
    uint32_t slot = 0;
    for (Header header = HeaderOf(pocket); header != 0 && slot < kSlots; header >>= 1) {
      if (header % 2 == 0) {
        ++quotient;
      } else if (test(quotient << kRemainderBits | At(pocket, slot++))) {
        return true;
      }
    }
    return false;
  }

  // The plain lookup.
  static bool Holds(const uint8_t* pocket, uint32_t fingerprint) {
    return Any(pocket, [fingerprint](uint32_t held) { return held == fingerprint; });
  }

  static std::set<uint32_t> Distinct(const uint8_t* pocket) {
    std::set<uint32_t> distinct;
    Any(pocket, [&](uint32_t held) {
      distinct.insert(held);
      return false;
    });
    return distinct;
  }

  // The fingerprints in `count` pockets. Empty if a header names a slot or a quotient that does not exist, on
  // which an edit would stray.
  static std::optional<uint64_t> Held(const uint8_t* pockets, uint64_t count) {
    uint64_t held = 0;
    for (uint64_t i = 0; i < count; ++i) {
      const Header header = HeaderOf(pockets + i * kBytes);
      if (Ones(header) > kSlots || header >> (Ones(header) + kQuotients - 1) != 0) return std::nullopt;
      held += Ones(header);
    }
    return held;
  }
};

}  // namespace lb
