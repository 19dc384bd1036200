#include "filters/growing/bloom_stack.h"

#include <doctest/doctest.h>

#include <cmath>

#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {

TEST_CASE("stacks keep the contract at any depth") {
  for (const std::string layer : {"classic", "blocked"}) {
    for (const int layers : {1, 10}) {
      const std::string spec = "bloom-stack:layer=" + layer + ",layers=" + std::to_string(layers);
      for (const size_t keys : {layers == 1 ? 0 : 2000, 10000}) CheckContract(spec, keys, 28);
    }
  }
  CHECK_THROWS_AS(BuildFilter("bloom-stack:layers=10", {PresentKeys(1, 10000)}, 4096), BadInput);
}

TEST_CASE("classic layers have the published sizes") {
  const StackPlan plan{StackLayers::kClassic, 2000, 0.01};
  CHECK(plan.SizeOf(0).bits == 22056);
  CHECK(plan.SizeOf(0).k == 8);
  CHECK(plan.SizeOf(9).k == 17);
}

TEST_CASE("a stack opens a layer with the first key that does not fit, and keeps its rate") {
  const std::vector<uint64_t> keys = PresentKeys(2, 63000);
  const std::vector<uint64_t> absent = AbsentKeys(2, 100000);
  for (const StackLayers layers : {StackLayers::kClassic, StackLayers::kBlocked}) {
    BloomStack stack({layers, 1000, 0.02}, GrowingMemory(), BestIsa());
    for (size_t i = 0; i < 3000; ++i) stack.Insert(Keys{keys}.Slice(i, 1));
    CHECK(stack.Depth() == 2);
    stack.Insert(Keys{keys}.Slice(3000, 1));
    CHECK(stack.Depth() == 3);
    stack.Insert(Keys{keys}.Slice(3001, keys.size() - 3001));
    CHECK(stack.Depth() == 6);
    CHECK(YesShare(stack, {keys}) == 1);
    CHECK(stack.PredictedRate().value() < 0.02);
    CHECK(stack.PredictedRate().value() > 0.017);
    CHECK(std::abs(YesShare(stack, {absent}) - stack.PredictedRate().value()) < 0.004);
    const double lines = TracedLines(stack, Keys{absent}.Slice(0, 10000));
    CHECK(std::abs(lines - stack.ModelLines().value()) < 0.2);
    CHECK((layers == StackLayers::kBlocked ? lines == 6 : lines > 11));
  }
}

}  // namespace lb
