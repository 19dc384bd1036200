// The stack of Bloom filters, fitted to a budget.
#include "filters/growing/bloom_stack.h"

#include <fmt/format.h>

#include <cmath>

#include "filters/block_filter.h"
#include "filters/design.h"
#include "kernels/blocked.h"
#include "kernels/bloom.h"

namespace lb {
namespace {

constexpr int kMostLayers = 24;
constexpr double kLeastStackRate = 1e-9;

StackLayers LayersOf(const Settings& settings) {
  return settings.Text("layer") == "blocked" ? StackLayers::kBlocked : StackLayers::kClassic;
}

size_t BytesOf(const StackPlan& plan, int depth) {
  size_t bytes = 0;
  for (int layer = 0; layer < depth; ++layer) bytes += plan.SizeOf(layer).Bytes();
  return bytes;
}

// The keys just fill the layers, at the lowest rate that the budget pays for.
StackPlan FitStack(const Settings& settings, uint64_t keys, size_t budget_bytes) {
  const int depth = settings.Integer("layers");
  const uint64_t shares = (uint64_t{1} << depth) - 1;
  StackPlan plan{LayersOf(settings), std::max<uint64_t>((keys + shares - 1) / shares, 1), 1};
  if (BytesOf(plan, depth) > budget_bytes) {
    throw BadInput(fmt::format("bloom-stack: {} keys in {} layers need at least {} bytes, not {}", keys,
                               depth, BytesOf(plan, depth), budget_bytes));
  }
  for (double low = kLeastStackRate; plan.rate > low * 1.01;) {
    StackPlan tried = plan;
    tried.rate = std::sqrt(low * plan.rate);
    (BytesOf(tried, depth) <= budget_bytes ? plan.rate : low) = tried.rate;
  }
  if (plan.SizeOf(depth - 1).bits > StackPlan::kMostLayerBits)
    throw BadInput("bloom-stack: a layer may be 8 GiB at most");
  return plan;
}

std::unique_ptr<Filter> BuildStack(const Settings& settings, const BuildRequest& request) {
  const StackPlan plan = FitStack(settings, request.PlannedKeys(), request.budget_bytes);
  auto stack = std::make_unique<BloomStack>(plan, GrowingMemory(request.allocator.pages()), request.isa);
  for (int layer = 0; layer < settings.Integer("layers"); ++layer) {
    const LayerSize size = plan.SizeOf(layer);
    stack->AddLayer(size, request.allocator.Allocate(size.Bytes()));
  }
  stack->Insert(request.keys);
  return stack;
}

std::unique_ptr<Filter> RestoreStack(const Settings& settings, std::span<const uint64_t> shape,
                                     Allocator& allocator) {
  RequireShape(shape.size() >= 5 && shape.size() % 2 == 1 && shape.size() < 128 &&
               (shape.size() - 3) / 2 >= static_cast<size_t>(settings.Integer("layers")));
  const StackPlan plan{LayersOf(settings), shape[0], std::bit_cast<double>(shape[1])};
  RequireShape(plan.first_keys != 0 && std::ldexp(plan.first_keys, (shape.size() - 5) / 2) < 0x1p48 &&
               plan.rate >= kLeastStackRate && plan.rate <= 1);
  auto stack = std::make_unique<BloomStack>(plan, GrowingMemory(allocator.pages()), BestIsa());
  const uint64_t most_k = plan.layers == StackLayers::kBlocked ? kMaxBlockK : kMaxBloomK;
  for (size_t i = 3; i < shape.size(); i += 2) {
    RequireShape(shape[i] - 1 < StackPlan::kMostLayerBits && shape[i + 1] - 1 < most_k);
    // With a bit for each of its keys, so that the layer after it is in proportion.
    RequireShape(shape[i] >= plan.first_keys << stack->Depth());
    const LayerSize size{shape[i], static_cast<uint32_t>(shape[i + 1])};
    stack->AddLayer(size, allocator.Allocate(size.Bytes()));
  }
  stack->Assume(shape[2]);
  return stack;
}

}  // namespace

Design BloomStackDesign() {
  return {
      .name = "bloom-stack",
      .summary = "Bloom filters of doubling capacity and halving rate; a lookup asks them all",
      .parameters =
          {{"layer", "classic", "k bits anywhere in a layer, or in one line of it", {"classic", "blocked"}},
           {"layers", "4", "how many the keys fill; later inserts open more", {}, 1, kMostLayers}},
      .build = BuildStack,
      .restore = RestoreStack,
      .takes_inserts = true,
  };
}

}  // namespace lb
