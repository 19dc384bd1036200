// The kernel and prefetch for a library filter's batches. Not installed.
#pragma once

#include "filters/tune.h"
#include "linebench/saved.h"

namespace lb {

// Those of the widest instruction set; and beside AVX-512 those of AVX2, which on some CPUs is the faster.
LookupKernels LibraryKernels(const Filter& filter, LookupKernels (Filter::*kernels)(Isa) const);

// Tunes once in a process for each layout and power of two of bytes, so that a thousand filters of a kind pay
// for one. The result lasts until the process ends. Any thread may call it.
const Tuned& ChooseKernel(const SavedFilter& saved);

}  // namespace lb
