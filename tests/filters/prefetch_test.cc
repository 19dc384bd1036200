#include <doctest/doctest.h>

#include <map>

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
        for (const size_t count : {1, 16, 33, 64, 200}) {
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

}  // namespace
}  // namespace lb
