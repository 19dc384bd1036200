#include "filters/tune.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace lb {
namespace {

constexpr size_t kTuningKeys = 16384;
constexpr const char* kHintNames[] = {"off", "L1", "L2", "NTA"};
constexpr double kClose = 1.25;
constexpr size_t kMostWarmedBytes = size_t{64} << 20;
constexpr Prefetch kPrefetches[] = {{Prefetch::kOff, 16},      {Prefetch::kOff, 64},     {Prefetch::kL1, 16},
                                    {Prefetch::kL1, 32},       {Prefetch::kL1, 64},      {Prefetch::kL1, 128},
                                    {Prefetch::kL2, 32},       {Prefetch::kL2, 64},      {Prefetch::kL2, 128},
                                    {Prefetch::kL1, 32, true}, {Prefetch::kL1, 48, true}};
constexpr Prefetch kBypassing = {Prefetch::kNonTemporal, 32};

struct Option {
  Tuned tuned;
  std::vector<double> times;  // in this stage, as shares of their round

  double Median() const { return times[times.size() / 2]; }
};

std::vector<Option> Options(const LookupKernels& kernels, size_t batch, const Pins& pins) {
  std::vector<Option> options;
  std::vector<std::string> names;
  for (size_t variant = 0; variant < kernels.size(); ++variant) {
    const LookupKernel& kernel = kernels[variant];
    if (names.emplace_back(kernel.name) != pins.kernel && !pins.kernel.empty()) continue;
    if (!kernel.prefetches) {
      options.push_back({{kernel, {}, variant}});
      continue;
    }
    if (pins.prefetch) {
      if (kernel.repeats || !pins.prefetch->repeats) options.push_back({{kernel, *pins.prefetch, variant}});
      continue;
    }
    for (const Prefetch prefetch : kPrefetches) {
      if (prefetch.repeats && !(kernel.repeats && batch >= 4 * prefetch.distance)) continue;
      // Distances beyond the batch all act alike.
      if (prefetch.distance / 2 < std::max<size_t>(batch, 32))
        options.push_back({{kernel, prefetch, variant}});
    }
  }
  if (!options.empty()) return options;
  if (!pins.kernel.empty() && std::ranges::count(names, pins.kernel) == 0) throw NoSuchKernel(pins, names);
  throw BadInput("--prefetch: its kernel cannot repeat prefetches");
}

// The last two, the faster first.
std::vector<Option> Narrow(std::vector<Option> options, const std::function<double(const Tuned&)>& time,
                           int rounds) {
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

double TimeByClock(const TuningWork& work, const Tuned& tuned) {
  const auto start = std::chrono::steady_clock::now();
  work(tuned);
  return static_cast<double>((std::chrono::steady_clock::now() - start).count() + 1);
}

void Tuned::Lookup(const Filter& filter, Keys keys, uint8_t* answers, size_t batch) const {
  const void* view = filter.View();
  for (size_t first = 0, count = 0; first < keys.size(); first += count) {
    count = std::min(batch, keys.size() - first);
    kernel.batch(view, {keys.Slice(first, count), answers + first, prefetch});
  }
}

void LookUp32(void (*batch)(const void*, const Batch&), const void* view, std::span<const uint32_t> keys,
              KeyForm form, uint8_t* answers, Prefetch prefetch) {
  // Long enough to hide a kernel's start, and short enough to leave most of L1 to the filter.
  constexpr size_t kPiece = 1024;
  uint64_t wide[kPiece];
  for (size_t first = 0; first < keys.size(); first += kPiece) {
    const size_t count = std::min(kPiece, keys.size() - first);
    size_t i = 0;
    // A fixed length, which compilers turn into vector instructions.
    for (; i + 8 <= count; i += 8) std::copy_n(&keys[first + i], 8, wide + i);
    std::copy_n(keys.data() + first + i, count - i, wide + i);
    batch(view, {{{wide, count}, form}, answers + first, prefetch});
  }
}

std::string PrefetchName(Prefetch prefetch) {
  if (prefetch.into == Prefetch::kOff) {
    return prefetch.distance > 16 ? fmt::format("off+{}", prefetch.distance) : "off";
  }
  return fmt::format("{}+{}{}", kHintNames[prefetch.into], prefetch.distance, prefetch.repeats ? "x3" : "");
}

std::vector<Prefetch> TunedPrefetches() {
  std::vector all(std::begin(kPrefetches), std::end(kPrefetches));
  all.push_back(kBypassing);
  return all;
}

BadInput NoSuchKernel(const Pins& pins, const std::vector<std::string>& names) {
  return BadInput(
      fmt::format("--kernel '{}' is not among its kernels: '{}'", pins.kernel, fmt::join(names, "', '")));
}

void Warm(std::vector<Region> regions) {
  std::erase_if(regions,
                [](const Region& region) { return !region.data || region.bytes > kMostWarmedBytes; });
  size_t total = 0;
  for (const Region& region : regions) total += region.bytes;
  // A last cache may keep only part of what streams through it once. On Zen 5, lookups in 8 MiB take up to
  // twice their lasting time after one pass, and reach it after four.
  for (size_t pass = 1; pass == 1 || (pass <= 8 && pass * total <= kMostWarmedBytes); ++pass) {
    for (const Region& region : regions) {
      const volatile uint8_t* bytes = region.data;
      for (size_t i = 0; i < region.bytes; i += kLineBytes) static_cast<void>(bytes[i] + 0);
    }
  }
}

void Warm(std::span<const Filter* const> filters) {
  std::vector<Region> regions;
  for (const Filter* filter : filters) std::ranges::copy(filter->Regions(), std::back_inserter(regions));
  Warm(std::move(regions));
}

Tuned Tune(const Filter& filter, const LookupKernels& kernels, Keys queries, size_t batch, const Pins& pins) {
  const size_t length = std::min(kTuningKeys, queries.size());
  if (length == 0) return Options(kernels, batch, pins).front().tuned;
  std::vector<uint8_t> answers(length);
  size_t calls = 0;
  const auto work = [&](const Tuned& tuned) {
    const Keys slice = queries.Slice(calls++ % (queries.size() / length) * length, length);
    tuned.Lookup(filter, slice, answers.data(), batch);
  };
  Warm(filter);
  return Finalists(kernels, filter.Bytes(), batch, work, pins).front();
}

std::vector<Tuned> Finalists(const LookupKernels& kernels, size_t filter_bytes, size_t batch,
                             const TuningWork& work, const Pins& pins, Stopwatch stopwatch) {
  // 0 where the C library does not know, and then every option is tried.
  static const int64_t last_cache = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), sysconf(_SC_LEVEL3_CACHE_SIZE));
  const bool beyond_cache = std::cmp_greater(filter_bytes, last_cache);
  const auto time = std::bind_front(stopwatch, std::cref(work));
  // Beyond the caches a short try often misjudges repeating, so that gets a finalist of its own.
  enum Kind : uint8_t { kNone, kPlain, kRepeated };
  const auto kind_of = [&](Prefetch tried) {
    if (tried.into == Prefetch::kOff) return kNone;
    return tried.repeats && beyond_cache ? kRepeated : kPlain;
  };
  std::vector<Option> finalists;
  for (const Kind kind : {kNone, kPlain, kRepeated}) {
    std::vector<Option> options = Options(kernels, batch, pins);
    std::erase_if(options, [&](const Option& option) { return kind_of(option.tuned.prefetch) != kind; });
    if (!options.empty()) finalists.push_back(Narrow(options, time, 3).front());
  }
  finalists = Narrow(finalists, time, 15);
  std::vector<Tuned> chosen = {finalists[0].tuned};
  if (finalists.size() > 1 && finalists[1].Median() <= kClose * finalists[0].Median())
    chosen.push_back(finalists[1].tuned);
  // Where a cache could hold the filter, this hint wins a short try and then loses, as the lines drain
  // away.
  if (!beyond_cache || pins.prefetch || !chosen[0].kernel.prefetches) return chosen;
  Option bypassing = finalists[0];
  bypassing.tuned.prefetch = kBypassing;
  const bool wins =
      Narrow({finalists[0], bypassing}, time, 7)[0].tuned.prefetch.into == Prefetch::kNonTemporal;
  chosen.insert(wins ? chosen.begin() : chosen.end(), bypassing.tuned);
  return chosen;
}

}  // namespace lb
