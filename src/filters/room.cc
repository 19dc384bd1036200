#include "filters/room.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lb {

BadInput NoRoom(std::string_view filter, const BuildRequest& request, uint64_t lines) {
  const uint64_t keys = request.PlannedKeys();
  const uint64_t had = request.budget_bytes / kLineBytes;
  // Bad luck costs a few parts in a hundred at most.
  const uint64_t with_bad_luck = lines + lines / 16 + 2;
  if (had >= with_bad_luck) {
    return BadInput(fmt::format("{} cannot place these {} keys in {} bytes: too many have like hashes",
                                filter, keys, request.budget_bytes));
  }
  const uint64_t bytes = (had < lines ? lines : with_bad_luck) * kLineBytes;
  return BadInput(fmt::format("{} needs {} bytes for {} keys ({:.1f} bits per key), and has {}", filter,
                              bytes, keys, std::ceil(bytes * 80.0 / std::max<uint64_t>(keys, 1)) / 10,
                              request.budget_bytes));
}

void RequireDeleted(std::string_view design, size_t found, size_t given) {
  if (found == given) return;
  throw EditStopped(fmt::format("{} does not hold key {} of the {} to delete; those before it are deleted",
                                design, found + 1, given),
                    found);
}

void ThrowFull(std::string_view design, uint64_t held, uint64_t slots, size_t inserted, size_t given) {
  throw EditStopped(fmt::format("{} is full with {} keys in {} slots; the first {} of these {} went in",
                                design, held, slots, inserted, given),
                    inserted);
}

}  // namespace lb
