// The probe side of a hash join. The filter gives a selection vector, and its survivors probe a real table.
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "bench/workloads/build.h"
#include "bench/workloads/join.h"
#include "bench/workloads/queries.h"
#include "filters/tune.h"
#include "kernels/array_passes.h"
#include "results/results.h"
#include "results/study.h"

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

// The table, and the stream of one hit rate.
struct JoinInputs {
  const JoinTable& table;
  Queries stream;
  uint64_t expected = 0;  // the sum of its matches' rows
};

Candidate JoinCandidate(TimingRow row, JoinInputs& inputs, size_t batch, const Filter* filter,
                        Keys for_filter, Isa isa) {
  const Keys stream = inputs.stream.All();
  const Tuned tuned = filter != nullptr ? Tune(*filter, isa, for_filter, batch) : Tuned{{.isa = isa}};
  const size_t pass = std::min(std::max<size_t>(batch, 32768), stream.size());
  row.isa = IsaName(tuned.kernel.isa);
  row.mode = ModeName(Mode::kBatch);
  row.batch = batch;
  row.queries = stream.size();
  if (filter != nullptr && tuned.kernel.prefetches) row.prefetch = PrefetchName(tuned.prefetch);
  Candidate candidate;
  for (const size_t ahead : {0, 8, 32}) {
    const auto loop =
        std::make_shared<JoinLoop>(inputs.table, stream, batch, ahead, filter, for_filter, tuned, isa);
    const auto join = [=, &inputs, sum = std::make_shared<uint64_t>()] {
      *sum += loop->Join(std::min(inputs.stream.Take(pass), stream.size() - pass), pass);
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
    row.kernel = fmt::format("{}{}table+{}", tuned.kernel.name, filter != nullptr ? " " : "", ahead);
    candidate.variants.push_back({.row = row,
                                  .ops = static_cast<double>(pass),
                                  .prepare = prepare,
                                  .pass = join,
                                  .check = check,
                                  .prefetch = std::max(tuned.prefetch.into, Prefetch::kL1)});
  }
  return candidate;
}

// The last row is the join with no filter. A filter's build counts on its fastest number of threads.
void AddGains(std::vector<Measurement>& rows, const std::vector<Measurement>& builds, double probes_a_key) {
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
    table.push_back(TableRow{
        "join",
        fmt::format("The share of matches up to which a filter pays, with {} build keys", rows[0].keys)}
                        .Add("filter", rows[0].filter)
                        .Add("isa", rows[0].isa)
                        .Add("batch", rows[0].batch)
                        .Add("bits/key", rows[0].bits_per_key)
                        .Add("hit_rate", BreakEven(rows, &TimingRow::gain))
                        .Add("with_build_hit_rate", BreakEven(rows, &TimingRow::gain_with_build)));
  }
  return table;
}

void MeasureJoin(Session& session, const Job& job) {
  const std::vector<BuiltDesign> built = session.BuildAll();
  if (built.empty()) return;
  std::vector<Measurement> builds;
  for (const uint64_t threads : session.plan.threads) {
    const std::vector<Measurement> rows = TimeBuilds(session, threads, 0);
    session.Report(rows);
    builds.insert(builds.end(), rows.begin(), rows.end());
  }
  JoinTable table(session.scale.keys);
  for (const uint64_t key : session.Stored(false).values) table.emplace(key, table.size() + 1);

  const std::vector<double> hit_rates = HitRates(session, {0.01, 0.1, 0.25, 0.5, 0.75, 1});
  const std::vector<uint64_t> batches =
      session.plan.batches.empty() ? std::vector<uint64_t>{4096} : session.plan.batches;
  std::vector<TimingRow> sweep;
  for (const double hit_rate : hit_rates) {
    const auto stream = [&](bool as_bytes) {
      return MakeQueries(session.source, std::array{Part{session.Stored(as_bytes)}}, 1 << 22, hit_rate);
    };
    JoinInputs inputs = {table, Queries(stream(false))};
    for (const uint64_t key : inputs.stream.All().values)
      inputs.expected += table.contains(key) ? table.at(key) : 0;
    std::optional<KeyList> as_bytes;
    for (const uint64_t batch : batches) {
      CandidateSet set = session.Candidates(built, [&](const BuiltDesign& design, Isa isa) {
        if (session.AsBytes(*design.spec) && !as_bytes) as_bytes = stream(true);
        const Keys keys = session.AsBytes(*design.spec) ? as_bytes->View() : inputs.stream.All();
        return JoinCandidate(design.row, inputs, batch, design.parts.front().get(), keys, isa);
      });
      set.candidates.push_back(
          JoinCandidate(session.NoFilterRow(), inputs, batch, nullptr, {}, session.plan.isas.back()));
      std::vector<Measurement> rows =
          session.Time(set, 1.0 / static_cast<double>(hit_rates.size() * batches.size()));
      if (rows.empty() || rows.back().tests_keys) return;
      for (Measurement& row : rows) row.hit_rate = hit_rate;
      AddGains(rows, builds, job.Number("probes"));
      sweep.insert(sweep.end(), rows.begin(), rows.end());
      session.Report(
          rows, hit_rate == hit_rates.back() && batch == batches.back() ? BreakEvenTable(sweep) : Records());
    }
  }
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
  const double low = crossing([&](const TimingRow& row) { return Widened(row.*gain, row.noise).low; });
  const double high = crossing([&](const TimingRow& row) { return Widened(row.*gain, row.noise).high; });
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
          .heeds = WorkloadKind::kBatches | WorkloadKind::kHitRates | WorkloadKind::kThreads |
                   WorkloadKind::kQueryFile,
          .needs = &Design::tests_keys,
          .needs_text = "holds no keys, so it cannot spare a lookup",
          .bytes_per_key = 40,
          .measure = MeasureJoin};
}

}  // namespace lb
