#include "linebench/kernel_choice.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <tuple>

#include "keys/generated.h"

namespace lb {
namespace {

// Below this a filter is in L1 on any CPU, and its size makes no difference.
constexpr size_t kLeastTunedBytes = 16 << 10;

struct TunedOnce {
  std::once_flag made;
  Tuned tuned;
};

}  // namespace

LookupKernels LibraryKernels(const Filter& filter, LookupKernels (Filter::*kernels)(Isa) const) {
  LookupKernels all = (filter.*kernels)(BestIsa());
  if (IsSupported(Isa::kAvx512)) std::ranges::copy((filter.*kernels)(Isa::kAvx2), std::back_inserter(all));
  return all;
}

const Tuned& ChooseKernel(const SavedFilter& saved) {
  // A design's first kernel stands for its layout. Never destroyed, since a filter may outlive statics.
  static auto& choices = *new std::map<std::tuple<const Design*, uintptr_t, KeyForm, int, bool>, TunedOnce>;
  static std::mutex mutex;

  const Filter& filter = *saved.filter;
  const size_t bytes = std::max(filter.Bytes(), kLeastTunedBytes);
  const auto layout = reinterpret_cast<uintptr_t>(filter.Kernels(BestIsa()).front().batch);
  // A filter that is nearly empty behaves otherwise: its untouched pages are all one page of zeros.
  const bool sparse = saved.keys && *saved.keys < filter.Bytes() / kLineBytes;
  std::unique_lock lock(mutex);
  TunedOnce& choice = choices[{saved.spec.design, layout, saved.form, std::bit_width(bytes), sparse}];
  lock.unlock();
  std::call_once(choice.made, [&] {
    // Enough that a large filter's lines do not stay in cache from one trial to the next.
    const size_t queries = std::clamp<size_t>(bytes / 8, 1 << 15, 1 << 20);
    choice.tuned =
        Tune(filter, LibraryKernels(filter, &Filter::Kernels), {AbsentKeys(1, queries), saved.form});
  });
  return choice.tuned;
}

}  // namespace lb
