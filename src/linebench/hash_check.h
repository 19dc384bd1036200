// Refuses keys that are given as hashes and plainly are not, such as counters and 32-bit values. Not
// installed.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lb {

// For all of a filter's keys. Throws BadInput, with a chance under 10^-10 for good hashes.
void CheckHashes(std::span<const uint64_t> hashes);

// For keys that come a few at a time, and perhaps in order. It does nothing once it has passed a sample.
class InsertedHashCheck {
 public:
  void Add(std::span<const uint64_t> hashes, size_t filter_bytes);
  bool Passed() const { return passed_; }

 private:
  std::vector<uint64_t> sample_;
  bool passed_ = false;
};

}  // namespace lb
