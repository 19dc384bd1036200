#include "tests/support/filter_checks.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "base/random.h"
#include "kernels/hash.h"
#include "keys/generated.h"

namespace lb {
namespace {

class LineLog final : public LoadSink {
 public:
  explicit LineLog(const Filter& filter) : regions_(filter.Memory()) {}

  void Touch(size_t key, const void* address, size_t bytes) override {
    const auto* first = static_cast<const uint8_t*>(address);
    strays += std::ranges::none_of(regions_, [&](const Region& region) {
      return first >= region.data && first + bytes <= region.data + region.bytes;
    });
    const auto start = reinterpret_cast<uintptr_t>(address);
    for (uintptr_t line = start / kLineBytes; line <= (start + bytes - 1) / kLineBytes; ++line) {
      touches_.emplace_back(key, line);
    }
  }

  size_t DistinctLines() {
    std::sort(touches_.begin(), touches_.end());
    return std::unique(touches_.begin(), touches_.end()) - touches_.begin();
  }

  size_t strays = 0;

 private:
  std::vector<Region> regions_;
  std::vector<std::pair<size_t, uintptr_t>> touches_;
};

std::vector<uint8_t> ReferenceAnswers(const Filter& filter, Keys queries) {
  std::vector<uint8_t> answers;
  for (const uint64_t key : queries.values)
    answers.push_back(filter.Reference(filter.Hash(key, queries.form)).value());
  return answers;
}

void CheckKernel(const Filter& filter, const LookupKernel& kernel, Keys queries,
                 const std::vector<uint8_t>& due) {
  constexpr uint8_t kUnwritten = 0xAA;
  const size_t all = queries.size();
  for (const Prefetch prefetch : {Prefetch{},
                                  {Prefetch::kOff, 64},
                                  {Prefetch::kL1, 0},
                                  {Prefetch::kL1, 32},
                                  {Prefetch::kL1, 32, true},
                                  {Prefetch::kNonTemporal, 16},
                                  {Prefetch::kL2, Prefetch::kMaxDistance}}) {
    for (const size_t wanted :
         std::initializer_list<size_t>{0, 1, 2, 15, 16, 17, 25, 32, 33, 48, 49, 64, 80, 250, 1025, all}) {
      const size_t count = std::min(wanted, all);
      CAPTURE(count);
      std::vector<uint8_t> answers(count + 1, kUnwritten);
      kernel.batch(filter.View(), {queries.Slice(all - count, count), answers.data(), prefetch});
      REQUIRE(std::equal(due.end() - count, due.end(), answers.begin()));
      REQUIRE(answers.back() == kUnwritten);
    }
  }
  std::vector<uint8_t> answers(all);
  for (size_t i = 0; i < all; ++i) answers[i] = kernel.OneFor(queries.form)(filter.View(), queries.values[i]);
  REQUIRE(answers == due);

  if (kernel.pairs != nullptr) {
    answers.assign(all, kUnwritten);
    kernel.pairs(std::vector(all, filter.View()).data(), queries, answers.data());
    REQUIRE(answers == due);
  }

  if (kernel.inlined != nullptr) {
    answers.assign(all, kUnwritten);
    kernel.inlined(filter.View(), {queries, answers.data()});
    REQUIRE(answers == due);
  }

  LineLog log(filter);
  answers.assign(all, kUnwritten);
  kernel.traced(filter.View(), {queries, answers.data(), {Prefetch::kL1, 32}}, log);
  REQUIRE(answers == due);
  REQUIRE(log.strays == 0);
}

// Set by tools/emulate, where everything is a hundred times slower.
const char* NamedIsas() { return std::getenv("LINEBENCH_TEST_ISAS"); }

void CheckRestore(const FilterSpec& spec, const Filter& filter, Keys queries) {
  Allocator allocator;
  const auto copy = spec.design->restore(spec.settings, filter.Shape(), allocator);
  const std::vector<Region> from = filter.Regions();
  const std::vector<Region> to = copy->Memory();
  REQUIRE(from.size() == to.size());
  for (size_t i = 0; i < from.size(); ++i) {
    REQUIRE(from[i].bytes == to[i].bytes);
    std::copy_n(from[i].data, from[i].bytes, to[i].data);
  }
  CHECK_NOTHROW(copy->CheckBody());
  CHECK(copy->Shape() == filter.Shape());
  CHECK(ReferenceAnswers(*copy, queries) == ReferenceAnswers(filter, queries));
  CHECK(YesShare(*copy, queries) == YesShare(filter, queries));
}

}  // namespace

std::vector<Isa> TestedIsas() {
  if (NamedIsas() == nullptr) return SupportedIsas();
  const std::string names = fmt::format(",{},", NamedIsas());
  std::vector<Isa> isas;
  for (const Isa isa : SupportedIsas()) {
    if (names.find(fmt::format(",{},", IsaName(isa))) != std::string::npos) isas.push_back(isa);
  }
  REQUIRE_MESSAGE(std::ssize(isas) == std::ranges::count(names, ',') - 1, "this CPU lacks one of ", names);
  return isas;
}

std::unique_ptr<Filter> BuildFilter(const std::string& spec, Keys keys, size_t budget_bytes) {
  Allocator allocator;
  return ParseFilter(spec).Build({keys, budget_bytes, allocator});
}

bool SameBits(const Filter& a, const Filter& b) {
  return std::ranges::equal(a.Memory(), b.Memory(), [](const Region& x, const Region& y) {
    return std::equal(x.data, x.data + x.bytes, y.data, y.data + y.bytes);
  });
}

void CheckKernels(const Filter& filter, Keys queries) {
  const std::vector<uint8_t> due = ReferenceAnswers(filter, queries);
  for (const Isa isa : TestedIsas()) {
    const LookupKernels kernels = filter.Kernels(isa);
    REQUIRE(!kernels.empty());
    for (const LookupKernel& kernel : kernels) {
      const std::string variant = std::string(IsaName(isa)) + " " + kernel.name;
      CAPTURE(variant);
      REQUIRE(kernel.isa == isa);
      CheckKernel(filter, kernel, queries, due);
    }
  }
}

void CheckContract(const std::string& spec, size_t keys, double bits_per_key, uint64_t seed) {
  const bool emulated = NamedIsas() != nullptr;
  if (emulated) keys = std::min<size_t>(keys, 4000);
  const size_t queries_of_a_kind = emulated ? 300 : 2000;
  CAPTURE(spec);
  CAPTURE(keys);
  CAPTURE(bits_per_key);
  CAPTURE(seed);
  const FilterSpec parsed = ParseFilter(spec);
  const std::vector<uint64_t> held = PresentKeys(seed, keys);
  const size_t budget = std::max<size_t>(keys * bits_per_key / 8, 1024);
  Allocator allocator;
  const auto filter = parsed.Build({{held}, budget, allocator, Isa::kScalar});
  CHECK(filter->Bytes() <= budget);
  for (const Region& region : filter->Regions())
    CHECK(reinterpret_cast<uintptr_t>(region.data) % kLineBytes == 0);
  if (parsed.design->tests_keys) REQUIRE(std::ranges::count(ReferenceAnswers(*filter, {held}), 0) == 0);

  std::vector<uint64_t> queries = AbsentKeys(seed, queries_of_a_kind);
  queries.insert(queries.end(), held.begin(), held.begin() + std::min(keys, queries_of_a_kind));
  std::shuffle(queries.begin(), queries.end(), Random(seed));
  CheckKernels(*filter, {queries});
  if (!parsed.design->answers_ranges) {
    // With some room to spare, since a budget may be just enough for the other hash.
    const auto folded =
        parsed.Build({{held, KeyForm::kFolded}, budget + budget / 512 * kLineBytes, allocator});
    if (parsed.design->tests_keys)
      REQUIRE(std::ranges::count(ReferenceAnswers(*folded, {held, KeyForm::kFolded}), 0) == 0);
    CheckKernels(*folded, {queries, KeyForm::kFolded});
  }
  for (uint64_t& query : queries) query = Mix(query);
  CheckKernels(*filter, {queries, KeyForm::kHashed});

  for (const Isa isa : TestedIsas()) {
    INFO("built with ", std::string(IsaName(isa)));
    CHECK(SameBits(*filter, *parsed.Build({{held}, budget, allocator, isa})));
  }
  if (parsed.design->restore) CheckRestore(parsed, *filter, {queries, KeyForm::kHashed});
}

double YesShare(const Filter& filter, Keys queries) {
  std::vector<uint8_t> answers(queries.size());
  filter.Kernels(BestIsa()).front().batch(filter.View(), {queries, answers.data()});
  return std::accumulate(answers.begin(), answers.end(), 0.0) / queries.size();
}

size_t StrayLoads(const Filter& filter, const LookupKernel& kernel, Keys queries) {
  std::vector<uint8_t> answers(queries.size());
  LineLog log(filter);
  kernel.traced(filter.View(), {queries, answers.data(), {Prefetch::kL1, 32}}, log);
  return log.strays;
}

double TracedLines(const Filter& filter, Keys queries) {
  std::vector<uint8_t> answers(queries.size());
  LineLog log(filter);
  filter.Kernels(BestIsa()).front().traced(filter.View(), {queries, answers.data(), {Prefetch::kL1, 32}},
                                           log);
  return static_cast<double>(log.DistinctLines()) / queries.size();
}

}  // namespace lb
