#include "kernels/mix.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/mix.cc"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::mix {
namespace {

void HashAll(Keys keys, uint64_t* hashes) {
  const D64 d;
  size_t i = 0;
  for (; keys.form == KeyForm::kRaw && i + hn::Lanes(d) <= keys.size(); i += hn::Lanes(d)) {
    hn::StoreU(MixLanes(hn::LoadU(d, keys.values.data() + i)), d, hashes + i);
  }
  for (; i < keys.size(); ++i) hashes[i] = HashOf(keys.values[i], keys.form);
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::mix
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
void HashKeys(Keys keys, uint64_t* hashes, Isa isa) { LB_DISPATCH(isa, mix::HashAll)(keys, hashes); }
}  // namespace lb
#endif
