#include "bench/studies/growth/setting.h"

#include <fmt/format.h>

#include <cmath>

namespace lb::growth {

GrowthPlan Setting::Plan(std::string name, GrowthPolicy policy, int reserved_bits, double most_rate) const {
  return {.name = std::move(name),
          .policy = policy,
          .forecast = forecast,
          .rate = rate,
          .reserved_bits = reserved_bits,
          .ceiling = most_rate,
          .isa = isa,
          .pages = pages};
}

// With F fingerprint bits, the first table's keys pass at most load / 2^F of absent keys, and those of each
// doubling half that.
GrowthPlan Setting::Aged(uint64_t keys) const {
  GrowthPlan plan = Plan("aged", GrowthPolicy::kAged, 0, 1);
  const double doublings = std::max(std::ceil(std::log2(static_cast<double>(keys) / forecast)), 0.0);
  plan.aged_bits =
      1 + static_cast<int>(std::ceil(std::log2(QuotientShape().load * (1 + doublings / 2) / rate)));
  return plan;
}

GrowthPlan Setting::Stack(StackLayers layers) const {
  GrowthPlan plan =
      Plan(layers == StackLayers::kClassic ? "stack" : "stack blocked", GrowthPolicy::kStack, 0, 1);
  plan.layers = layers;
  return plan;
}

GrowthPlan Setting::Incremental(GrowthPolicy policy, uint64_t copies, bool presized) const {
  const char* const feed = policy == GrowthPolicy::kDualWrite ? "dual write" : "catch-up";
  GrowthPlan plan =
      Plan(fmt::format("{} c={}{}", feed, copies, presized ? " presized" : ""), policy, 1, ceiling);
  plan.doubling = Doubling::kSpread;
  plan.copies = copies;
  plan.presized = presized;
  return plan;
}

GrowthPlan Setting::Incremental(GrowthPolicy policy) const {
  const auto gain = static_cast<uint64_t>(std::clamp(std::ceil(rate / (ceiling - rate)), 1.0, 1e6));
  return Incremental(policy, gain + (policy == GrowthPolicy::kDualWrite ? 1 : 2));
}

std::string LayoutOf(const GrowthPlan& plan) {
  if (plan.policy == GrowthPolicy::kStack)
    return plan.layers == StackLayers::kClassic ? "bloom-stack" : "bloom-stack:layer=blocked";
  if (plan.policy == GrowthPolicy::kAged) return fmt::format("quotient-aged:r={}", plan.aged_bits);
  return plan.block == QuotientBlock::kLine ? "quotient" : "quotient:block=packed";
}

}  // namespace lb::growth
