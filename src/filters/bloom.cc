#include "kernels/bloom.h"

#include "filters/block_filter.h"
#include "filters/bloom_bits.h"
#include "filters/bloom_rates.h"

namespace lb {
namespace {

class Bloom final : public Filter {
 public:
  Bloom(uint64_t words, uint32_t k, uint64_t keys, Allocator& allocator, Isa isa)
      : bits_(allocator.Allocate(words * 8)), view_{bits_.data(), words, k}, keys_(keys), isa_(isa) {}

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return BloomKernels(isa); }
  std::optional<bool> Reference(uint64_t hash) const override { return BloomHolds(view_, hash); }
  std::optional<double> PredictedRate() const override { return ClassicRate(keys_, Bits(), view_.k); }
  std::optional<double> RateByContents() const override {
    return ClassicRate(*KeysByFill(), Bits(), view_.k);
  }
  std::optional<int> K() const override { return view_.k; }
  std::vector<uint64_t> Shape() const override { return {view_.words, view_.k, keys_}; }

  std::vector<Region> Regions() const override {
    return {{"bits", bits_.data(), bits_.size(), ClassicLines(keys_, Bits(), view_.k)}};
  }

  void Insert(Keys keys) override {
    SetClassicBits(isa_, view_, keys);
    keys_ += keys.size();
  }

  void Merge(const Filter& other) override {
    OrBits(*this, other);
    keys_ += dynamic_cast<const Bloom&>(other).keys_;
  }

  std::optional<double> KeysByFill() const override {
    return KeysOfFill(isa_, bits_, ClassicFill(1, Bits(), view_.k));
  }

 private:
  double Bits() const { return 64.0 * view_.words; }

  Buffer bits_;
  BloomView view_;
  uint64_t keys_;
  Isa isa_;
};

std::unique_ptr<Filter> Build(const Settings& settings, const BuildRequest& request) {
  const uint64_t words = BlocksInBudget(request.budget_bytes, 8);
  const int k = ChosenK(settings).value_or(
      BestK(kMaxBloomK, [&](int tried) { return ClassicRate(request.PlannedKeys(), 64.0 * words, tried); }));
  auto filter = std::make_unique<Bloom>(words, k, 0, request.allocator, request.isa);
  filter->Insert(request.keys);
  return filter;
}

std::unique_ptr<Filter> Restore(const Settings& /*settings*/, std::span<const uint64_t> shape,
                                Allocator& allocator) {
  RequireShape(shape.size() == 3 && shape[0] - 1 < kMaxBlocks && shape[1] - 1 < kMaxBloomK);
  return std::make_unique<Bloom>(shape[0], shape[1], shape[2], allocator, BestIsa());
}

}  // namespace

Design BloomDesign() {
  return {.name = "bloom",
          .summary = "classic Bloom filter: k bits anywhere",
          .parameters = {KParameter(kMaxBloomK)},
          .build = Build,
          .restore = Restore,
          .takes_inserts = true,
          .merges = true,
          .counts_by_fill = true};
}

}  // namespace lb
