#include <doctest/doctest.h>

#include <map>
#include <set>

#include "filters/registry.h"
#include "filters/tune.h"
#include "keys/generated.h"
#include "tests/support/filter_checks.h"

namespace lb {
namespace {

// The line of each touch, for each key, in order.
class TouchLog final : public LoadSink {
 public:
  void Touch(size_t key, const void* address, size_t /*bytes*/) override {
    lines[key].push_back(reinterpret_cast<uintptr_t>(address) / kLineBytes);
  }

  std::map<size_t, std::vector<uintptr_t>> lines;
};

// Their tests issue a later group's prefetches, and one that was left out would only show as a slow row.
TEST_CASE("one-line filters prefetch each key's line once") {
  const std::vector<uint64_t> queries = AbsentKeys(1, 200);
  for (const char* spec : {"floor", "split-block", "sectored", "blocked", "blocked:block=64"}) {
    const auto filter = BuildFilter(spec, {}, 1 << 16);
    for (const Isa isa : TestedIsas()) {
      for (const LookupKernel& kernel : filter->Kernels(isa)) {
        for (const size_t count : {1, 16, 32, 33, 64, 200}) {
          INFO(spec << " on " << IsaName(isa) << ", keys: " << count);
          std::vector<uint8_t> answers(count);
          const auto touches = [&](Prefetch::Into into) {
            TouchLog log;
            kernel.traced(filter->View(), {Keys{queries}.Slice(0, count), answers.data(), {into, 32}}, log);
            return log.lines;
          };
          auto due = touches(Prefetch::kOff);
          REQUIRE(due.size() == count);
          for (auto& key : due) key.second.push_back(key.second.front());
          CHECK(touches(Prefetch::kL1) == due);
        }
      }
    }
  }
}

TEST_CASE(
    "repeated prefetches ask twice more for a key's own lines, in every design that takes batches of keys") {
  const std::vector<uint64_t> keys = PresentKeys(1, 20000);
  const std::vector<uint64_t> queries = AbsentKeys(1, 1003);
  for (const Design& design : Designs()) {
    if (design.own_isa || design.answers_ranges) continue;
    const auto filter = BuildFilter(design.name, {keys}, 1 << 16);
    for (const Isa isa : TestedIsas()) {
      for (const LookupKernel& kernel : filter->Kernels(isa)) {
        INFO(design.name << " on " << IsaName(isa) << ", " << kernel.name);
        if (!kernel.prefetches) continue;
        CHECK(kernel.repeats);
        std::vector<uint8_t> answers(queries.size());
        TouchLog once;
        TouchLog again;
        kernel.traced(filter->View(), {{queries}, answers.data(), {Prefetch::kL1, 32}}, once);
        kernel.traced(filter->View(), {{queries}, answers.data(), {Prefetch::kL1, 32, true}}, again);
        for (const auto& [key, lines] : once.lines) {
          const std::vector<uintptr_t>& more = again.lines[key];
          REQUIRE(std::set(more.begin(), more.end()) == std::set(lines.begin(), lines.end()));
          // Those at a batch's ends are read too soon or too late, and some kernels divide their batch.
          if (key >= 592 && key < 640) REQUIRE(more.size() >= lines.size() + 2);
        }
      }
    }
  }
}

TEST_CASE("the tuner tries repeated prefetches only where they happen, and names them") {
  const auto tried = [](bool repeats, size_t batch) {
    std::set<std::string> names;
    Finalists({{.repeats = repeats}}, 1 << 20, batch,
              [&](const Tuned& tuned) { names.insert(PrefetchName(tuned.prefetch)); });
    return names;
  };
  CHECK(tried(true, 4096).contains("L1+32x3"));
  CHECK(!tried(false, 4096).contains("L1+32x3"));
  CHECK(!tried(true, 32).contains("L1+32x3"));
}

TEST_CASE("beyond the caches, single and repeated prefetches that are close both reach the real timing") {
  const auto repeated_and_not = [](size_t bytes) {
    std::set<bool> repeats;
    const Stopwatch made_up = [](const TuningWork& /*work*/, const Tuned& tuned) {
      return tuned.prefetch.into == Prefetch::kOff ? 300.0 : 100.0;
    };
    for (const Tuned& tuned : Finalists({{.repeats = true}}, bytes, 4096, {}, {}, made_up)) {
      if (tuned.prefetch.into != Prefetch::kNonTemporal) repeats.insert(tuned.prefetch.repeats);
    }
    return repeats.size() == 2;
  };
  CHECK(repeated_and_not(size_t{1} << 40));
  CHECK(!repeated_and_not(0));
}

}  // namespace
}  // namespace lb
