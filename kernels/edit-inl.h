// Inserts and deletes that must happen once for each key, and may be refused. An Editor supplies the
// pipeline's Slot, Locate and perhaps Resolve, and:
//
//   bool Edit(slot, key) const;    edits for one key of a group; false if it cannot, and changed nothing
//   bool EditOne(hash) const;      the same for a key on its own
#if defined(LB_KERNELS_EDIT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LB_KERNELS_EDIT_INL_H_
#undef LB_KERNELS_EDIT_INL_H_
#else
#define LB_KERNELS_EDIT_INL_H_
#endif

#include "kernels/pipeline-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE {

template <class Editor>
struct Editing : Editor {
  static constexpr bool kEdits = true;
  size_t* done;

  // A group that does not start where the edits have got to comes after a refusal.
  HWY_INLINE void Answer(const typename Editor::Slot& slot, const Untraced& access,
                         uint8_t* /*answers*/) const {
    if (*done != access.first) return;
    const size_t count = std::min(kGroup, access.count - access.first);
    size_t key = 0;
    while (key < count && this->Edit(slot, key)) ++key;
    *done = access.first + key;
  }
};

template <class Editor>
HWY_NOINLINE size_t EditGroups(const Editor& editor, Keys keys, size_t filter_bytes) {
  size_t done = 0;
  RunPipeline<Editing<Editor>, false>({editor, &done}, {keys, nullptr, EditPrefetch(filter_bytes)}, nullptr);
  return done;
}

// Returns how many keys were done. Fewer than all means that the next was refused.
template <class Editor>
HWY_INLINE size_t EditKeys(const Editor& editor, Keys keys, size_t filter_bytes) {
  if (keys.values.size() > kGroup / 4) return EditGroups(editor, keys, filter_bytes);
  size_t done = 0;
  while (done < keys.values.size() && editor.EditOne(HashOf(keys.values[done], keys.form))) ++done;
  return done;
}

}  // namespace lb::HWY_NAMESPACE
LB_AFTER_KERNELS();

#endif
