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
  const Names inlined = {"split-block", "sectored", "blocked:block=64"};
  const Names solved = {"threshold-solved:bits=16"};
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
      {"lookup", kBatch, kSmall, ranked, "avx2", kFilter, "threshold-plain", AtMost(1.3)},
      {"lookup", kBatch, kSmall, ranked, "avx512-vpopcnt", kFilter, "threshold-plain", AtMost(1.2)},
      {"lookup", kBatch, kSmall, lending, "", kFilter, "threshold-worst", AtMost(1.05)},
      {"lookup", kBatch, kSmall, inlined, "avx512", kLongBatches, "batches of 4096", AtMost(1.45)},
      {"lookup",
       kBatch,
       kSmall,
       {"threshold-plain"},
       "avx512",
       kLongBatches,
       "batches of 4096",
       AtMost(1.35)},
      {"lookup", kBatch, kSmall, solved, "avx", kFilter, "ribbon:bits=18", AtMost(0.75), 19.5},
      {"lookup", kInline, kSmall, inlined, "", kPeer, "Boost", AtLeast(1.1)},
      {"lookup", kInline, kSmall, inlined, "", kPeer, "Boost", AtLeast(1.1), 16, kFold},
      {"lookup", kBatch, kLarge, one_line, "", kPeer, "Boost", AtLeast(1)},
      {"lookup", kBatch, kLarge, one_line, "", kFloor, "floor", AtMost(1.05)},
      {"lookup", kInline, kLarge, inlined, "", kPeer, "Boost", AtLeast(1.1)},
      {"build", kBatch, kSmall, one_line, "", kPeer, "Boost", AtLeast(1.2)},
  };
  if (quick) return targets;
  targets.insert(
      targets.end(),
      {
          {"lookup", kBatch, kSmall, points, "", kScalar, "scalar", AtLeast(1)},
          {"range", kBatch, kSmall, ranges, "", kScalar, "scalar", AtLeast(1)},
          {"lookup", kBatch, kSmall, {"fuse:bits=14"}, "avx", kFilter, "fuse:bits=16", AtMost(1.3), 20.5},
          {"lookup",
           kBatch,
           kSmall,
           {"ribbon:bits=14.5"},
           "avx",
           kFilter,
           "ribbon:bits=14",
           AtMost(1.15),
           20.5},
          {"lookup", kBatch, kSmall, {"cuckoo:layout=windows"}, "avx", kFilter, "cuckoo", AtMost(1.15)},
          {"lookup",
           kBatch,
           kSmall,
           {"threshold-solved"},
           "avx",
           kFilter,
           "threshold-solved:bits=10",
           AtMost(1.15),
           12},
          {"lookup", kInline, kLarge, inlined, "", kPeer, "Boost", AtLeast(1.1), 16, kFold},
          {"lookup", kBatch, kLarge, ranked, "avx", kFloor, "floor:lines=2", AtMost(1.25)},
          {"lookup", kBatch, kLarge, lending, "avx", kFilter, "threshold-worst", AtMost(1.1)},
          {"lookup", kBatch, kLarge, {"threshold-inline"}, "avx", kPeer, "Boost", AtLeast(2)},
          {"lookup", kBatch, kLarge, solved, "avx", kFilter, "fuse:bits=16", AtMost(0.55), 19.5},
          {"lookup", kBatch, kLarge, solved, "avx", kFilter, "ribbon:bits=18", AtMost(0.75), 19.5},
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
    double lines = 0;
  };
  constexpr Target kTargets[] = {{"threshold-solved", 16, 0.00007, 1.09},
                                 {"threshold-solved", 10, 0.0021, 1.07},
                                 {"threshold-solved", 12, 0.00075, 1.1},
                                 {"ribbon", 10, 0.00155},
                                 {"fuse", 12, 0.001},
                                 {"fuse", 16, 0.000065},
                                 {"fuse", 20, 0.000008},
                                 {"cuckoo:layout=windows", 10, 0.008},
                                 {"cuckoo:layout=windows", 12, 0.002},
                                 {"cuckoo:layout=windows", 16, 0.000125},
                                 {"cuckoo:layout=windows", 20, 0.000016},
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
    const std::string what = fmt::format("{} at {} bits per key: ", name, bits);
    records.push_back(
        JudgeTarget("accuracy", what + "false positives, %", Scaled(rate, 100), AtMost(100 * most_rate)));
    if (most_lines != 0)
      records.push_back(JudgeTarget("accuracy", what + "lines per lookup", trace.mean, AtMost(most_lines)));
  }
  return records;
}

}  // namespace lb
