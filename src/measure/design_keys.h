// The form in which a design is given its keys, and the kernels that take it.
#pragma once

#include "filters/design.h"
#include "keys/source.h"

namespace lb {

// Whether it gets the keys' bytes, and not hashes or integers.
inline bool TakesBytes(const KeySource& source, const Design& design) {
  return design.takes_bytes && source.HasBytes();
}

// For keys, or for ranges.
inline LookupKernels KernelsFor(const Filter& filter, Isa isa, KeyForm form) {
  return form == KeyForm::kRanges ? filter.RangeLookups(isa) : filter.Kernels(isa);
}

}  // namespace lb
