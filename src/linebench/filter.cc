#include "linebench/filter.h"

#include <fmt/core.h>

#include <algorithm>

#include "filters/registry.h"
#include "filters/tune.h"
#include "keys/generated.h"
#include "keys/source.h"
#include "linebench/saved.h"

namespace linebench {
namespace {

// Enough that a large filter's lines do not stay in cache while its kernel is chosen.
constexpr size_t kTuningQueries = 1 << 20;
// Below this a filter is in L1 on any CPU, where there is little to choose.
constexpr size_t kLeastTunedBytes = 32 << 10;

// Runs `work`, and throws its errors as the one type that users know.
template <class Work>
auto Guarded(Work work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    throw Error(error.what());
  }
}

}  // namespace

struct Filter::State : lb::SavedFilter {
  explicit State(lb::SavedFilter saved) : lb::SavedFilter(std::move(saved)) { ChooseKernel(); }

  void ChooseKernel() {
    tuned_bytes = filter->Bytes();
    if (tuned_bytes < kLeastTunedBytes) {
      tuned = {filter->Kernels(lb::BestIsa()).front()};
    } else {
      tuned = lb::Tune(*filter, lb::BestIsa(), {lb::AbsentKeys(1, kTuningQueries), form});
    }
  }

  lb::Tuned tuned;
  size_t tuned_bytes = 0;
};

uint64_t Hash(std::string_view key) { return lb::HashBytes(lb::Hash::kXxh3, key); }

Filter::Filter(std::unique_ptr<State> state) : state_(std::move(state)) {}
Filter::Filter(Filter&&) noexcept = default;
Filter& Filter::operator=(Filter&&) noexcept = default;
Filter::~Filter() = default;

Filter Filter::Build(std::string_view design, std::span<const uint64_t> keys, size_t bytes, KeyKind kind) {
  return Guarded([&] {
    lb::SavedFilter built = {lb::ParseFilter(design),
                             kind == KeyKind::kHashes ? lb::KeyForm::kHashed : lb::KeyForm::kRaw};
    if (!built.spec.design->tests_keys) throw Error(fmt::format("{} is a yardstick, not a filter", design));
    std::vector<uint64_t> distinct(keys.begin(), keys.end());
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    lb::Allocator allocator;
    built.filter = built.spec.Build({{distinct, built.form}, bytes, allocator});
    return Filter(std::make_unique<State>(std::move(built)));
  });
}

Filter Filter::Load(const std::filesystem::path& file) {
  return Guarded([&] { return Filter(std::make_unique<State>(lb::LoadFilter(file))); });
}

bool Filter::MayContain(uint64_t key) const {
  return state_->tuned.kernel.OneFor(state_->form)(state_->filter->View(), key);
}

void Filter::MayContain(std::span<const uint64_t> keys, std::span<uint8_t> answers) const {
  if (answers.size() < keys.size()) {
    throw Error(fmt::format("room for {} answers to {} keys", answers.size(), keys.size()));
  }
  state_->tuned.Lookup(*state_->filter, {keys, state_->form}, answers.data());
}

void Filter::Insert(std::span<const uint64_t> keys) {
  Guarded([&] {
    state_->filter->Insert({keys, state_->form});
    if (state_->filter->Bytes() / 4 > state_->tuned_bytes) state_->ChooseKernel();
  });
}

void Filter::Save(const std::filesystem::path& file) const {
  Guarded([&] { lb::SaveFilter(*state_, file); });
}

size_t Filter::Bytes() const { return state_->filter->Bytes(); }

}  // namespace linebench
