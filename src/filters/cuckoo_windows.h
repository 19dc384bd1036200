// `cuckoo:layout=windows`.
#pragma once

#include "filters/design.h"

namespace lb {

std::unique_ptr<Filter> BuildWindows(const Settings& settings, const BuildRequest& request);
// The shape is bytes, bits per slot, and keys.
std::unique_ptr<Filter> RestoreWindows(std::span<const uint64_t> shape, Allocator& allocator);

}  // namespace lb
