// What a growing filter stands in front of: the keys in arrival order, with a count of those read back.
#pragma once

#include "base/error.h"
#include "kernels/kernel.h"

namespace lb {

class KeyStore {
 public:
  // `arrivals` are all the keys that will ever come, and must outlive the store.
  explicit KeyStore(Keys arrivals) : arrivals_(arrivals) {}

  // The keys that come next. Seeing them on their way in costs no read.
  Keys Coming(uint64_t count) const {
    if (count > arrivals_.size() - held_) throw Failure("no more keys are coming to the store");
    return arrivals_.Slice(held_, count);
  }
  void Admit(uint64_t count) { held_ += Coming(count).size(); }

  // One read per key.
  Keys Read(uint64_t first, uint64_t count) {
    if (first + count > held_) throw Failure("the store was asked for keys that it does not hold");
    reads_ += count;
    return arrivals_.Slice(first, count);
  }

  uint64_t Held() const { return held_; }
  uint64_t Reads() const { return reads_; }

 private:
  Keys arrivals_;
  uint64_t held_ = 0;
  uint64_t reads_ = 0;
};

}  // namespace lb
