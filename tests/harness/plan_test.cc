#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <set>

#include "bench/harness/measure.h"
#include "bench/workloads/queries.h"
#include "bench/workloads/registry.h"
#include "filters/registry.h"
#include "kernels/hash.h"
#include "measure/counters/counters.h"

namespace lb {
namespace {

enum class Flaw { kNone, kBatchSaysNo, kBatchSaysYes, kSingleSaysYes, kUnwritten, kOnlyWhenShort };

// Holds the even hashes, and every key of its build.
class Flawed final : public Filter {
 public:
  Flawed(Flaw flaw, Keys keys) : flaw_(flaw) {
    for (const uint64_t key : keys.values) held_.insert(Mix(key));
  }

  const void* View() const override { return this; }
  std::vector<Region> Regions() const override { return {{"own", nullptr, 64}}; }
  std::optional<bool> Reference(uint64_t hash) const override { return Holds(hash); }
  LookupKernels Kernels(Isa isa) const override { return {{isa, "flawed", Many, nullptr, {One}, false}}; }

 private:
  bool Holds(uint64_t hash) const { return hash % 2 == 0 || held_.contains(hash); }

  static bool One(const void* view, uint64_t key) {
    const auto& self = *static_cast<const Flawed*>(view);
    return self.flaw_ == Flaw::kSingleSaysYes || self.Holds(Mix(key));
  }

  static void Many(const void* view, const Batch& batch) {
    const auto& self = *static_cast<const Flawed*>(view);
    const size_t count = batch.keys.size();
    for (size_t i = self.flaw_ == Flaw::kUnwritten ? 1 : 0; i < count; ++i) {
      const bool yes =
          self.flaw_ == Flaw::kBatchSaysYes || (self.flaw_ == Flaw::kOnlyWhenShort && count == 7);
      batch.answers[i] = self.flaw_ != Flaw::kBatchSaysNo && (yes || self.Holds(Mix(batch.keys.values[i])));
    }
  }

  Flaw flaw_;
  std::set<uint64_t> held_;
};

}  // namespace

TEST_CASE("a filter that answers wrongly gets no time, and the others go on") {
  const KeySource source({});
  const Counters counters;
  for (const Flaw flaw : {Flaw::kNone, Flaw::kBatchSaysNo, Flaw::kBatchSaysYes, Flaw::kSingleSaysYes,
                          Flaw::kUnwritten, Flaw::kOnlyWhenShort}) {
    CAPTURE(static_cast<int>(flaw));
    const Design design = {.name = "flawed", .build = [flaw](const Settings&, const BuildRequest& request) {
                             return std::make_unique<Flawed>(flaw, request.keys);
                           }};
    const Plan plan = {.filters = {ParseFilter("sectored"), {&design, {}, "flawed"}},
                       .isas = {BestIsa()},
                       .jobs = ParseJobs("--workload", "uniform"),
                       .scales = {{64, 64}},
                       .batches = {7},
                       .repetitions = 1,
                       .rate_spread = 1e9,
                       .trials = 1};
    Progress progress(1);
    const auto [timed, status] = Measure(plan, source, counters, progress);
    CHECK(status == (flaw == Flaw::kNone ? 0 : 1));
    CHECK(timed.size() == (flaw == Flaw::kNone ? 2 : 1));
    CHECK(timed.at(0).Text("filter") == "sectored");
  }
}

TEST_CASE("cases take trials in turn while they fit in memory together, and hidden memory is built anew") {
  int builds = 0;
  const Design design = {.name = "hidden", .build = [&](const Settings&, const BuildRequest& request) {
                           ++builds;
                           return std::make_unique<Flawed>(Flaw::kNone, request.keys);
                         }};
  Plan plan = {.filters = {ParseFilter("sectored"), {&design, {}, "hidden"}},
               .isas = {BestIsa()},
               .jobs = ParseJobs("--workload", "uniform"),
               .scales = {{64, 64}, {128, 128}},
               .repetitions = 1,
               .rate_spread = 1e9,
               .trials = 3};
  // Of the first size, when the second has had one.
  const auto trials_meanwhile = [&] {
    std::optional<uint64_t> trials;
    Progress progress(1);
    Measure(plan, KeySource({}), Counters(), progress, [&](const Records& records) {
      if (!trials && records.size() == 4) trials = Decode<TimingRow>(records[0]).trials;
    });
    return trials;
  };
  CHECK(trials_meanwhile() == 2);
  CHECK(builds == 2 * 3);
  plan.memory_limit = 1;
  CHECK(trials_meanwhile() == 3);
}

TEST_CASE("generated queries hit exactly as often as asked, and each in its own part") {
  const KeySource source({});
  const Scale scale = {64, 1024};
  const KeyList stored = source.Stored(scale.keys);
  std::map<uint64_t, size_t> part_of;
  for (size_t i = 0; i < scale.keys; ++i) part_of[stored.values[i]] = i / 16;
  std::vector<Part> parts(4);
  for (size_t i = 0; i < 4; ++i) parts[i].keys = stored.View().Slice(16 * i, 16);
  const Queries queries(MakeQueries(source, parts, 1 << 16, 0.25, 0, 32));
  size_t hits = 0;
  size_t astray = 0;
  for (size_t i = 0; i < queries.All().size(); ++i) {
    const auto held = part_of.find(queries.All().values[i]);
    hits += held != part_of.end();
    astray += held != part_of.end() && held->second != i / 32 % 4;
  }
  CHECK(hits == queries.All().size() / 4);
  CHECK(astray == 0);
}

TEST_CASE("skewed queries follow Zipf's law") {
  const KeySource source({});
  const KeyList stored = source.Stored(1023);
  const Queries queries(MakeQueries(source, std::array{Part{stored.View()}}, 1 << 20, 1, 1));
  const auto share = [&](size_t rank) {
    return static_cast<double>(std::ranges::count(queries.All().values, stored.values[rank - 1])) /
           queries.All().size();
  };
  CHECK(std::abs(share(1) - 0.1) < 0.002);
  CHECK(std::abs(share(2) + share(3) - 0.1) < 0.002);

  // With exponent 2, the first of many takes half.
  Random random(1);
  int firsts = 0;
  for (int i = 0; i < 10000; ++i) firsts += ZipfBelow(random, 1 << 20, 2) == 0;
  CHECK(std::abs(firsts - 5000) < 200);
}

TEST_CASE("a loop asks each query of its own target, across the wrap") {
  static std::vector<std::pair<int, uint64_t>> asked;
  const auto one = [](const void* view, uint64_t key) {
    asked.emplace_back(*static_cast<const int*>(view), key);
    return true;
  };
  const auto batch = [](const void* view, const Batch& call) {
    for (const uint64_t key : call.keys.values) asked.emplace_back(*static_cast<const int*>(view), key);
  };
  const int names[] = {0, 1, 2};
  const std::vector<uint64_t> keys = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  for (const Mode mode : {Mode::kBatch, Mode::kSingle, Mode::kLatency}) {
    LookupLoop loop = {{}, {keys}, mode, mode == Mode::kBatch ? 2U : 1U};
    for (const int& name : names) loop.targets.push_back({&name, batch, one});
    uint8_t scratch[2];
    asked.clear();
    loop.Run(5, 30, scratch);
    REQUIRE(asked.size() == 30);
    for (size_t i = 0; i < asked.size(); ++i) {
      CHECK(asked[i].second == (5 + i) % keys.size());
      CHECK(asked[i].first == asked[i].second / loop.step % 3);
    }
  }
}

}  // namespace lb
