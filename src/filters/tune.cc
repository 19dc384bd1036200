#include "filters/tune.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

namespace lb {
namespace {

constexpr size_t kTrialKeys = 16384;
constexpr const char* kHintNames[] = {"off", "L1", "L2", "NTA"};
constexpr double kClose = 1.25;
constexpr size_t kLargestCache = size_t{64} << 20;
constexpr Prefetch kPrefetches[] = {{Prefetch::kOff, 16},      {Prefetch::kOff, 64},     {Prefetch::kL1, 16},
                                    {Prefetch::kL1, 32},       {Prefetch::kL1, 64},      {Prefetch::kL1, 128},
                                    {Prefetch::kL2, 32},       {Prefetch::kL2, 64},      {Prefetch::kL2, 128},
                                    {Prefetch::kL1, 32, true}, {Prefetch::kL1, 48, true}};

struct Option {
  Tuned tuned;
  std::vector<double> times;  // in this stage, as shares of their round

  double Median() const { return times[times.size() / 2]; }
};

std::vector<Option> Options(const LookupKernels& kernels, size_t batch, std::optional<Prefetch> fixed) {
  std::vector<Option> options;
  for (size_t variant = 0; variant < kernels.size(); ++variant) {
    const LookupKernel& kernel = kernels[variant];
    if (fixed || !kernel.prefetches) {
      options.push_back({{kernel, kernel.prefetches ? fixed.value_or(Prefetch{}) : Prefetch{}, variant}});
      continue;
    }
    for (const Prefetch prefetch : kPrefetches) {
      if (prefetch.repeats && !(kernel.repeats && batch >= 4 * prefetch.distance)) continue;
      // Distances beyond the batch all act alike.
      if (prefetch.distance / 2 < std::max<size_t>(batch, 32))
        options.push_back({{kernel, prefetch, variant}});
    }
  }
  return options;
}

// The last two, the faster first.
std::vector<Option> Narrow(std::vector<Option> options, const Trial& trial, int rounds) {
  using Clock = std::chrono::steady_clock;
  const auto time = [&](const Tuned& tuned) {
    const Clock::time_point start = Clock::now();
    trial(tuned);
    return static_cast<double>((Clock::now() - start).count() + 1);
  };
  // Each stage drops the slower half, and gives the rest more rounds.
  for (; options.size() > 1; rounds += 4) {
    for (Option& option : options) option.times.clear();
    for (int round = 0; round < rounds; ++round) {
      double total = 0;
      for (Option& option : options) total += option.times.emplace_back(time(option.tuned));
      for (Option& option : options) option.times.back() /= total;
    }
    for (Option& option : options) std::ranges::sort(option.times);
    std::ranges::sort(options, {}, &Option::Median);
    if (options.size() == 2) break;
    options.resize((options.size() + 1) / 2);
  }
  return options;
}

}  // namespace

void Tuned::Lookup(const Filter& filter, Keys keys, uint8_t* answers, size_t batch) const {
  const void* view = filter.View();
  for (size_t first = 0, count = 0; first < keys.size(); first += count) {
    count = std::min(batch, keys.size() - first);
    kernel.batch(view, {keys.Slice(first, count), answers + first, prefetch});
  }
}

std::string PrefetchName(Prefetch prefetch) {
  if (prefetch.into == Prefetch::kOff) {
    return prefetch.distance > 16 ? fmt::format("off+{}", prefetch.distance) : "off";
  }
  return fmt::format("{}+{}{}", kHintNames[prefetch.into], prefetch.distance, prefetch.repeats ? "x3" : "");
}

void Warm(const Region& region) {
  if (region.data == nullptr || region.bytes > kLargestCache) return;
  const volatile uint8_t* bytes = region.data;
  for (size_t i = 0; i < region.bytes; i += kLineBytes) static_cast<void>(bytes[i] + 0);
}

void Warm(const Filter& filter) {
  for (const Region& region : filter.Regions()) Warm(region);
}

Tuned Tune(const Filter& filter, Isa isa, Keys queries, size_t batch, std::optional<Prefetch> prefetch) {
  const LookupKernels kernels = filter.Kernels(isa);
  const size_t length = std::min(kTrialKeys, queries.size());
  if (length == 0) return Options(kernels, batch, prefetch).front().tuned;
  std::vector<uint8_t> answers(length);
  size_t trials = 0;
  const auto trial = [&](const Tuned& tuned) {
    const Keys slice = queries.Slice(trials++ % (queries.size() / length) * length, length);
    tuned.Lookup(filter, slice, answers.data(), batch);
  };
  Warm(filter);
  return Finalists(kernels, filter.Bytes(), batch, trial, prefetch).front();
}

std::vector<Tuned> Finalists(const LookupKernels& kernels, size_t filter_bytes, size_t batch,
                             const Trial& trial, std::optional<Prefetch> prefetch) {
  // Beyond the caches a short trial often misjudges repeating, so that gets a finalist of its own.
  enum Kind : uint8_t { kNone, kPlain, kRepeated };
  const auto kind_of = [&](Prefetch tried) {
    if (tried.into == Prefetch::kOff) return kNone;
    return tried.repeats && filter_bytes > kLargestCache ? kRepeated : kPlain;
  };
  std::vector<Option> finalists;
  for (const Kind kind : {kNone, kPlain, kRepeated}) {
    std::vector<Option> options = Options(kernels, batch, prefetch);
    std::erase_if(options, [&](const Option& option) { return kind_of(option.tuned.prefetch) != kind; });
    if (!options.empty()) finalists.push_back(Narrow(options, trial, 3).front());
  }
  finalists = Narrow(finalists, trial, 15);
  std::vector<Tuned> chosen = {finalists[0].tuned};
  if (finalists.size() > 1 && finalists[1].Median() <= kClose * finalists[0].Median())
    chosen.push_back(finalists[1].tuned);
  // Where a cache could hold the filter, this hint wins a short trial and then loses, as the lines drain
  // away.
  if (filter_bytes <= kLargestCache || prefetch || !chosen[0].kernel.prefetches) return chosen;
  Option bypassing = finalists[0];
  bypassing.tuned.prefetch = {Prefetch::kNonTemporal, 32};
  const bool wins =
      Narrow({finalists[0], bypassing}, trial, 7)[0].tuned.prefetch.into == Prefetch::kNonTemporal;
  chosen.insert(wins ? chosen.begin() : chosen.end(), bypassing.tuned);
  return chosen;
}

}  // namespace lb
