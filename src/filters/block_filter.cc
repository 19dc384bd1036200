#include "filters/block_filter.h"

#include "filters/bloom_rates.h"

namespace lb {
namespace {

class BlockFilter final : public Filter {
 public:
  BlockFilter(const BlockLayout& layout, const BlocksView& shape, uint64_t keys, Allocator& allocator,
              Isa isa)
      : layout_(layout),
        blocks_(allocator.Allocate(shape.count * shape.BlockBytes())),
        view_{blocks_.data(), shape.count, shape.bits, shape.k},
        keys_(keys),
        isa_(isa) {}

  const void* View() const override { return &view_; }
  LookupKernels Kernels(Isa isa) const override { return layout_.kernels(isa, view_.bits); }
  std::vector<Region> Regions() const override { return {{"blocks", blocks_.data(), blocks_.size(), 1}}; }
  std::optional<int> K() const override { return view_.k; }
  std::vector<uint64_t> Shape() const override { return {view_.count, view_.k, keys_}; }

  std::optional<bool> Reference(uint64_t hash) const override {
    const uint8_t* block = view_.Block(FirstBlock(hash, view_.count));
    for (uint32_t i = 0; i < view_.k; ++i) {
      if (!BitAt(block, layout_.position(hash, i, view_.bits))) return false;
    }
    return true;
  }

  std::optional<double> PredictedRate() const override {
    return layout_.rate(static_cast<double>(keys_) / view_.count, view_.bits, view_.k);
  }

  void Insert(Keys keys) override {
    layout_.insert(isa_, view_, keys);
    keys_ += keys.size();
  }

 private:
  BlockLayout layout_;
  Buffer blocks_;
  BlocksView view_;
  uint64_t keys_;
  Isa isa_;
};

uint32_t BitsOf(const Settings& settings, uint32_t bits) {
  return settings.Has("block") ? settings.Integer("block") : bits;
}

}  // namespace

Design BlockDesign(Design design, const BlockLayout& layout, uint32_t bits) {
  design.build = [=](const Settings& settings, const BuildRequest& request) {
    BlocksView shape = {.bits = BitsOf(settings, bits), .k = 8};
    shape.count = BlocksInBudget(request.budget_bytes, shape.BlockBytes());
    if (settings.Has("k")) {
      const double load = static_cast<double>(request.keys.size()) / shape.count;
      const std::optional<int> chosen = ChosenK(settings);
      shape.k = chosen ? *chosen : BestK(kMaxBlockK, [&](int k) { return layout.rate(load, shape.bits, k); });
    }
    auto filter = std::make_unique<BlockFilter>(layout, shape, 0, request.allocator, request.isa);
    filter->Insert(request.keys);
    return filter;
  };
  design.restore = [=](const Settings& settings, std::span<const uint64_t> shape, Allocator& allocator) {
    RequireShape(shape.size() == 3 && shape[0] - 1 < kMaxBlocks &&
                 (settings.Has("k") ? shape[1] - 1 < kMaxBlockK : shape[1] == 8));
    const BlocksView view = {nullptr, shape[0], BitsOf(settings, bits), static_cast<uint32_t>(shape[1])};
    return std::make_unique<BlockFilter>(layout, view, shape[2], allocator, BestIsa());
  };
  design.takes_inserts = true;
  return design;
}

Parameter BlockParameter(const std::string& fallback) {
  return {"block", fallback, "bits a block", {"64", "128", "256", "512"}};
}

void RequireShape(bool sound) {
  if (!sound) throw BadInput("its sizes are not those of any filter of its design");
}

}  // namespace lb
