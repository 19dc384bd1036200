#include "filters/growing/bloom_stack.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <numbers>

#include "filters/bloom_bits.h"
#include "filters/bloom_rates.h"
#include "kernels/blocked.h"
#include "kernels/bloom.h"
#include "kernels/mix.h"

namespace lb {

struct StackLayer {
  StackLayer(StackLayers kind, LayerSize layer_size, Buffer memory, uint64_t most_keys)
      : blocked(kind == StackLayers::kBlocked),
        size(layer_size),
        bits(std::move(memory)),
        words{bits.data(), (size.bits + 63) / 64, size.k},
        blocks{bits.data(), bits.size() / kLineBytes, kLineBits, size.k},
        capacity(most_keys) {}

  const void* View() const { return blocked ? static_cast<const void*>(&blocks) : &words; }
  bool Holds(uint64_t hash) const {
    return blocked ? BlockHolds(blocks, FirstBlock(hash, blocks.count), hash) : BloomHolds(words, hash);
  }
  double Rate(double distinct_keys) const {
    return blocked ? BlockedRate(distinct_keys / blocks.count, kLineBits, size.k)
                   : ClassicRate(distinct_keys, 64.0 * words.words, size.k);
  }
  double KeysByFill(Isa isa) const {
    return blocked
               ? KeysOfFill(isa, bits, ClassicFill(1, kLineBits, size.k) / blocks.count)
               : KeysOfFill(isa, bits.Part(0, 8 * words.words), ClassicFill(1, 64.0 * words.words, size.k));
  }
  double Lines() const { return blocked ? 1 : ClassicLines(keys, 64.0 * words.words, size.k); }

  void Insert(Isa isa, Keys added) {
    keys += added.size();
    if (!blocked) return SetClassicBits(isa, words, added);
    added.size() < kFewKeys ? SetBlockBits(blocks, added) : BlockedInsert(isa, blocks, added);
  }

  bool blocked;
  LayerSize size;
  Buffer bits;
  BloomView words;
  BlocksView blocks;
  uint64_t capacity;
  uint64_t keys = 0;
};

// A layer kernel is named by its instruction set and its place among that set's variants.
constexpr size_t kVariants = 2;
constexpr size_t kKernels = kIsaNames.size() * kVariants;

struct BloomStack::Layers {
  std::vector<StackLayer> all;
  std::array<LookupKernel, kKernels> kernels;
};

namespace {

class LaterKeys final : public LoadSink {
 public:
  LaterKeys(LoadSink* sink, size_t first) : sink_(sink), first_(first) {}
  void Touch(size_t key, const void* address, size_t bytes) override {
    sink_->Touch(first_ + key, address, bytes);
  }

 private:
  LoadSink* sink_;
  size_t first_;
};

// Hashes a chunk of keys once, and passes it through each layer's own batch kernel.
void AskLayers(const void* view, size_t variant, const Batch& batch, LoadSink* sink) {
  constexpr size_t kChunk = 1024;
  const auto& stack = *static_cast<const BloomStack::Layers*>(view);
  const LookupKernel& kernel = stack.kernels[variant];
  uint64_t hashes[kChunk];
  uint64_t of_layer[kChunk / 8] = {};
  for (size_t first = 0; first < batch.keys.size(); first += kChunk) {
    const size_t count = std::min(kChunk, batch.keys.size() - first);
    Keys keys = batch.keys.Slice(first, count);
    if (keys.form != KeyForm::kHashed) {
      HashKeys(keys, hashes, kernel.isa);
      keys = {{hashes, count}, KeyForm::kHashed};
    }
    const Batch part{keys, reinterpret_cast<uint8_t*>(of_layer), batch.prefetch};
    LaterKeys later(sink, first);
    uint64_t of_any[kChunk / 8] = {};
    for (const StackLayer& layer : stack.all) {
      sink != nullptr ? kernel.traced(layer.View(), part, later) : kernel.batch(layer.View(), part);
      for (size_t i = 0; i < (count + 7) / 8; ++i) of_any[i] |= of_layer[i];
    }
    std::memcpy(batch.answers + first, of_any, count);
  }
}

bool AskLayers(const void* view, size_t variant, uint64_t hash) {
  const auto& stack = *static_cast<const BloomStack::Layers*>(view);
  const LookupKernel::One one = stack.kernels[variant].OneFor(KeyForm::kHashed);
  bool found = false;
  for (const StackLayer& layer : stack.all) found |= one(layer.View(), hash);
  return found;
}

template <size_t kVariant>
struct StackSingles {
  template <KeyForm kForm>
  static bool One(const void* view, uint64_t key) {
    return AskLayers(view, kVariant, HashOf(key, kForm));
  }
};

template <size_t kVariant>
LookupKernel Stacked(LookupKernel kernel) {
  kernel.batch = [](const void* view, const Batch& batch) { AskLayers(view, kVariant, batch, nullptr); };
  kernel.traced = [](const void* view, const Batch& batch, LoadSink& sink) {
    AskLayers(view, kVariant, batch, &sink);
  };
  kernel.pairs = nullptr;
  kernel.one = SinglesOf<StackSingles<kVariant>>();
  return kernel;
}

constexpr auto kStacked = []<size_t... kVariant>(std::index_sequence<kVariant...> /*all*/) {
  return std::array{&Stacked<kVariant>...};
}
(std::make_index_sequence<kKernels>());

// The most keys per line for which k bits per key keep `rate`.
double MostLoad(double rate, int k) {
  const BlockRates rates(kLineBits, k);
  double low = 0.01;
  double high = kLineBits;
  while (high > low * 1.001) {
    const double middle = std::sqrt(low * high);
    (MeanOverLoads(middle, rates) <= rate ? low : high) = middle;
  }
  return low;
}

}  // namespace

LayerSize StackPlan::SizeOf(size_t layer) const {
  const double keys = std::ldexp(first_keys, layer);
  const double halvings = static_cast<double>(layer + 1) - std::log2(rate);
  const int k = std::clamp<int>(std::lround(halvings), 1, kMaxBloomK);
  if (layers == StackLayers::kClassic) {
    return {static_cast<uint64_t>(std::ceil(keys * halvings / std::numbers::ln2)), static_cast<uint32_t>(k)};
  }
  // Uneven blocks want fewer bits per key than the textbook's k.
  int best = std::min(k, kMaxBlockK);
  double load = MostLoad(std::exp2(-halvings), best);
  for (; best > 1; --best) {
    const double with_fewer = MostLoad(std::exp2(-halvings), best - 1);
    if (with_fewer < load) break;
    load = with_fewer;
  }
  return {static_cast<uint64_t>(std::ceil(keys / load)) * kLineBits, static_cast<uint32_t>(best)};
}

BloomStack::BloomStack(const StackPlan& plan, GrowingMemory memory, Isa isa)
    : plan_(plan), memory_(std::move(memory)), isa_(isa), layers_(std::make_unique<Layers>()) {
  for (const Isa each : SupportedIsas()) {
    const LookupKernels kernels =
        plan.layers == StackLayers::kBlocked ? BlockedKernels(each, kLineBits) : BloomKernels(each);
    std::copy_n(kernels.begin(), std::min(kernels.size(), kVariants),
                &layers_->kernels[static_cast<size_t>(each) * kVariants]);
  }
}

BloomStack::~BloomStack() = default;

LookupKernels BloomStack::Kernels(Isa isa) const {
  LookupKernels kernels;
  for (size_t i = 0; i < kKernels; ++i) {
    const LookupKernel& kernel = layers_->kernels[i];
    if (kernel.batch != nullptr && kernel.isa == isa) kernels.push_back(kStacked[i](kernel));
  }
  return kernels;
}

std::vector<Region> BloomStack::Regions() const {
  std::vector<Region> regions;
  for (const StackLayer& layer : layers_->all) {
    regions.push_back(
        {fmt::format("layer{}", regions.size()), layer.bits.data(), layer.bits.size(), layer.Lines()});
  }
  return regions;
}

std::optional<bool> BloomStack::Reference(uint64_t hash) const {
  return std::ranges::any_of(layers_->all, [&](const StackLayer& layer) { return layer.Holds(hash); });
}

std::optional<double> BloomStack::PredictedRate() const {
  double rate = 0;
  for (const StackLayer& layer : layers_->all) rate += (1 - rate) * layer.Rate(layer.keys);
  return rate;
}

std::optional<double> BloomStack::RateByContents() const {
  double rate = 0;
  for (const StackLayer& layer : layers_->all) rate += (1 - rate) * layer.Rate(layer.KeysByFill(isa_));
  return rate;
}

std::vector<uint64_t> BloomStack::Shape() const {
  std::vector<uint64_t> shape = {plan_.first_keys, std::bit_cast<uint64_t>(plan_.rate), 0};
  for (const StackLayer& layer : layers_->all) {
    shape[2] += layer.keys;
    shape.insert(shape.end(), {layer.size.bits, layer.size.k});
  }
  return shape;
}

void BloomStack::Insert(Keys keys) {
  while (keys.size() != 0) {
    if (filling_ == Depth()) {
      const LayerSize size = plan_.SizeOf(filling_);
      if (size.bits > StackPlan::kMostLayerBits)
        throw Failure("bloom-stack: the next layer would be over 8 GiB, which is the most");
      AddLayer(size, memory_.Allocate(size.Bytes()));
    }
    StackLayer& layer = layers_->all[filling_];
    const size_t count = std::min<size_t>(keys.size(), layer.capacity - layer.keys);
    layer.Insert(isa_, keys.Slice(0, count));
    keys = keys.Slice(count, keys.size() - count);
    filling_ += layer.keys == layer.capacity;
  }
}

void BloomStack::AddLayer(LayerSize size, Buffer bits) {
  layers_->all.emplace_back(plan_.layers, size, std::move(bits), plan_.first_keys << Depth());
  model_bits_ += size.bits;
}

void BloomStack::Assume(uint64_t keys) {
  for (StackLayer& layer : layers_->all) {
    layer.keys = std::min(keys, layer.capacity);
    keys -= layer.keys;
    filling_ += layer.keys == layer.capacity;
  }
}

size_t BloomStack::Depth() const { return layers_->all.size(); }

}  // namespace lb
