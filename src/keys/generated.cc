#include "keys/generated.h"

#include "base/random.h"

namespace lb {

std::vector<uint64_t> PresentKeys(uint64_t seed, size_t count, uint64_t first) {
  Random random(seed);
  random.Skip(first);
  std::vector<uint64_t> keys(count);
  for (uint64_t& key : keys) key = random();
  return keys;
}

std::vector<uint64_t> AbsentKeys(uint64_t seed, size_t count, uint64_t first) {
  return PresentKeys(seed, count, first + (uint64_t{1} << 63));
}

}  // namespace lb
