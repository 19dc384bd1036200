// The instruction sets that kernels are compiled for, under the names that results use.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace lb {

// Within one architecture, later is better.
enum class Isa : uint8_t { kScalar, kSse4, kAvx2, kAvx512, kAvx512Vpopcnt, kNeon, kSve, kSve2 };

inline constexpr std::array<std::string_view, 8> kIsaNames = {"scalar",         "sse4", "avx2", "avx512",
                                                              "avx512-vpopcnt", "neon", "sve",  "sve2"};

constexpr std::string_view IsaName(Isa isa) { return kIsaNames[static_cast<size_t>(isa)]; }

// Those that this binary holds and this CPU runs, the best last.
const std::vector<Isa>& SupportedIsas();
bool IsSupported(Isa isa);
inline Isa BestIsa() { return SupportedIsas().back(); }

}  // namespace lb
