#include "kernels/isa.h"

#include <hwy/targets.h>

#include <algorithm>

namespace lb {

const std::vector<Isa>& SupportedIsas() {
  static const std::vector<Isa> supported = [] {
    constexpr std::array<int64_t, kIsaNames.size()> kTargets = {HWY_SCALAR,  HWY_SSE4, HWY_AVX2, HWY_AVX3,
                                                                HWY_AVX3_DL, HWY_NEON, HWY_SVE,  HWY_SVE2};
    const int64_t usable = (hwy::SupportedTargets() | HWY_SCALAR) & HWY_TARGETS;
    std::vector<Isa> isas;
    for (size_t i = 0; i < kTargets.size(); ++i) {
      if ((usable & kTargets[i]) != 0) isas.push_back(static_cast<Isa>(i));
    }
    return isas;
  }();
  return supported;
}

bool IsSupported(Isa isa) { return std::ranges::count(SupportedIsas(), isa) != 0; }

}  // namespace lb
