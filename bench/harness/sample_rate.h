// What a design's rate would be at some size, from a build on a sample of the keys.
#pragma once

#include "filters/design.h"
#include "keys/source.h"

namespace lb {

// Of `filters` filters that share the sample equally: by the design's model, or else counted. NaN if the keys
// do not fit.
double SampleRate(const FilterSpec& spec, const KeySource& source, Keys sample, double bits_per_key,
                  size_t filters = 1);

}  // namespace lb
