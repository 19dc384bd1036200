// With keys that are bytes, every design is charged for hashing them.
#pragma once

#include "filters/design.h"
#include "keys/source.h"

namespace lb {

// The same design, which takes bytes and hashes them in its build, lookups and edits. One that takes bytes
// already stays as it is, and so does a filter that is built from hashes.
FilterSpec HashingBytes(FilterSpec spec, Hash hash);

// What the design's kernels take once the keys have been hashed. A plug-in that hashes bytes itself keeps
// them.
KeyForm HashAsDesign(const Design* design, Keys keys, uint64_t* hashes, Isa isa);
KeyList HashedAsDesign(const Design* design, Keys keys);

}  // namespace lb
