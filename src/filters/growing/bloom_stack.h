// Bloom filters of doubling capacity and halving rate. A key goes into the newest; a lookup asks them all.
#pragma once

#include "filters/filter.h"
#include "filters/growing/memory.h"

namespace lb {

enum class StackLayers : uint8_t { kClassic, kBlocked };

struct LayerSize {
  uint64_t bits = 0;
  uint32_t k = 0;

  size_t Bytes() const { return (bits + kLineBits - 1) / kLineBits * kLineBytes; }
};

// Layer i takes first_keys x 2^i keys at rate / 2^(i + 1), so all of them together stay under `rate`.
struct StackPlan {
  static constexpr uint64_t kMostLayerBits = uint64_t{1} << 36;

  StackLayers layers = StackLayers::kClassic;
  uint64_t first_keys = 0;
  double rate = 0;

  // Classic layers follow the textbook's formulas; blocked ones are the least that reach their rate.
  LayerSize SizeOf(size_t layer) const;
};

class BloomStack final : public Filter {
 public:
  // The first layer opens with the first key.
  BloomStack(const StackPlan& plan, GrowingMemory memory, Isa isa);
  ~BloomStack() override;

  const void* View() const override { return layers_.get(); }
  LookupKernels Kernels(Isa isa) const override;
  std::vector<Region> Regions() const override;
  std::optional<bool> Reference(uint64_t hash) const override;
  std::optional<double> PredictedRate() const override;
  std::optional<double> RateByContents() const override;
  // First keys, the rate's bits, keys; then each layer's bits and k.
  std::vector<uint64_t> Shape() const override;
  void Insert(Keys keys) override;

  // Adds the next layer, in memory of the caller's. Insert fills the layers in order.
  void AddLayer(LayerSize size, Buffer bits);
  // Counts keys that the caller has put into the layers' bits.
  void Assume(uint64_t keys);

  size_t Depth() const;
  // Before each layer is rounded up to whole lines.
  uint64_t ModelBits() const { return model_bits_; }

  struct Layers;

 private:
  StackPlan plan_;
  GrowingMemory memory_;
  Isa isa_;
  std::unique_ptr<Layers> layers_;
  size_t filling_ = 0;
  uint64_t model_bits_ = 0;
};

}  // namespace lb
