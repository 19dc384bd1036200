// Batches of range queries, generated or from the query file.
#include <algorithm>
#include <deque>

#include "base/sort.h"
#include "bench/harness/work.h"
#include "filters/range/range_filter.h"
#include "keys/ranges.h"

namespace lb {
namespace {

KeyList ListOfRanges(std::span<const Range> ranges) {
  const Keys keys = AsKeys(ranges);
  return {{keys.values.begin(), keys.values.end()}, keys.form};
}

// The filter was checked and described as one of keys, so its models are not of these queries.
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

// What the cases of one job share.
struct RangeQueries {
  const JobInputs& inputs;
  const std::vector<uint64_t> keys;  // sorted
  const KeyList file = inputs.source.HasQueryFile() ? inputs.source.FileQueries() : KeyList();
  std::vector<Range> empty = EmptyRanges(keys, AsRanges(file.View()));  // of the file's
  std::deque<Queries> by_hit_rate;
  std::map<std::tuple<const BuiltDesign*, Isa, const Queries*>, TimingRow> rows;

  std::vector<Range> Generate(double hit_rate, size_t count, uint64_t stream) const {
    const RangeShape shape = {
        static_cast<uint64_t>(inputs.job->Number("length")),
        inputs.job->Text("place") == "beside" ? RangePlace::kBeside : RangePlace::kUniform, hit_rate};
    return GenerateRanges(keys, shape, count, inputs.source.Seed() + (stream << 32));
  }

  KeyList Absent(uint64_t count, uint64_t first) const {
    if (inputs.source.HasQueryFile()) return first == 0 ? ListOfRanges(empty) : KeyList();
    return ListOfRanges(Generate(0, count, 1 + first / count));
  }

  Variants Tuned(Queries* queries, double hit_rate, const Calls& calls, const BuiltDesign& design, Isa isa) {
    const auto [known, fresh] = rows.try_emplace({&design, isa, queries});
    TimingRow& row = known->second;
    if (fresh) row = CheckedRangeRow(design, isa, Generate(1, 1 << 16, 0), queries->All());
    row.hit_rate = hit_rate;
    return TunedLookups(row, design.Filters(), isa, *queries, calls);
  }
};

std::vector<Work> RangeWork(const JobInputs& inputs) {
  const Keys stored = inputs.Stored(false);
  if (stored.form != KeyForm::kRaw)
    throw BadInput("--op range needs the keys' order, which only --hash mix keeps");
  const std::shared_ptr<RangeQueries> ranges(
      new RangeQueries{inputs, SortedDistinct({stored.values.begin(), stored.values.end()})});
  const bool from_file = inputs.source.HasQueryFile();
  std::vector<Range>& empty = ranges->empty;
  const std::vector<double> hit_rates =
      from_file ? std::vector{1 - 1.0 * empty.size() / ranges->file.View().size()} : inputs.HitRates();
  std::ranges::sort(empty);
  empty.erase(std::unique(empty.begin(), empty.end()), empty.end());
  // So that a shape with no empty ranges is refused as such, and not as each filter's fault.
  if (!from_file) ranges->Generate(0, 1000, 0);

  Work work = {.absent = std::bind_front(&RangeQueries::Absent, ranges)};
  for (const double hit_rate : hit_rates) {
    Queries& queries = ranges->by_hit_rate.emplace_back(
        from_file ? ranges->file
                  : ListOfRanges(ranges->Generate(hit_rate, QueryCount(inputs.scale.bytes), 0)));
    for (const uint64_t batch :
         inputs.plan.batches.empty() ? std::vector<uint64_t>{4096} : inputs.plan.batches) {
      const Calls calls = {.batch = batch, .pins = inputs.plan.pins};
      const Scenario scenario = {std::bind_front(&RangeQueries::Tuned, ranges, &queries, hit_rate, calls),
                                 {},
                                 DryLookups(queries, calls)};
      work.cases.push_back({{scenario}});
    }
  }
  return {work};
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
          .uses = WorkloadKind::kKernel | WorkloadKind::kPrefetch | WorkloadKind::kBatches |
                  WorkloadKind::kHitRates | WorkloadKind::kQueryFile,
          .needs = &Design::answers_ranges,
          .needs_text = "answers no ranges",
          .bytes_per_key = 16,
          .prepare = RangeWork};
}

}  // namespace lb
