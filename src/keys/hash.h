// The hashes that turn a key into 64 bits.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace lb {

enum class Hash : uint8_t { kMix, kXxh3, kXxh64, kFold, kXxph3 };
inline constexpr std::array<std::string_view, 5> kHashNames = {"mix", "xxh3", "xxh64", "fold", "xxph3"};
constexpr std::string_view HashName(Hash hash) { return kHashNames[static_cast<size_t>(hash)]; }
constexpr Hash HashNamed(std::string_view name) {
  return static_cast<Hash>(std::ranges::find(kHashNames, name) - kHashNames.begin());
}

// These take a 64-bit integer, inside the kernel; the others take bytes, before it.
constexpr bool OfIntegers(Hash hash) { return hash == Hash::kMix || hash == Hash::kFold; }

// XXH3, XXH64 or XXPH3, with seed 0.
uint64_t HashBytes(Hash hash, std::string_view bytes);

}  // namespace lb
