// Lookups of one key that the caller's compiler inlines, for `split-block`, `sectored` and
// `blocked:block=64`. On x86-64, compile with -mavx2 or a -march that has it.
#pragma once

#include "linebench/filter.h"
#include "linebench/format_tests.h"

namespace linebench {

// It reads the filter's own bits, and so sees its inserts, and lasts as long as they do.
template <formats::InlineLayout kLayout, KeyKind kKind>
class InlineView {
 public:
  // Throws Error unless the filter has this design and kind of key.
  explicit InlineView(const Filter& filter) : blocks_(filter.BlocksAs(kLayout, kKind)) {}

  [[gnu::always_inline]] bool MayContain(uint64_t key) const {
    const uint64_t hash = kKind == KeyKind::kHashes     ? key
                          : kKind == KeyKind::kIntegers ? formats::Mix(key)
                                                        : formats::Fold(key);
#ifdef __AVX2__
    return formats::InlineHoldsByAvx2<kLayout>(blocks_, hash);
#else
    return formats::InlineHolds<kLayout>(blocks_, hash);
#endif
  }

 private:
  formats::InlineBlocks blocks_;
};

template <KeyKind kKind = KeyKind::kIntegers>
using SplitBlockView = InlineView<formats::InlineLayout::kSplitBlock, kKind>;
template <KeyKind kKind = KeyKind::kIntegers>
using SectoredView = InlineView<formats::InlineLayout::kSectored, kKind>;
template <KeyKind kKind = KeyKind::kIntegers>
using Blocked64View = InlineView<formats::InlineLayout::kWord, kKind>;

}  // namespace linebench
