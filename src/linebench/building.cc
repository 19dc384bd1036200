#include "linebench/building.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/search.h"
#include "filters/registry.h"
#include "kernels/array_passes.h"
#include "kernels/split_block.h"
#include "keys/generated.h"
#include "linebench/empty_ranges.h"
#include "linebench/hash_check.h"

namespace lb {
namespace {

constexpr size_t kPassKeys = 2048;
// How far the keys that a Bloom filter's bits suggest may be from those given, and be taken for distinct.
constexpr double kFillTolerance = 0.02;
// A size for a rate is found with no more keys than this, and scaled.
constexpr uint64_t kMostTrialKeys = 1 << 16;
// How far a range filter's counted rate may lie above the one asked for.
constexpr double kCountTolerance = 1.15;
// A cuckoo bucket's worth. More copies of a key would crowd its neighbours out, or make long runs.
constexpr size_t kMostCopies = 4;
constexpr uint64_t kMostExpectedKeys = uint64_t{1} << 40;

// The keys that find their bits set already as a Bloom filter is built: every repeat, and 0.15% by chance.
std::vector<uint64_t> Suspects(std::span<const uint64_t> keys) {
  const uint64_t words = std::min<uint64_t>(keys.size() / 4 + 1, kMaxBlocks);
  const Buffer seen = Allocator(Pages::kBySize).Allocate(8 * words);
  return SetAndFindSeen(BestIsa(), keys, {seen.As<uint64_t>(), words});
}

// Why the keys did not fit, if they did not.
std::optional<std::string> RefusalOf(const std::function<void()>& build) {
  try {
    build();
  } catch (const OutOfMemory&) {
    throw;
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return std::nullopt;
}

// Calls `build` with the distinct keys. A design that deletes gets every copy if it has room for them, since
// otherwise a key's second delete would take another's fingerprint.
void BuildFromRepeats(SavedFilter& saved, Keys keys, const std::function<void(Keys)>& build) {
  if (!HasRepeats(keys.values)) return build(keys);
  std::vector<uint64_t> sorted(keys.values.begin(), keys.values.end());
  std::ranges::sort(sorted);
  if (saved.spec.design->takes_deletes) {
    bool few = true;
    for (size_t i = kMostCopies; i < sorted.size(); ++i) few &= sorted[i] != sorted[i - kMostCopies];
    if (few && !RefusalOf([&] { build(keys); })) return;
    saved.lacks_copies = true;
  }
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  build({sorted, keys.form});
}

SavedFilter Unbuilt(std::string_view design, KeyForm form) {
  SavedFilter saved = {ParseFilter(design), form};
  if (!saved.spec.design->tests_keys) throw BadInput(fmt::format("{} is a yardstick, not a filter", design));
  if (saved.spec.design->answers_ranges && form != KeyForm::kRaw) {
    throw BadInput(
        fmt::format("{} is a range filter, and takes plain integers, since hashes have no order", design));
  }
  return saved;
}

SavedFilter UnbuiltFor(std::string_view design, Keys keys) {
  SavedFilter saved = Unbuilt(design, keys.form);
  if (keys.form == KeyForm::kHashed) CheckHashes(keys.values);
  return saved;
}

SavedFilter UnbuiltForInserts(std::string_view design, KeyForm form, uint64_t expected_keys) {
  SavedFilter saved = Unbuilt(design, form);
  if (!saved.spec.design->takes_inserts) {
    throw BadInput(fmt::format("{} takes no keys after its build, so it cannot start empty", design));
  }
  if (expected_keys > kMostExpectedKeys)
    throw BadInput(fmt::format("{} keys are too many to expect; the most is 2^40", expected_keys));
  return saved;
}

void BuildInto(SavedFilter& saved, Keys keys, size_t bytes, uint64_t expected_keys = 0) {
  Allocator allocator(Pages::kBySize);
  saved.filter.reset();
  saved.filter = saved.spec.Build({keys, bytes, allocator, BestIsa(), expected_keys});
  saved.keys = keys.size();
}

// Finds sizes at which builds fit and have no more than a rate.
class RateSearch {
 public:
  using Build = std::function<void(size_t bytes)>;

  RateSearch(const SavedFilter& saved, double rate, uint64_t range_length = 1)
      : saved_(saved), rate_(rate), range_length_(range_length) {
    if (!(rate > 0 && rate < 1))
      throw BadInput(fmt::format("a rate lies between 0 and 1, and {} does not", rate));
  }

  // Leaves in the filter a build of `keys` keys, with as many bits per key as a `trial` of `trial_keys`
  // needs. A range filter's model is a mean over hashes, so given its keys this also counts the build's own
  // rate.
  void Run(uint64_t keys, const Build& build, uint64_t trial_keys, const Build& trial, Keys range_keys = {}) {
    // No filter has fewer than log2(1 / rate) bits per key.
    const uint64_t bound = 1 + trial_keys * -std::log2(rate_) / kLineBits;
    const uint64_t lines = LeastLines(trial_keys, trial, bound, 0.4, bound / 100);
    const double scale = keys == trial_keys ? 1 : static_cast<double>(keys) / trial_keys;
    if (saved_.spec.design->answers_ranges) {
      trial(lines * kLineBytes);
      counted_.emplace(range_keys.values, range_length_, rate_, AsRangeFilter().DroppedBits());
    }
    // With no narrowing, the last build is the one that meets the rate.
    LeastLines(keys, build, std::ceil(lines * scale), 0.02, UINT64_MAX);
  }

 private:
  const RangeFilter& AsRangeFilter() const { return dynamic_cast<const RangeFilter&>(*saved_.filter); }

  bool Meets(const Build& build, uint64_t lines) {
    if (const std::optional<std::string> refusal = RefusalOf([&] { build(lines * kLineBytes); })) {
      // Later ones are of sizes that nobody asked for.
      if (refusal_.empty()) refusal_ = *refusal;
      return false;
    }
    std::optional<double> rate = ModelRate(*saved_.filter, range_length_);
    if (!rate) throw BadInput(fmt::format("{} has no model of its rate; give it a size", saved_.spec.label));
    if (counted_ && *rate <= rate_)
      rate = std::max(*rate, counted_->WorstRate(AsRangeFilter()) / kCountTolerance);
    lowest_ = std::min(lowest_.value_or(1), *rate);
    return *rate <= rate_;
  }

  uint64_t LeastLines(uint64_t keys, const Build& build, uint64_t least, double step, uint64_t slack) {
    lowest_.reset();
    refusal_.clear();
    const auto meets = [&](uint64_t lines) { return Meets(build, lines); };
    // The most is a line per key, and the least that any design needs.
    if (const auto lines = LeastEnough(least, keys + 1024, least * step, slack, meets)) return *lines;
    throw BadInput(
        !lowest_ ? refusal_
                 : fmt::format("{} does not reach a rate of {} with 512 bits per key; its lowest is {:.3g}",
                               saved_.spec.label, rate_, *lowest_));
  }

  const SavedFilter& saved_;
  double rate_;
  uint64_t range_length_;
  std::optional<EmptyRanges> counted_;
  std::optional<double> lowest_;
  std::string refusal_;
};

}  // namespace

// Only the keys that a small filter of the suspects lets through are sorted.
bool HasRepeats(std::span<const uint64_t> keys) {
  const std::vector<uint64_t> suspects = Suspects(keys);
  if (suspects.empty()) return false;
  const Buffer bits = Allocator(Pages::kBySize).Allocate((suspects.size() / 8 + 1) * 32);
  const BlocksView view = {bits.data(), bits.size() / 32, 256, 8};
  SplitBlockInsert(BestIsa(), view, {suspects});
  const LookupKernel kernel = SplitBlockKernels(BestIsa()).front();
  std::vector<uint64_t> passed;
  uint8_t answers[kPassKeys];
  uint32_t places[kPassKeys];
  for (size_t first = 0; first < keys.size(); first += kPassKeys) {
    const auto piece = keys.subspan(first, std::min(kPassKeys, keys.size() - first));
    kernel.batch(&view, {{piece}, answers});
    const size_t found = PlacesOfYeses(BestIsa(), {answers, piece.size()}, 0, places);
    for (const uint32_t place : std::span(places, found)) passed.push_back(piece[place]);
  }
  std::ranges::sort(passed);
  return std::ranges::adjacent_find(passed) != passed.end();
}

std::optional<double> ModelRate(const Filter& filter, uint64_t length) {
  const auto* ranges = dynamic_cast<const RangeFilter*>(&filter);
  return ranges != nullptr ? ranges->RateAmongKeys(length) : filter.PredictedRate();
}

// To look for repeats takes longer than to build a Bloom filter, which they do not harm unless they are many
// enough to mislead its choice of k; and then its bits show it.
SavedFilter BuildInBytes(std::string_view design, Keys keys, size_t bytes) {
  SavedFilter saved = UnbuiltFor(design, keys);
  if (saved.spec.design->counts_by_fill) {
    BuildInto(saved, keys, bytes);
    if (std::abs(saved.filter->KeysByFill().value() - keys.size()) <= kFillTolerance * keys.size())
      return saved;
  }
  BuildFromRepeats(saved, keys, [&](Keys held) {
    if (!saved.filter || saved.keys != held.size()) BuildInto(saved, held, bytes);
  });
  return saved;
}

SavedFilter BuildForRate(std::string_view design, Keys keys, double rate, uint64_t range_length) {
  SavedFilter saved = UnbuiltFor(design, keys);
  if (range_length == 0) throw BadInput("a range's length is 1 or more");
  BuildFromRepeats(saved, keys, [&](Keys held) {
    // Hashes may come sorted, and then the first of them would crowd one end of a filter.
    std::vector<uint64_t> some(std::min(held.size(), kMostTrialKeys));
    for (size_t i = 0; i < some.size(); ++i)
      some[i] = held.values[held.form == KeyForm::kHashed ? i * held.size() / some.size() : i];
    const Keys sample = {some, held.form};
    RateSearch(saved, rate, range_length)
        .Run(
            held.size(), [&](size_t bytes) { BuildInto(saved, held, bytes); }, sample.size(),
            [&](size_t bytes) { BuildInto(saved, sample, bytes); }, held);
  });
  return saved;
}

SavedFilter EmptyInBytes(std::string_view design, KeyForm form, uint64_t expected_keys, size_t bytes) {
  SavedFilter saved = UnbuiltForInserts(design, form, expected_keys);
  BuildInto(saved, {{}, form}, bytes, expected_keys);
  return saved;
}

SavedFilter EmptyForRate(std::string_view design, KeyForm form, uint64_t expected_keys, double rate) {
  SavedFilter saved = UnbuiltForInserts(design, form, expected_keys);
  const std::vector<uint64_t> sample = PresentKeys(1, std::min(expected_keys, kMostTrialKeys));
  const auto trial = [&](size_t bytes) {
    BuildInto(saved, {{}, form}, bytes, sample.size());
    saved.filter->Insert({sample, form});
  };
  RateSearch(saved, rate)
      .Run(
          expected_keys,
          [&](size_t bytes) {
            BuildInto(saved, {{}, form}, bytes, expected_keys);
          },
          sample.size(), trial);
  return saved;
}

}  // namespace lb
