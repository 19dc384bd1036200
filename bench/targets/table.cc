// The targets themselves.
#include <fmt/format.h>

#include <algorithm>

#include "bench/harness/checks.h"
#include "bench/targets/targets.h"
#include "filters/registry.h"
#include "measure/lines/trace.h"

namespace lb {

std::vector<SpeedTarget> SpeedTargets(bool quick) {
  using enum SpeedTarget::Rival;
  using enum Mode;
  using Names = std::vector<std::string>;
  constexpr bool kSmall = false;
  constexpr bool kLarge = true;
  constexpr bool kFold = true;
  const Names one_line = {"split-block", "sectored"};
  const Names lending = {"threshold-overflow", "threshold-carry"};
  const Names ranked = {"threshold-worst", "threshold-overflow", "threshold-carry"};
  const Names tables = {"threshold-plain", "threshold-worst", "threshold-overflow", "threshold-carry"};
  Names points;
  Names ranges;
  for (const Design& design : Designs()) {
    if (design.tests_keys && !design.own_isa)
      (design.answers_ranges ? ranges : points).push_back(design.name);
  }
  std::vector<SpeedTarget> targets = {
      {"lookup", kBatch, kSmall, one_line, "avx2", kPeer, "Boost", AtLeast(1.3)},
      {"lookup", kBatch, kSmall, {"split-block"}, "avx512", kPeer, "Boost", AtLeast(2)},
      {"lookup", kBatch, kSmall, {"sectored"}, "avx512", kPeer, "Boost", AtLeast(3)},
      {"lookup", kBatch, kSmall, {"threshold-inline"}, "avx", kPeer, "Boost", AtLeast(2)},
      {"lookup", kBatch, kSmall, {"threshold-plain"}, "", kFilter, "blocked:block=64", AtMost(4)},
      {"lookup", kBatch, kSmall, ranked, "", kFilter, "blocked:block=64", AtMost(2.5)},
      {"lookup", kBatch, kSmall, lending, "", kFilter, "threshold-worst", AtMost(1.05)},
      {"lookup",
       kBatch,
       kSmall,
       {"split-block", "sectored", "threshold-carry"},
       "",
       kLongBatches,
       "batches of 4096",
       AtMost(1.3)},
      {"lookup", kBatch, kSmall, {"threshold-solved"}, "avx", kFilter, "ribbon", AtMost(0.8), 19.5},
      {"lookup", kSingle, kSmall, one_line, "", kPeer, "Boost", AtLeast(1)},
      {"lookup", kBatch, kLarge, one_line, "", kPeer, "Boost", AtLeast(1)},
      {"lookup", kBatch, kLarge, one_line, "", kFloor, "floor", AtMost(1.05)},
      {"lookup", kSingle, kLarge, one_line, "", kPeer, "Boost", AtLeast(1)},
      {"lookup", kSingle, kSmall, one_line, "", kPeer, "Boost", AtLeast(1), 16, kFold},
      {"build", kBatch, kSmall, one_line, "", kPeer, "Boost", AtLeast(1.2)},
  };
  if (quick) return targets;
  targets.insert(
      targets.end(),
      {
          {"lookup", kBatch, kSmall, points, "", kScalar, "scalar", AtLeast(1)},
          {"range", kBatch, kSmall, ranges, "", kScalar, "scalar", AtLeast(1)},
          {"lookup", kSingle, kLarge, one_line, "", kPeer, "Boost", AtLeast(1), 16, kFold},
          {"lookup", kBatch, kLarge, ranked, "avx", kFloor, "floor:lines=2", AtMost(1.25)},
          {"lookup", kBatch, kLarge, lending, "avx", kFilter, "threshold-worst", AtMost(1.1)},
          {"lookup", kBatch, kLarge, {"threshold-inline"}, "avx", kPeer, "Boost", AtLeast(2)},
          {"lookup", kBatch, kLarge, {"threshold-solved"}, "avx", kFilter, "fuse", AtMost(0.55), 19.5},
          {"lookup", kBatch, kLarge, {"threshold-solved"}, "avx", kFilter, "ribbon", AtMost(0.75), 19.5},
          {"build", kBatch, kLarge, {"threshold-solved"}, "best", kFilter, "ribbon", AtMost(1), 19.5},
          {"build", kBatch, kLarge, one_line, "best", kPeer, "Boost", AtLeast(1)},
          {"build", kBatch, kLarge, tables, "best", kFilter, "blocked", AtMost(4)},
      });
  return targets;
}

Records AccuracyTargets(const KeySource& source) {
  struct Target {
    const char* filter;
    double bits_per_key;
    double rate;
    double lines;
  };
  constexpr Target kTargets[] = {{"threshold-solved", 16, 0.00007, 1.09},
                                 {"threshold-solved", 10, 0.0021, 1.07},
                                 {"prefix", 11.8, 0.0042, 1.1},
                                 {"vector-quotient", 11.8, 0.0047, 2}};
  const KeyList keys = source.Stored(1 << 21);
  const KeyList queries = source.Absent(1 << 19);
  Records records;
  for (const auto& [name, bits, most_rate, most_lines] : kTargets) {
    Allocator allocator;
    const auto filter =
        ParseFilter(name).Build({keys.View(), BytesAtBits(keys.values.size(), bits), allocator});
    const Estimate rate = MeasureRate({&filter, 1}, BestIsa(), AbsentKeysOf(source, false), 0.005).rate;
    const Trace trace = TraceLines(LookupSetOf(*filter, filter->Kernels(BestIsa()).front(), queries.View()));
    const std::string what = fmt::format("{} at {} bits a key: ", name, bits);
    records.push_back(
        JudgeTarget("accuracy", what + "false positives, %", Scaled(rate, 100), AtMost(100 * most_rate)));
    records.push_back(JudgeTarget("accuracy", what + "lines a lookup", trace.mean, AtMost(most_lines)));
  }
  return records;
}

}  // namespace lb
