// The probe side of a hash join. The filter gives a selection vector, and its survivors probe a real table.
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "bench/workloads/build.h"
#include "bench/workloads/join.h"
#include "bench/workloads/queries.h"
#include "filters/tune.h"
#include "kernels/array_passes.h"
#include "results/results.h"
#include "results/tables.h"

namespace lb {
namespace {

// A key's value is its row on the build side, from 1.
using JoinTable = absl::flat_hash_map<uint64_t, uint64_t>;

// The same loop, batches and prefetches serve with a filter and without.
class JoinLoop {
 public:
  // `for_filter` are the stream's keys in the filter's form. `ahead` is the table's prefetch distance, or 0.
  JoinLoop(const JoinTable& table, Keys stream, size_t batch, size_t ahead, const Filter* filter,
           Keys for_filter, const Tuned& tuned, Isa isa)
      : table_(table),
        stream_(stream),
        ahead_(ahead),
        filter_(filter),
        for_filter_(for_filter),
        tuned_(tuned),
        isa_(isa),
        answers_(batch),
        selected_(batch) {
    std::iota(selected_.begin(), selected_.end(), 0);
  }

  // The sum of the matches' rows.
  uint64_t Join(size_t first, size_t count) {
    uint64_t sum = 0;
    for (size_t at = first; at < first + count; at += answers_.size()) {
      size_t survivors = std::min(answers_.size(), first + count - at);
      if (filter_ != nullptr) {
        tuned_.Lookup(*filter_, for_filter_.Slice(at, survivors), answers_.data());
        survivors = PlacesOfYeses(isa_, {answers_.data(), survivors}, 0, selected_.data());
      }
      sum += FindAll(&stream_.values[at], {selected_.data(), survivors});
    }
    return sum;
  }

 private:
  uint64_t FindAll(const uint64_t* keys, std::span<const uint32_t> selected) const {
    const size_t ahead = ahead_;
    uint64_t sum = 0;
    for (size_t i = 0; i < std::min(ahead, selected.size()); ++i) table_.prefetch(keys[selected[i]]);
    for (size_t i = 0; i < selected.size(); ++i) {
      if (ahead != 0 && i + ahead < selected.size()) table_.prefetch(keys[selected[i + ahead]]);
      if (const auto match = table_.find(keys[selected[i]]); match != table_.end()) sum += match->second;
    }
    return sum;
  }

  const JoinTable& table_;
  Keys stream_;
  size_t ahead_;
  const Filter* filter_;
  Keys for_filter_;
  Tuned tuned_;
  Isa isa_;
  std::vector<uint8_t> answers_;
  std::vector<uint32_t> selected_;
};

// The probe side's keys, at one hit rate.
struct JoinStream {
  const JoinTable& table;
  double hit_rate;
  Queries keys;
  uint64_t expected = 0;  // the sum of its matches' rows
  std::optional<KeyList> as_bytes;
};

// A join's `kernel` is the filter's, and then how far ahead the table is prefetched: "gather table+8".
Variants JoinVariants(TimingRow row, JoinStream& inputs, size_t batch, const Filter* filter, Keys for_filter,
                      Isa isa, const Pins& pins) {
  const Keys stream = inputs.keys.All();
  const size_t table_part = std::min(pins.kernel.find(" table+"), pins.kernel.size());
  const Tuned tuned = filter != nullptr ? Tune(*filter, isa, for_filter, batch,
                                               {pins.kernel.substr(0, table_part), pins.prefetch})
                                        : Tuned{{.isa = isa}};
  row.hit_rate = inputs.hit_rate;
  const size_t pass = std::min(std::max<size_t>(batch, 32768), stream.size());
  row.isa = IsaName(tuned.kernel.isa);
  row.mode = ModeName(Mode::kBatch);
  row.batch = batch;
  row.queries = stream.size();
  if (filter != nullptr && tuned.kernel.prefetches) row.prefetch = PrefetchName(tuned.prefetch);
  Variants variants;
  std::vector<std::string> names;
  for (const size_t ahead : {0, 8, 32}) {
    row.kernel = names.emplace_back(
        fmt::format("{}{}table+{}", tuned.kernel.name, filter != nullptr ? " " : "", ahead));
    if (filter != nullptr && table_part < pins.kernel.size() && row.kernel != pins.kernel) continue;
    const auto loop =
        std::make_shared<JoinLoop>(inputs.table, stream, batch, ahead, filter, for_filter, tuned, isa);
    const auto join = [=, &inputs, sum = std::make_shared<uint64_t>()] {
      *sum += loop->Join(std::min(inputs.keys.Take(pass), stream.size() - pass), pass);
    };
    const auto prepare = [=] {
      if (filter != nullptr) Warm(*filter);
      for (int i = 0; i < 4; ++i) join();
    };
    const auto check = [=, &inputs] {
      if (loop->Join(0, stream.size()) == inputs.expected) return;
      throw Failure(
          fmt::format("{}: the timed {} join loses matches, so it gets no time", row.filter, row.isa));
    };
    variants.push_back({.row = row,
                        .ops = static_cast<double>(pass),
                        .prepare = prepare,
                        .pass = join,
                        .check = check,
                        .prefetch = std::max(tuned.prefetch.into, Prefetch::kL1),
                        .memory = filter != nullptr ? MemoryOf({filter}) : ByteSpans()});
  }
  if (variants.empty()) throw NoSuchKernel(pins, names);
  return variants;
}

// The last row is the join with no filter. A filter's build counts on its fastest number of threads.
void AddGains(Measurements& rows, const Measurements& builds, double probes_a_key) {
  for (Measurement& row : std::span(rows).first(rows.size() - 1)) {
    row.gain = TimeRatio(rows.back(), row);
    for (const Measurement& build : builds) {
      if (build.filter != row.filter || build.isa != row.isa) continue;
      const auto with = [&](double gain, double build_ns) {
        return gain / (1 + build_ns / probes_a_key / row.ns.value);
      };
      const Estimate gain = {with(row.gain.value, build.ns.value), with(row.gain.low, build.ns.high),
                             with(row.gain.high, build.ns.low)};
      if (!(row.gain_with_build.value > gain.value)) row.gain_with_build = gain;
    }
  }
}

Records BreakEvenTable(const std::vector<TimingRow>& sweep) {
  Records table;
  for (const auto& rows :
       Group(sweep, [](const TimingRow& row) { return std::tuple(row.filter, row.isa, row.batch); })) {
    if (!rows[0].tests_keys || rows.size() < 2) continue;
    table.push_back(BreakEvenRow{"gain", "break-even", rows[0].filter, rows[0].isa, rows[0].batch,
                                 rows[0].keys, rows[0].bits_per_key, BreakEven(rows, &TimingRow::gain),
                                 BreakEven(rows, &TimingRow::gain_with_build)});
  }
  return table;
}

// What the cases of one job share.
struct Joins {
  const JobInputs& inputs;
  JoinTable table;
  std::deque<JoinStream> streams;

  KeyList StreamKeys(double hit_rate, bool as_bytes) const {
    return MakeQueries(inputs.source, std::array{Part{inputs.Stored(as_bytes)}}, 1 << 22, hit_rate);
  }

  Variants Filtered(JoinStream* stream, size_t batch, const BuiltDesign& design, Isa isa) const {
    const bool as_bytes = inputs.AsBytes(*design.spec);
    if (as_bytes && !stream->as_bytes) stream->as_bytes = StreamKeys(stream->hit_rate, true);
    return JoinVariants(design.row, *stream, batch, design.parts.front().get(),
                        as_bytes ? stream->as_bytes->View() : stream->keys.All(), isa, inputs.plan.pins);
  }
};

// The first sets are the builds.
Records ConcludeJoins(const JobInputs& inputs, std::vector<Measurements>& sets) {
  const size_t build_sets = inputs.plan.threads.size();
  Measurements builds;
  for (const Measurements& rows : std::span(sets).first(build_sets))
    builds.insert(builds.end(), rows.begin(), rows.end());
  std::vector<TimingRow> sweep;
  for (Measurements& rows : std::span(sets).subspan(build_sets)) {
    if (rows.empty() || rows.back().tests_keys) continue;
    AddGains(rows, builds, inputs.job->Number("probes"));
    sweep.insert(sweep.end(), rows.begin(), rows.end());
  }
  return BreakEvenTable(sweep);
}

std::vector<Work> JoinWork(const JobInputs& inputs) {
  const auto joins = std::make_shared<Joins>(Joins{inputs, JoinTable(inputs.scale.keys)});
  JoinTable& table = joins->table;
  for (const uint64_t key : inputs.Stored(false).values) table.emplace(key, table.size() + 1);
  Work work = {.cases = BuildCases(inputs), .conclude = std::bind_front(ConcludeJoins, std::cref(inputs))};
  for (const double hit_rate : inputs.HitRates({0.01, 0.1, 0.25, 0.5, 0.75, 1})) {
    JoinStream& stream =
        joins->streams.emplace_back(JoinStream{table, hit_rate, Queries(joins->StreamKeys(hit_rate, false))});
    for (const uint64_t key : stream.keys.All().values)
      stream.expected += table.contains(key) ? table.at(key) : 0;
    for (const uint64_t batch :
         inputs.plan.batches.empty() ? std::vector<uint64_t>{4096} : inputs.plan.batches) {
      const auto alone = [&inputs, &stream, batch] {
        return JoinVariants(inputs.NoFilterRow(), stream, batch, nullptr, {}, inputs.plan.isas.back(), {});
      };
      const Scenario scenario = {std::bind_front(&Joins::Filtered, joins, &stream, batch), {"none", alone}};
      work.cases.push_back({{scenario}});
    }
  }
  return {work};
}

}  // namespace

Estimate BreakEven(std::vector<TimingRow> sweep, Estimate TimingRow::*gain) {
  std::ranges::sort(sweep, {}, &TimingRow::hit_rate);
  const auto crossing = [&](const std::function<double(const TimingRow&)>& gain_of) {
    // Times, unlike gains, are nearly straight lines in the hit rate.
    const auto loss = [&](size_t i) { return 1 / gain_of(sweep[i]) - 1; };
    for (size_t i = 1; i < sweep.size() && loss(i - 1) < 0; ++i) {
      if (loss(i) >= 0)
        return std::lerp(sweep[i - 1].hit_rate, sweep[i].hit_rate, loss(i - 1) / (loss(i - 1) - loss(i)));
    }
    return loss(0) >= 0 ? -INFINITY : loss(0) < 0 ? INFINITY : static_cast<double>(NAN);
  };
  const double value = crossing([&](const TimingRow& row) { return (row.*gain).value; });
  const double low = crossing([&](const TimingRow& row) { return (row.*gain).low; });
  const double high = crossing([&](const TimingRow& row) { return (row.*gain).high; });
  // Outside the sweep, all that is known is on which side it lies.
  return {std::isfinite(value) ? value : NAN, std::clamp(low, 0.0, sweep.back().hit_rate),
          std::clamp(high, sweep.front().hit_rate, 1.0)};
}

WorkloadKind JoinWorkload() {
  return {.op = "lookup",
          .name = "join",
          .summary = "the filter's survivors probe a hash table of the keys; set against the table alone",
          .parameters = {{"probes",
                          "10",
                          "rows probed for each key built, which share the filter's build",
                          {},
                          0.001,
                          1e12,
                          false}},
          .uses = WorkloadKind::kKernel | WorkloadKind::kPrefetch | WorkloadKind::kBatches |
                  WorkloadKind::kHitRates | WorkloadKind::kThreads | WorkloadKind::kQueryFile,
          .needs = &Design::tests_keys,
          .needs_text = "holds no keys, so it cannot spare a lookup",
          .bytes_per_key = 40,
          .prepare = JoinWork};
}

}  // namespace lb
