// What the builders of fuse and Ribbon filters share.
#pragma once

#include "filters/design.h"

namespace lb {

// With more cells or slots, a hash's top half would choose among them too unevenly for a build to succeed.
inline constexpr uint64_t kMaxSeededKeys = 900'000'000;

// A build that fails this often has not met bad luck.
inline constexpr int kMaxSeeds = 64;

// The seed for Reseed at each attempt.
uint32_t SeedOfAttempt(int attempt);

// Reseeded hashes, ordered by their top bits so that a builder's work stays in cache.
Buffer GroupedHashes(Keys keys, uint32_t seed, Isa isa);

// Zeroed working memory, aligned as malloc's is.
Buffer ScratchBuffer(size_t bytes);

// Throws BadInput unless the request can be met with a filter of `bytes`.
void RequireRoom(std::string_view filter, const BuildRequest& request, size_t bytes);

}  // namespace lb
