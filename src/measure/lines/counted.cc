#include "measure/lines/counted.h"

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <tuple>

#include "base/random.h"

namespace lb {
namespace {

constexpr size_t kLookupsInWindow = 32;
constexpr size_t kTries = 4 * kLookupsInWindow;

// How many of a window's lines, and of the line after each, fall in each of L1's sets. They may take three
// ways, of eight or more. Beyond that they would evict each other and the kernel's stack, which costs a warm
// window fills that a cold one does not pay.
struct SetUse {
  std::array<size_t, 64> lines = {};

  SetUse With(std::span<const Line> more) const {
    std::set<Line> warmed;
    for (const Line line : more) warmed.insert({line, line + 1});
    SetUse sum = *this;
    for (const Line line : warmed) ++sum.lines[line % lines.size()];
    return sum;
  }
  bool Fits() const { return std::ranges::max(lines) <= 3; }
};

// Some lookups of one class, whose lines are all different.
struct ChosenLookups {
  std::vector<size_t> numbers;
  std::vector<SplitLines> lines;
  std::vector<Line> own;  // of them all
  std::vector<Line> walk;
  std::function<void()> plain;
  std::function<void()> dry;
};

class FillCounter final : public Observer {
 public:
  FillCounter(const LookupSet& set, const Trace& trace, const Counters& counters, std::string_view column,
              uint64_t seed)
      : set_(set), trace_(trace), meter_(counters, column), random_(seed) {}

  std::optional<Reading> Round() override {
    std::optional<Reading> reading;
    WithStackMoved(random_, [&] { reading = ReadOnce(); });
    return reading;
  }

 private:
  enum Window : uint8_t { kCold, kWarm, kReadAgain };

  std::optional<Reading> ReadOnce() {
    taken_.clear();
    const ChosenLookups walkers = Choose(kWalkers, kLookupsInWindow);
    const std::vector<size_t> other = Choose(kPlainLookups, 1).numbers;
    const ChosenLookups plain = Choose(kPlainLookups, kLookupsInWindow);
    size_t bytes = 0;
    for (const Region& region : set_.regions) bytes += region.bytes;
    if (bytes < 16 * kLookupsInWindow * kLineBytes || other.empty() || plain.numbers.empty())
      return std::nullopt;
    // As many, since a longer batch uses more of the kernel's stack. All are one lookup, since the lines of
    // more would overfill some of L1's sets in a warm window, and not in a cold one.
    warming_ = CallsOf(std::vector(kLookupsInWindow, other.front())).first;

    Reading reading;
    const double unasked = FillsOfReading(plain, plain.dry, plain.own);
    reading.unasked = {std::max(1 - unasked / plain.own.size(), 0.0), plain.own.size()};
    // Prefetchers answer a second read's misses too.
    const double fills_a_miss = plain.own.empty() ? 1 : std::max(unasked / plain.own.size(), 1.0);
    for (const LookupClass kind : {kPlainLookups, kWalkers}) {
      const ChosenLookups& chosen = kind == kWalkers ? walkers : plain;
      if (chosen.numbers.empty()) continue;
      const auto arrived = [&](const std::vector<Line>& lines) -> Arrivals {
        if (lines.empty()) return {};
        return {1 - FillsOfReading(chosen, chosen.plain, lines) / fills_a_miss / lines.size(), lines.size()};
      };
      reading.own[kind] = arrived(chosen.own);
      (kind == kWalkers ? reading.walk : reading.walk_unasked) =
          arrived(kind == kWalkers ? walkers.walk : Counterparts(walkers, plain));
      const double traced = Count(reading.own[kind]) + (kind == kWalkers ? Count(reading.walk) : 0);
      // What the same lookups fill when their lines are warm is the window's own cost.
      const std::vector<Line> none;
      const double cold = Fills(chosen, chosen.plain, none, kCold);
      const double fills = cold - Fills(chosen, chosen.plain, none, kWarm);
      reading.added[kind] = (fills - traced) / chosen.numbers.size();
    }
    const bool whole = !std::isnan(reading.added[kPlainLookups] + reading.added[kWalkers] + unasked);
    return whole ? std::optional(reading) : std::nullopt;
  }

  static double Count(const Arrivals& lines) { return lines.tried == 0 ? 0 : lines.share * lines.tried; }

  // Whether no lookup of this round reads the line, or one so close that a prefetcher would bring it.
  bool IsFree(Line line) const {
    const auto other = taken_.lower_bound(line - 2);
    return other == taken_.end() || *other > line + 2;
  }

  ChosenLookups Choose(LookupClass kind, size_t most) {
    const std::vector<size_t>& numbers = trace_.classes[kind];
    ChosenLookups chosen;
    SetUse use;
    for (size_t tries = 0; !numbers.empty() && chosen.numbers.size() < most && tries < kTries; ++tries) {
      const size_t lookup = numbers[random_.Below(numbers.size())];
      log_.Record(set_, lookup, 1);
      if (!std::ranges::all_of(log_.Of(0), [&](Line line) { return IsFree(line); })) continue;
      const SetUse with = use.With(log_.Of(0));
      if (!with.Fits() && !chosen.numbers.empty()) continue;
      use = with;
      taken_.insert(log_.Of(0).begin(), log_.Of(0).end());
      chosen.numbers.push_back(lookup);
      const SplitLines& lines = chosen.lines.emplace_back(trace_.Split(log_.Of(0)));
      std::ranges::copy(lines.own, std::back_inserter(chosen.own));
      std::ranges::copy(lines.walk, std::back_inserter(chosen.walk));
    }
    std::tie(chosen.plain, chosen.dry) = CallsOf(chosen.numbers);
    return chosen;
  }

  // Those lookups, and their dry run.
  std::pair<std::function<void()>, std::function<void()>> CallsOf(const std::vector<size_t>& numbers) const {
    const auto each = [this, numbers] {
      for (const size_t lookup : numbers) set_.plain(lookup, 1);
    };
    if (!set_.select) return {each, [] {}};
    const LookupSet batch = set_.select(numbers);
    return {std::bind_front(batch.plain, 0, batch.lookups), std::bind_front(batch.dry, 0, batch.lookups)};
  }

  std::vector<Line> Counterparts(const ChosenLookups& walkers, const ChosenLookups& plain) const {
    std::vector<Line> places;
    for (size_t i = 0; i < std::min(walkers.lines.size(), plain.lines.size()); ++i) {
      for (const Line line : walkers.lines[i].walk) {
        const std::optional<Line> place = trace_.Counterpart(line, walkers.lines[i], plain.lines[i].own);
        if (place) places.push_back(*place);
      }
    }
    return places;
  }

  // The fills of reading `again` after the lookups. Both windows read its list, in case starting to count
  // evicts that.
  double FillsOfReading(const ChosenLookups& chosen, const std::function<void()>& lookups,
                        const std::vector<Line>& again) {
    return Fills(chosen, lookups, again, kReadAgain) - Fills(chosen, lookups, again, kCold);
  }

  // NaN if the window was not whole. Every window starts alike: the lines cold, L1 full of others, and in it
  // the kernel's stack, the keys and the list.
  double Fills(const ChosenLookups& chosen, const std::function<void()>& lookups,
               const std::vector<Line>& again, Window window) {
    std::vector<Line> cold = again;
    for (const auto* lines : {&chosen.own, &chosen.walk}) std::ranges::copy(*lines, std::back_inserter(cold));
    const auto work = [&] {
      lookups();
      AwaitPrefetches();
      for (const Line& line : again)
        LoadByte(window == kReadAgain ? AddressOf(line) : reinterpret_cast<const uint8_t*>(&line));
      AwaitPrefetches();
    };
    EvictAround(std::move(cold), trace_.ranges);
    FillL1();
    warming_();
    chosen.dry();
    for (const Line& line : again) LoadByte(reinterpret_cast<const uint8_t*>(&line));
    // Not by the lookups, which would also warm what is theirs alone. The line after each is warmed too, or a
    // walk that goes too far would pass for a part of the window's cost.
    for (const auto* lines : {&chosen.own, &chosen.walk}) {
      for (const Line line : *lines) {
        const bool has_next = RangeOf(line + 1, trace_.ranges) != trace_.ranges.size();
        for (const Line each : {line, line + has_next})
          LoadByte(window == kWarm ? AddressOf(each) : reinterpret_cast<const uint8_t*>(lines));
      }
    }
    AwaitPrefetches();
    // By reference: a copy on the heap would lie in one line for one window, and in two for the next.
    return meter_.Count(std::cref(work)).value_or(NAN);
  }

  const LookupSet& set_;
  const Trace& trace_;
  ColumnMeter meter_;
  Random random_;
  LineLog log_;
  std::set<Line> taken_;
  std::function<void()> warming_;
};

}  // namespace

std::unique_ptr<Observer> MakeFillCounter(const LookupSet& set, const Trace& trace, const Counters& counters,
                                          std::string_view column, uint64_t seed) {
  return std::make_unique<FillCounter>(set, trace, counters, column, seed);
}

Counts CountSteadily(const LookupSet& set, const Counters& counters, std::string_view kernel) {
  constexpr size_t kBatch = 1024;
  const auto count = [&](const std::function<void(size_t, size_t)>& call, CountedWork work) {
    const auto stream = [&] {
      for (size_t done = 0; done < set.lookups; done += kBatch)
        call(done, std::min(kBatch, set.lookups - done));
    };
    Meter meter(counters);
    meter.Open();
    if (counters.Passes() != 0) stream();
    for (size_t pass = 0; pass < 3 * counters.Passes(); ++pass) {
      meter.Start();
      stream();
      meter.Stop(set.lookups);
    }
    return meter.Read(work);
  };
  return count(set.plain, {set.prefetch, kernel}).Less(count(set.dry, {}));
}

}  // namespace lb
