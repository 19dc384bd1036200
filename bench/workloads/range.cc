// Batches of range queries, generated or from the query file.
#include <fmt/format.h>

#include <algorithm>

#include "base/sort.h"
#include "bench/harness/session.h"
#include "filters/range/range_filter.h"
#include "keys/ranges.h"

namespace lb {
namespace {

KeyList ListOfRanges(std::span<const Range> ranges) {
  const Keys keys = AsKeys(ranges);
  return {{keys.values.begin(), keys.values.end()}, keys.form};
}

// The session has checked and described the filter as one of keys, so its models are not of these queries.
TimingRow CheckedRangeRow(const BuiltDesign& built, Isa isa, std::span<const Range> held, Keys queries) {
  constexpr size_t kSample = 4096;
  const Filter& filter = *built.parts.front();
  CheckAnswers(built.spec->label, filter, std::array{isa, BestIsa()}, AsKeys(held), queries, kSample);
  const auto* modelled = dynamic_cast<const RangeFilter*>(&filter);
  const std::span<const Range> sample = AsRanges(queries).first(std::min(queries.size(), kSample));
  TimingRow row = built.row;
  row.fpr_model = NAN;
  row.lines_model = modelled != nullptr ? modelled->RangeLines(sample).value_or(NAN) : NAN;
  return row;
}

void MeasureRanges(Session& session, const Job& job) {
  const KeySource& source = session.source;
  const Keys stored = session.Stored(false);
  if (stored.form != KeyForm::kRaw)
    throw BadInput("--op range needs the keys' order, which only --hash mix keeps");
  const std::vector<uint64_t> keys = SortedDistinct({stored.values.begin(), stored.values.end()});
  const auto generate = [&](double hit_rate, size_t count, uint64_t stream) {
    const RangeShape shape = {static_cast<uint64_t>(job.Number("length")),
                              job.Text("place") == "beside" ? RangePlace::kBeside : RangePlace::kUniform,
                              hit_rate};
    return GenerateRanges(keys, shape, count, source.Seed() + (stream << 32));
  };
  std::vector<double> hit_rates = session.plan.hit_rates.empty() ? std::vector{0.0} : session.plan.hit_rates;
  const KeyList file = source.HasQueryFile() ? source.FileQueries() : KeyList();
  std::vector<Range> empty = EmptyRanges(keys, AsRanges(file.View()));
  if (source.HasQueryFile()) hit_rates = {1 - 1.0 * empty.size() / file.View().size()};
  std::ranges::sort(empty);
  empty.erase(std::unique(empty.begin(), empty.end()), empty.end());
  // So that a shape with no empty ranges is refused as such, and not as each filter's fault.
  if (!source.HasQueryFile()) generate(0, 1000, 0);

  std::vector<BuiltDesign> built = session.BuildAll({}, [&](uint64_t count, uint64_t first) {
    if (source.HasQueryFile()) return first == 0 ? ListOfRanges(empty) : KeyList();
    return ListOfRanges(generate(0, count, 1 + first / count));
  });
  if (built.empty()) return;
  const std::vector<Range> held = generate(1, 1 << 16, 0);
  const std::vector<uint64_t> batches =
      session.plan.batches.empty() ? std::vector<uint64_t>{4096} : session.plan.batches;
  for (const double hit_rate : hit_rates) {
    Queries queries(
        source.HasQueryFile() ? file : ListOfRanges(generate(hit_rate, QueryCount(session.scale.bytes), 0)));
    for (const uint64_t batch : batches) {
      const Calls calls = {.batch = batch};
      CandidateSet set = session.Candidates(built, [&](const BuiltDesign& design, Isa isa) {
        TimingRow row = CheckedRangeRow(design, isa, held, queries.All());
        row.hit_rate = hit_rate;
        return LookupCandidate(row, design.Filters(), isa, queries, calls);
      });
      set.dry_run = DryLookups(queries, calls);
      session.Report(session.Time(set, 1.0 / static_cast<double>(hit_rates.size() * batches.size())));
    }
  }
}

}  // namespace

WorkloadKind RangeOperation() {
  return {.op = "range",
          .name = "range",
          .summary = "whether ranges hold a key; the rate is of ranges that hold none",
          .parameters = {{"length", "16", "integers in each range", {}, 1, 0x1p53},
                         {"place",
                          "uniform",
                          "where empty ranges start: anywhere, or 1 to 8 above a stored key",
                          {kRangePlaceNames.begin(), kRangePlaceNames.end()}}},
          .heeds = WorkloadKind::kBatches | WorkloadKind::kHitRates | WorkloadKind::kQueryFile,
          .needs = &Design::answers_ranges,
          .needs_text = "answers no ranges",
          .bytes_per_key = 16,
          .measure = MeasureRanges};
}

}  // namespace lb
