#include "bench/survey/lines.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/sort.h"
#include "base/units.h"
#include "bench/survey/judge.h"
#include "filters/range/range_filter.h"
#include "measure/caches.h"
#include "measure/design_keys.h"
#include "measure/lines/control.h"
#include "measure/lines/counted.h"
#include "measure/lines/page_guard.h"

namespace lb {
namespace {

constexpr size_t kSurveyQueries = size_t{1} << 18;
constexpr size_t kVariantQueries = size_t{1} << 15;
constexpr uint64_t kSmallCopyBytes = 32 << 10;

Keys AtMostOf(Keys queries, size_t most) { return queries.Slice(0, std::min(queries.size(), most)); }

// With prefetches, unless the counters would miss what they bring.
LookupSet FirstVariant(const Filter& filter, Keys queries, const Counters& counters,
                       const LinesOptions& options) {
  const bool seen = counters.Sees(FillColumn(counters, options), kWitnessPrefetch.into);
  return LookupSetOf(filter, KernelsFor(filter, options.isa, queries.form).front(), queries,
                     seen ? kWitnessPrefetch : Prefetch());
}

double ModelOf(const Filter& filter, Keys queries) {
  if (queries.form != KeyForm::kRanges) return filter.ModelLines().value_or(NAN);
  const auto* ranged = dynamic_cast<const RangeFilter*>(&filter);
  return ranged != nullptr ? ranged->RangeLines(AsRanges(queries)).value_or(NAN) : NAN;
}

void AddTrace(LinesRow& row, const TracedSet& traced) {
  const auto& [set, trace] = traced;
  if (row.traced_by.empty()) row.traced_by = "kernel";
  row.lines_traced = trace.mean;
  row.walk_traced = trace.walk;
  row.longest_walk = trace.Longest();
  row.line_shares = trace.shares;
  row.loads_per_line = trace.loads / trace.mean.value;
  row.untraced_share = UntracedShare(set, trace).value_or(NAN);
  const CacheSizes caches = CacheBytes();
  const std::array expected = {&row.l1_expected, &row.l2_expected, &row.l3_expected};
  for (size_t level = 0; level < caches.size(); ++level) {
    if (caches[level] != 0) *expected[level] = ExpectedMisses(set.regions, trace.by_region, caches[level]);
  }
}

// What the exact checks find wrong with one variant; empty if nothing.
std::string ExactFault(const LinesRow& row, const Trace& trace, double untraced_share) {
  if (std::string fault = TraceFault(row.lines_model, trace, row.keys); !fault.empty()) return fault;
  if (!(untraced_share > 0)) return "";
  return Percent(untraced_share) + " of the lookups checked load from a page that their trace omits";
}

// `run` times whichever variant and prefetch are fastest, so every one of them must keep to the model.
std::string VariantFault(const LinesRow& row, const Filter& filter, const LookupKernels& kernels,
                         Keys queries) {
  for (const LookupKernel& kernel : kernels) {
    for (const Prefetch prefetch : {Prefetch(), kWitnessPrefetch}) {
      if (kernel.traced == nullptr) continue;
      const LookupSet set = LookupSetOf(filter, kernel, AtMostOf(queries, kVariantQueries), prefetch);
      const Trace trace = TraceLines(set);
      const bool off = prefetch.into == Prefetch::kOff;
      const std::string fault = ExactFault(row, trace, off ? UntracedShare(set, trace).value_or(0) : 0);
      if (!fault.empty())
        return fmt::format("{} (variant {}, {} prefetch)", fault, kernel.name, off ? "no" : "with");
    }
  }
  return "";
}

// Beside a control that reads as many lines, until there is a verdict.
void Observe(LinesRow& row, TracedSet traced, const Counters& counters, LinesOptions options) {
  const double lines = row.Traced() ? row.lines_traced.value : row.lines_model;
  std::vector<TracedSet> sets;
  sets.push_back(std::move(traced));
  if (!(lines > 0)) {
    return JudgeObservation(row, ObserveTogether(sets, counters, options).front(),
                            {.why_not = "no model or trace says how many lines a control should read"});
  }
  const FloorControl control(sets.front().set, lines, options.isa, options.pages);
  sets.emplace_back(control.Lookups());
  const auto judge = [&](const std::vector<Observation>& seen) {
    JudgeObservation(row, seen.front(), seen.back());
    return row.verdict != Accounting::kUnconfirmed;
  };
  const std::vector<Observation> seen = ObserveTogether(sets, counters, options, judge);
  // Counters that miss the control's own lines would call a right kernel short.
  const bool blind = seen.back().by == "pmu" &&
                     Judge(seen.back().confirmed,
                           AtLeast((1 - kLinesTolerance) * sets.back().trace.mean.value)) == Verdict::kFails;
  options.probe = true;
  judge(blind ? ObserveTogether(sets, counters, options, judge) : seen);
}

// Small enough for the probe to sample every line of it, one lookup at a time.
std::unique_ptr<Filter> SmallCopy(const Survey& survey, Keys keys, Allocator& allocator) {
  const double share = std::min(1.0, static_cast<double>(kSmallCopyBytes) / survey.scale.bytes);
  try {
    return survey.spec.Build(
        {keys.Slice(0, keys.size() * share), std::min(survey.scale.bytes, kSmallCopyBytes), allocator});
  } catch (const BadInput&) {
    return nullptr;  // some designs need more bits per key when small
  }
}

double FarLinesOf(const Filter& small, Keys queries, const Counters& counters, LinesOptions options) {
  options.probe = true;
  options.effort /= 4;
  const TracedSet traced(FirstVariant(small, AtMostOf(queries, kVariantQueries), counters, options));
  return ObserveTogether({&traced, 1}, counters, options).front().far.value;
}

KeyList SurveyQueries(const Survey& survey, const KeySource& source, const KeyList& stored, size_t count) {
  if (!survey.ranges) return source.Absent(count, 0, TakesBytes(source, *survey.spec.design));
  if (stored.form != KeyForm::kRaw) throw BadInput("--op range needs integer keys as they are: --hash mix");
  const std::vector<Range> ranges =
      GenerateRanges(SortedDistinct(stored.values), *survey.ranges, count, source.Seed());
  const Keys keys = AsKeys(ranges);
  return {{keys.values.begin(), keys.values.end()}, keys.form};
}

}  // namespace

LinesRow CheckLines(LinesRow known, const Filter& filter, Keys queries, const Counters& counters,
                    const LinesOptions& options) {
  LinesRow row = std::move(known);
  const LookupKernels kernels = KernelsFor(filter, options.isa, queries.form);
  row.isa = IsaName(kernels.front().isa);
  row.kernel = kernels.front().name;
  row.op = queries.form == KeyForm::kRanges ? "range" : "lookup";
  row.bytes = filter.Bytes();
  row.table_bits_per_block = filter.TableBitsPerBlock().value_or(NAN);
  row.counts = Meter(counters).Read();
  if (std::isnan(row.lines_model)) row.lines_model = ModelOf(filter, queries);

  TracedSet traced(FirstVariant(filter, queries, counters, options));
  std::string fault;
  if (kernels.front().traced != nullptr) {
    AddTrace(row, traced);
    fault = ExactFault(row, traced.trace, row.untraced_share);
  } else {
    row.traced_by.clear();
  }
  if (fault.empty()) fault = VariantFault(row, filter, kernels, queries);
  Observe(row, std::move(traced), counters, options);
  if (!fault.empty()) {
    row.verdict = Accounting::kWrong;
    row.reason = fault;
  }
  return row;
}

std::vector<LinesRow> SurveyLines(const Survey& survey, const KeySource& source, const Counters& counters,
                                  LinesOptions options) {
  const Design& design = *survey.spec.design;
  const KeyList keys = source.Stored(survey.scale.keys, TakesBytes(source, design));
  // A steady stream must read the filter several times over, or its queries' lines alone stay in cache.
  const size_t stream =
      counters.Passes() == 0 ? 0 : std::min<size_t>(4 * survey.scale.bytes / kLineBytes, 1 << 24);
  const KeyList all = SurveyQueries(survey, source, keys, std::max(stream, kSurveyQueries));
  const Keys queries = AtMostOf(all.View(), kSurveyQueries);
  Allocator allocator(options.pages);
  const auto filter = survey.spec.Build({keys.View(), survey.scale.bytes, allocator});
  const auto small = SmallCopy(survey, keys.View(), allocator);

  std::vector<LinesRow> rows;
  for (const Isa isa : std::span(survey.isas).last(design.own_isa ? 1 : survey.isas.size())) {
    options.isa = isa;
    const LinesRow known = {.filter = survey.spec.label,
                            .keys = survey.scale.keys,
                            .traced_by = design.declares_trace ? "author" : ""};
    LinesRow& row = rows.emplace_back(CheckLines(known, *filter, queries, counters, options));
    if (small && row.Traced()) row.lines_far_small = FarLinesOf(*small, queries, counters, options);
    row.counts = CountSteadily(FirstVariant(*filter, all.View(), counters, options), counters, row.kernel);
  }
  return rows;
}

}  // namespace lb
