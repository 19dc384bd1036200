#include <doctest/doctest.h>

#include <numeric>

#include "bench/studies/prefetch/prefetch.h"
#include "bench/survey/judge.h"
#include "bench/survey/lines.h"
#include "filters/registry.h"
#include "keys/generated.h"
#include "measure/lines/control.h"
#include "measure/lines/counted.h"
#include "measure/lines/page_guard.h"
#include "measure/lines/probe.h"
#include "measure/walks.h"
#include "report/lines_tables.h"
#include "tests/measure/fake_machine.h"
#include "tests/measure/wrong_layouts.h"
#include "tests/support/skip.h"

namespace lb {
namespace {

constexpr double kLittleEffort = 0.02;

LinesRow CheckWithoutPmu(const FilterSpec& spec, Scale scale, double effort = kLittleEffort) {
  FakeMachine machine;
  machine.perf.error = ENOENT;
  Allocator allocator;
  const auto filter = spec.Build({{PresentKeys(1, scale.keys)}, scale.bytes, allocator});
  return CheckLines({.filter = spec.label, .keys = scale.keys}, *filter, {AbsentKeys(1, 1 << 16)},
                    machine.Open(), {.effort = effort});
}

LinesRow CheckFlaw(Flaw flaw, double effort = kLittleEffort) {
  const Design design = FlawedDesign("flawed", flaw);
  return CheckWithoutPmu({&design, {}, design.name}, {1 << 18, 4 << 20}, effort);
}

bool Says(const std::string& text, std::string_view words) { return text.find(words) != std::string::npos; }

bool Probed(const LinesRow& row) {
  if (row.observed_by.empty()) Skip("the probe cannot tell hits from misses here");
  return !row.observed_by.empty();
}

TEST_CASE("lines: the trace catches blocks that straddle lines, in any variant, and strays") {
  const LinesRow straddling = CheckFlaw(Flaw::kStraddles);
  CHECK(straddling.lines_model == 1);
  CHECK(straddling.lines_traced.value == 2);
  CHECK(straddling.Wrong());
  const LinesRow variant = CheckFlaw(Flaw::kSecondVariant);
  CHECK(variant.Wrong());
  CHECK(Says(variant.reason, "variant second"));
  CHECK(Says(CheckFlaw(Flaw::kStray).reason, "outside its memory"));
}

TEST_CASE("lines: a far load hidden from the trace is wrong, and the probe sees it") {
  const LinesRow hidden = CheckFlaw(Flaw::kHiddenLoad, 0.5);
  CHECK(hidden.lines_traced.value == 1);
  CHECK(hidden.Wrong());
  CHECK(hidden.untraced_share > 0.9);
  // One line is due, more with prefetchers; the bound is over five standard errors below it.
  // On some CPUs the probe cannot tell, and then gives no figure.
  if (Probed(hidden)) CHECK_FALSE(hidden.lines_far <= 0.3);
}

TEST_CASE("lines: a walk that goes a line too far is wrong, whether or not its trace goes too") {
  const LinesRow hidden = CheckFlaw(Flaw::kHiddenStep);
  CHECK(hidden.Wrong());
  CHECK(Says(hidden.reason, "a page that their trace omits"));
  // It is within 2% of the model's lines, and twice its walk.
  const LinesRow traced = CheckFlaw(Flaw::kTracedStep);
  CHECK(traced.lines_traced.value < 1.02 * traced.lines_model);
  CHECK(Says(traced.reason, "but the model says"));
}

TEST_CASE("lines: the probe tells a walk that is made from one that is skipped") {
  const LinesRow sound = CheckFlaw(Flaw::kSoundWalk, 0.25);
  const LinesRow skipped = CheckFlaw(Flaw::kSkippedWalk, 0.25);
  CHECK(!sound.Wrong());
  CHECK(sound.walk_traced.value == doctest::Approx(kFlawedWalk).epsilon(0.002));
  CHECK(skipped.WalkArrived() != Verdict::kHolds);
  if (!Probed(sound) || !Probed(skipped)) return;
  if (skipped.walk_unasked.value > 0.6 * kFlawedWalk) return Skip("this CPU fetches most next lines unasked");
  CHECK(sound.walk_confirmed.value > 0.8 * sound.walk_traced.value);
  CHECK(sound.lines_confirmed.value > 0.9);
  CHECK(sound.lines_unasked.value < 0.1);
  CHECK(Word(skipped.verdict) == "fewer");
  CHECK(skipped.WalkArrived() == Verdict::kFails);
}

TEST_CASE("lines: sound layouts are never wrong, however few the trials") {
  for (const Flaw flaw : {Flaw::kNone, Flaw::kHiddenPrefetch}) CHECK(!CheckFlaw(flaw).Wrong());
  const LinesRow carry = CheckWithoutPmu(ParseFilter("threshold-carry:z=0.25"), {1 << 19, 1 << 20});
  CHECK(!carry.Wrong());
  CHECK(carry.untraced_share == 0);
  CHECK(carry.longest_walk > 3);
  CHECK(carry.line_shares[2] > 0.95);
  CHECK(carry.walk_traced.value == doctest::Approx(carry.lines_traced.value - 2));
  CHECK(std::accumulate(carry.line_shares.begin(), carry.line_shares.end(), 0.0) == doctest::Approx(1));
  CHECK(!carry.counts["l1_fills"]);
}

TEST_CASE("lines: every design keeps to its model when small, where one build strays from the mean") {
  for (const Design& design : Designs()) {
    for (const Scale scale : {Scale{100, 800}, Scale{1000, 2000}, Scale{20000, 40000}}) {
      CAPTURE(design.name);
      CAPTURE(scale.keys);
      Allocator allocator(Pages::k4k);
      std::unique_ptr<Filter> filter;
      try {
        filter = ParseFilter(design.name).Build({{PresentKeys(1, scale.keys)}, scale.bytes, allocator});
      } catch (const BadInput&) {
        continue;  // some need more bits per key when small
      }
      const std::vector<uint64_t> queries = AbsentKeys(1, 1 << 15);
      const Trace trace = TraceLines(LookupSetOf(*filter, filter->Kernels(BestIsa()).front(), {queries}));
      CHECK(TraceFault(filter->ModelLines().value_or(NAN), trace, scale.keys) == "");
    }
  }
}

TEST_CASE("lines: a filter with no trace is observed around the very lines that its trace would name") {
  Allocator allocator;
  const FlawedFilter filter(Flaw::kSoundWalk, {{}, 1 << 20, allocator});
  const std::vector<uint64_t> queries = AbsentKeys(1, 500);
  const LookupSet traced = LookupSetOf(filter, filter.Kernels(BestIsa()).front(), {queries});
  LineLog due;
  LineLog found;
  due.Record(traced, 0, queries.size());
  found.Record(WithFaultingLines(traced), 0, queries.size());
  for (size_t i = 0; i < queries.size(); ++i) {
    REQUIRE(!found.Of(i).empty());
    CHECK(found.Of(i).front() == due.Of(i).front());
    CHECK(found.Of(i).size() <= due.Of(i).size());
  }
  const LinesRow row = CheckFlaw(Flaw::kNoTrace, 0.1);
  CHECK(!row.Traced());
  CHECK(std::isnan(row.lines_confirmed.value));
  if (Probed(row)) CHECK(row.lines_observed.high > 0.9);
}

// Two lines per lookup, and a walk of one more for one lookup in a hundred.
struct MadeUpRounds {
  Trace trace = {.mean = Exact(2.01),
                 .walk = Exact(0.01),
                 .shortest = 2,
                 .classes = {std::vector<size_t>(99), std::vector<size_t>(1)}};
  Reading reading = {.own = {{{1, 100}, {1, 100}}},
                     .walk = {1, 100},
                     .unasked = {0, 100},
                     .walk_unasked = {0.3, 100},
                     .added = {0.5, 1.5}};
  size_t rounds = 32;
  Estimate control = {2.5, 2.45, 2.55};

  LinesRow Judged() const {
    Observation seen = Summarize(std::vector(rounds, reading), trace);
    seen.by = "probe";
    LinesRow row = {.filter = "made-up", .lines_traced = trace.mean, .walk_traced = trace.walk};
    JudgeObservation(row, seen, {.by = "probe", .lines = control});
    return row;
  }
};

TEST_CASE("lines: classes are weighted by their shares") {
  const LinesRow row = MadeUpRounds().Judged();
  CHECK(row.lines_confirmed.value == doctest::Approx(2.01));
  CHECK(row.lines_confirmed.low < 2.009);
  CHECK(row.lines_added.value == doctest::Approx(0.51));
  CHECK(row.lines_observed.value == doctest::Approx(2.52));
  CHECK(row.walk_confirmed.value == doctest::Approx(0.01));
  CHECK(row.walk_observed.value == doctest::Approx(0.02));
  CHECK(row.walk_unasked.value == doctest::Approx(0.003));
}

TEST_CASE("lines: far lines count where there plainly are some, and their noise hides nothing") {
  const auto with_far = [](double mean, double swing) {
    std::vector<Reading> rounds(32, MadeUpRounds().reading);
    for (size_t i = 0; i < rounds.size(); ++i) rounds[i].far = mean + (i % 2 == 0 ? swing : -swing);
    return Summarize(rounds, MadeUpRounds().trace);
  };
  CHECK(with_far(1, 0.1).added.value == doctest::Approx(1.51));
  CHECK(with_far(0, 0.1).far.value == doctest::Approx(0));
  CHECK(with_far(1, 5).added.high == doctest::Approx(0.51));
  CHECK(std::isnan(with_far(1, 5).far.value));
}

TEST_CASE("lines: a verdict needs the whole interval, and the summary tells the three kinds apart") {
  MadeUpRounds made;
  std::string verdict = "unconfirmed";
  std::string summary = "unknown";
  SUBCASE("sound") { verdict = "agrees", summary = "1 of 1 confirmed"; }
  SUBCASE("15% of the control is not agreement") {
    made.control = {2.3, 2.25, 2.35}, verdict = "extra", summary = "add lines, up to 0.51";
  }
  SUBCASE("a wide control") { made.control = {2.5, 2, 3}, summary = "1 of 1 confirmed"; }
  SUBCASE("too few trials") { made.rounds = 2, made.reading.own[kPlainLookups].tried = 10; }
  SUBCASE("lines missing") {
    made.reading.own[kPlainLookups].share = 0.95, verdict = "fewer", summary = "did not arrive for made-up";
  }
  SUBCASE("a walk that only the prefetcher makes") {
    made.reading.walk.share = 0.3, verdict = "fewer", summary = "did not arrive";
  }
  SUBCASE("a walk that the prefetcher would make") { made.reading.walk_unasked.share = 1; }
  SUBCASE("lines that come with no lookup") { made.reading.unasked.share = 0.5; }
  const LinesRow row = made.Judged();
  CHECK(Word(row.verdict) == verdict);
  CHECK(Says(LinesSummary({row}), summary));
  CHECK(LinesRemarks({row}).empty() == (verdict == "agrees"));
}

TEST_CASE("lines: a walk is told from a lookup's own lines, and has its place beside a plain lookup's") {
  const Trace trace = {
      .shortest = 2, .ranges = {{1000, 2000}, {3000, 4000}, {5000, 5100}}, .own_by_region = {1, 1, 0, 0}};
  const std::vector<Line> plain = {1500, 3500};
  const SplitLines carry = trace.Split(std::vector<Line>{1100, 1101, 1102, 3100});
  CHECK(carry.own == std::vector<Line>{1100, 3100});
  CHECK(carry.walk == std::vector<Line>{1101, 1102});
  CHECK(trace.Counterpart(1102, carry, plain) == 1502);
  CHECK(!trace.Counterpart(1101, carry, std::vector<Line>{1999, 3500}));
  const SplitLines overflow = trace.Split(std::vector<Line>{1100, 5050, 3100});
  CHECK(overflow.walk == std::vector<Line>{5050});
  CHECK(trace.Counterpart(5050, overflow, plain) == 5050);
}

TEST_CASE("lines: a range is chosen with both its ends") {
  const std::vector<uint64_t> ends = {10, 11, 20, 21, 30, 31};
  CHECK(ChosenQueries({ends, KeyForm::kRanges}, std::vector<size_t>{2, 0}) ==
        std::vector<uint64_t>{30, 31, 10, 11});
}

TEST_CASE("lines: the control reads as many lines as it is asked to") {
  const WalkBuffer buffer(1 << 20, Pages::k4k);
  for (const double lines : {0.4, 1.0, 1.3, 2.0, 7.5}) {
    const FloorControl control(buffer.Lookups({}), lines, BestIsa(), Pages::k4k);
    CHECK(TraceLines(control.Lookups()).mean.value == doctest::Approx(lines).epsilon(0.002));
  }
}

TEST_CASE("probe: it declines when hits and misses overlap") {
  const std::vector<uint32_t> fast(100, 70);
  const std::vector<uint32_t> slow(100, 300);
  std::vector<uint32_t> mixed = slow;
  std::fill_n(mixed.begin(), 20, 70);
  const std::optional<HitTest> test = CalibrateHits(fast, slow);
  REQUIRE(test);
  CHECK(test->Hit(150));
  CHECK(!test->Hit(260));
  CHECK(!CalibrateHits(fast, mixed));
  CHECK(!CalibrateHits(mixed, slow));
  CHECK(!CalibrateHits(std::vector<uint32_t>(100, 0), std::vector<uint32_t>(100, 2)));

  const WalkBuffer buffer(1 << 20, Pages::k4k);
  const auto& [set, trace] = TracedSet(buffer.Lookups({}));
  CHECK(!MakeProbe(set, trace, {.effort = 0.1, .time_load = [](Line /*line*/) { return 50U; }})->Round());
}

TEST_CASE(
    "counted: each cache's fills are observed apart, and the probe stands in for windows that are not "
    "whole") {
  FakeMachine machine;
  const WalkBuffer buffer(1 << 20, Pages::k4k);
  LookupSet set = buffer.Lookups({2});
  // A round counts each of its lookups in four windows, and the last is the one on warm lines.
  std::map<size_t, int> windows;
  bool in_rounds = true;
  set.plain = [&](size_t first, size_t count) {
    if (in_rounds && machine.perf.Counting() && ++windows[first] % 4 == 0) return;
    machine.perf.Happen(0x151, 3 * count);
    machine.perf.Happen(0x1f25, 5 * count);
  };
  set.dry = [&](size_t /*first*/, size_t count) { machine.perf.Happen(0x151, count); };
  const TracedSet traced(set);
  const Counters counters = machine.Open();
  const auto ways = ObserveAtEachCache({&traced, 1}, counters, {.effort = kLittleEffort});
  REQUIRE(ways.size() == 2);
  CHECK(ways[0][0].cache == "L1");
  CHECK(ways[0][0].lines.value == doctest::Approx(3).epsilon(0.001));
  CHECK(ways[1][0].cache == "L2");
  CHECK(ways[1][0].lines.value == doctest::Approx(5).epsilon(0.001));
  in_rounds = false;
  CHECK(CountSteadily(set, counters)["l1_fills"] == 2);
  CHECK(ObserveAtEachCache({&traced, 1}, counters, {.effort = kLittleEffort, .probe = true}).back()[0].by !=
        "pmu");
  machine.perf.running_share = 0.5;
  CHECK(ObserveTogether({&traced, 1}, counters, {.effort = kLittleEffort}).front().by != "pmu");
}

TEST_CASE("walks: each reads its lines, from its half of a pair") {
  const WalkBuffer buffer(1 << 20, Pages::k4k);
  LineLog log;
  for (const WalkPath path : kWalkPaths) {
    const Walk walk = {kLongestWalk, path};
    const LookupSet set = buffer.Lookups(walk);
    CHECK(TraceFault(kLongestWalk, TraceLines(set), 0) == "");
    CHECK(buffer.Chained(walk, 5, 100) == buffer.DueSum(walk, 5, 100));
    CHECK(buffer.Overlapped(walk, 5, 100, 8) == buffer.DueSum(walk, 5, 100));
    CHECK(buffer.Chained({kLongestWalk - 1, path}, 5, 100) != buffer.DueSum(walk, 5, 100));
    log.Record(set, 0, 100);
    for (size_t i = 0; i < 100; ++i) {
      const bool adjacent = log.Of(i).back() - log.Of(i).front() == kLongestWalk - 1;
      CHECK(adjacent == (path != WalkPath::kScattered));
      if (adjacent) CHECK(log.Of(i).front() % 2 == (path == WalkPath::kFromSecondHalf));
    }
  }
}

TEST_CASE("walks: one is cheaper only if its whole interval says so") {
  const std::vector<Estimate> ratios = {Exact(1), {0.9, 0.88, 0.92}, {0.5, 0.4, 0.6}};
  CHECK(Says(WalkAnswer(ratios), "at every length"));
  CHECK(Says(WalkAnswer(std::vector<Estimate>{Exact(1), {0.9, 0.7, 1.1}, ratios[2]}), "at 1 of 2 lengths"));
  CHECK(Says(WalkAnswer(std::vector<Estimate>{Exact(1), {0.9}, {0.5}}), "cannot be compared"));
}

}  // namespace
}  // namespace lb
