#include "kernels/floor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/floor.cc"
#include <hwy/foreach_target.h>

#include "kernels/pipeline-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::floor {
namespace {

struct OneLine {
  FloorView view;
  struct Slot {
    uint64_t offset[kGroup];
  };

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      hn::Store(hn::ShiftLeft<6>(FirstBlocks(hashes(i), Splat(view.line_count))), D64(), slot.offset + i);
    }
    access.PrefetchGroup(view.lines, slot.offset);
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    LB_UNROLL_GROUP
    for (size_t i = 0; i < kGroup; ++i) {
      access.SpreadPrefetches(i);
      answers[i] = access.template Read<uint8_t>(i, view.lines + slot.offset[i]);
    }
  }

  HWY_INLINE const uint8_t* Base() const { return view.lines; }

  static HWY_INLINE bool One(const FloorView& view, uint64_t hash) {
    return view.lines[FirstBlock(hash, view.line_count) * kLineBytes] != 0;
  }
};

template <Fetch kFetch>
struct TwoLines {
  FloorView view;
  struct Slot : OneLine::Slot {
    uint64_t hash[kGroup];
  };

  template <class H, class A>
  HWY_INLINE void Locate(H hashes, Slot& slot, const A& access) const {
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      const V64 hash = hashes(i);
      hn::Store(hash, D64(), slot.hash + i);
      hn::Store(hn::ShiftLeft<6>(FirstBlocks(hash, Splat(view.table_lines))), D64(), slot.offset + i);
    }
    access.PrefetchGroup(view.table, slot.offset);
  }

  template <class A>
  HWY_INLINE void Resolve(Slot& slot, const A& access) const {
    for (size_t i = 0; i < kGroup; i += hn::Lanes(D64())) {
      access.SpreadPrefetches(i, hn::Lanes(D64()));
      const V64 word = access.template Words<kFetch>(i, view.table, slot.offset);
      const V64 line = SecondBlocks(hn::Xor(hn::Load(D64(), slot.hash + i), word), Splat(view.line_count));
      hn::Store(hn::ShiftLeft<6>(line), D64(), slot.offset + i);
    }
    access.PrefetchGroup(view.lines, slot.offset);
  }

  template <class A>
  HWY_INLINE void Answer(const Slot& slot, const A& access, uint8_t* answers) const {
    OneLine{view}.Answer(slot, access, answers);
  }

  HWY_INLINE const uint8_t* Base() const { return view.table; }
  HWY_INLINE const uint8_t* SecondBase() const { return view.lines; }

  static HWY_INLINE bool One(const FloorView& view, uint64_t hash) {
    const auto word =
        Untraced{}.Read<uint64_t>(0, view.table + FirstBlock(hash, view.table_lines) * kLineBytes);
    return view.lines[SecondBlock(hash ^ word, view.line_count) * kLineBytes] != 0;
  }
};

LookupKernels Kernels(bool with_table) {
  return with_table ? LoadAndGatherKernels<TwoLines>() : LookupKernels{MakeKernel<OneLine>("loads")};
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::floor
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
LookupKernels FloorKernels(Isa isa, bool with_table) { return LB_DISPATCH(isa, floor::Kernels)(with_table); }
}  // namespace lb
#endif
