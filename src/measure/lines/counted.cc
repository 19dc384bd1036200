#include "measure/lines/counted.h"

#include <algorithm>
#include <set>

#include "base/random.h"

namespace lb {
namespace {

// Few enough that a window's lines, and what prefetchers add, all stay in L1.
constexpr size_t kLookupsInWindow = 32;
constexpr size_t kLinesInWindow = 128;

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
    taken_.clear();
    const ChosenLookups walkers = Choose(kWalkers, kLookupsInWindow);
    const ChosenLookups plain = Choose(kPlainLookups, kLookupsInWindow);
    // As many, since a longer batch uses more of the kernel's stack.
    warming_ = Choose(kPlainLookups, kLookupsInWindow);
    size_t bytes = 0;
    for (const Region& region : set_.regions) bytes += region.bytes;
    if (bytes < 16 * kLookupsInWindow * kLineBytes || warming_.numbers.empty()) return std::nullopt;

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
      const double cold = Fills(chosen, chosen.plain, {}, kCold);
      const double fills = cold - Fills(chosen, chosen.plain, {}, kWarm);
      reading.added[kind] = (fills - traced) / chosen.numbers.size();
    }
    const bool whole = !std::isnan(reading.added[kPlainLookups] + reading.added[kWalkers] + unasked);
    return whole ? std::optional(reading) : std::nullopt;
  }

 private:
  enum Window : uint8_t { kCold, kWarm, kReadAgain };

  static double Count(const Arrivals& lines) { return lines.tried == 0 ? 0 : lines.share * lines.tried; }

  // Whether no lookup of this round reads the line, or one so close that a prefetcher would bring it.
  bool IsFree(Line line) const {
    const auto other = taken_.lower_bound(line - 2);
    return other == taken_.end() || *other > line + 2;
  }

  ChosenLookups Choose(LookupClass kind, size_t most) {
    const std::vector<size_t>& numbers = trace_.classes[kind];
    ChosenLookups chosen;
    for (size_t tries = 0; !numbers.empty() && tries < 4 * most; ++tries) {
      const size_t lookup = numbers[random_.Below(numbers.size())];
      log_.Record(set_, lookup, 1);
      if (!std::ranges::all_of(log_.Of(0), [&](Line line) { return IsFree(line); })) continue;
      taken_.insert(log_.Of(0).begin(), log_.Of(0).end());
      chosen.numbers.push_back(lookup);
      const SplitLines& lines = chosen.lines.emplace_back(trace_.Split(log_.Of(0)));
      std::ranges::copy(lines.own, std::back_inserter(chosen.own));
      std::ranges::copy(lines.walk, std::back_inserter(chosen.walk));
      if (chosen.numbers.size() == most || chosen.own.size() + chosen.walk.size() >= kLinesInWindow) break;
    }
    if (set_.select) {
      const LookupSet batch = set_.select(chosen.numbers);
      chosen.plain = [call = batch.plain, count = batch.lookups] { call(0, count); };
      chosen.dry = [call = batch.dry, count = batch.lookups] { call(0, count); };
    } else {
      chosen.plain = [this, each = chosen.numbers] {
        for (const size_t lookup : each) set_.plain(lookup, 1);
      };
      chosen.dry = [] {};
    }
    return chosen;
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
    const std::function<void()> work = [&] {
      lookups();
      AwaitPrefetches();
      for (const Line& line : again)
        LoadByte(window == kReadAgain ? AddressOf(line) : reinterpret_cast<const uint8_t*>(&line));
      AwaitPrefetches();
    };
    EvictAround(std::move(cold), trace_.ranges);
    FillL1();
    warming_.plain();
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
    return meter_.Count(work).value_or(NAN);
  }

  const LookupSet& set_;
  const Trace& trace_;
  ColumnMeter meter_;
  Random random_;
  LineLog log_;
  std::set<Line> taken_;
  ChosenLookups warming_;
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
