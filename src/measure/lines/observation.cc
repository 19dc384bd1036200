#include "measure/lines/observation.h"

namespace lb {

Estimate Excess(const Estimate& a, const Estimate& b) {
  const double excess = a.value - b.value;
  return {excess, excess - std::hypot(a.value - a.low, b.high - b.value),
          excess + std::hypot(a.high - a.value, b.value - b.low)};
}

}  // namespace lb
