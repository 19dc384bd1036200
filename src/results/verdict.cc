#include "results/verdict.h"

namespace lb {

Verdict Judge(const Estimate& measured, Bound bound) {
  if (bound.least <= measured.low && measured.high <= bound.most) return Verdict::kHolds;
  return measured.high < bound.least || measured.low > bound.most ? Verdict::kFails : Verdict::kUnclear;
}

}  // namespace lb
