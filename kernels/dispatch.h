// Chooses among a function's per-target copies. Highway's own dispatch always takes the best target,
// and a benchmark must get exactly the one it names.
#pragma once

#include <array>
#include <stdexcept>
#include <string>

#include "kernels/isa.h"

namespace lb {

template <class Function>
Function ForIsa(Isa isa, const std::array<Function, kIsaNames.size()>& copies) {
  if (!IsSupported(isa)) throw std::invalid_argument("this CPU lacks " + std::string(IsaName(isa)));
  return copies[static_cast<size_t>(isa)];
}

}  // namespace lb

// The copy of `Function` that was compiled for `isa`. For use under `#if HWY_ONCE`.
#define LB_DISPATCH(isa, Function)                                                               \
  ::lb::ForIsa<decltype(HWY_CHOOSE_FALLBACK(Function))>(                                         \
      isa, {HWY_CHOOSE_FALLBACK(Function), HWY_CHOOSE_SSE4(Function), HWY_CHOOSE_AVX2(Function), \
            HWY_CHOOSE_AVX3(Function), HWY_CHOOSE_AVX3_DL(Function), HWY_CHOOSE_NEON(Function),  \
            HWY_CHOOSE_SVE(Function), HWY_CHOOSE_SVE2(Function)})
