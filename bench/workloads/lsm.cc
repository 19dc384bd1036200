// The read path of a log-structured merge store: wasted reads, time and latency, for each read.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "bench/harness/byte_keys.h"
#include "bench/harness/sample_rate.h"
#include "bench/workloads/lsm_reads.h"
#include "bench/workloads/queries.h"
#include "filters/tune.h"
#include "results/advice.h"

namespace lb {
namespace {

// A parameter with one value serves every level.
std::vector<double> ByLevel(const Job& job, const std::string& name) {
  size_t levels = 0;
  for (const std::string& list : job.kind->lists) levels = std::max(levels, job.values.at(list).size());
  std::vector<double> values = job.Numbers(name);
  if (values.size() == 1) values.resize(levels, values[0]);
  if (values.size() != levels)
    throw BadInput(fmt::format("lsm: {} has {} values for {} levels", name, values.size(), levels));
  return values;
}

std::vector<LsmLevel> LevelsOf(const Job& job) {
  std::vector<LsmLevel> levels;
  uint64_t files = 0;
  for (size_t i = 0; i < ByLevel(job, "bits").size(); ++i) {
    const auto value = [&](const char* name) { return static_cast<uint64_t>(ByLevel(job, name)[i]); };
    LsmLevel& level = levels.emplace_back(LsmLevel{value("files"), value("keys"), value("probes")});
    if (level.probes > level.files) {
      throw BadInput(fmt::format("lsm: a read cannot ask probes={} of files={}", level.probes, level.files));
    }
    files += level.files;
    level.files = std::clamp<uint64_t>(job.Number(kTimedFiles), level.probes, level.files);
  }
  if (files > kMostLsmFiles || levels.size() > 16) {
    throw BadInput(fmt::format("lsm: the most is 16 levels and {} files", kMostLsmFiles));
  }
  const auto given = std::ranges::count_if(ByLevel(job, "bits"), [](double bits) { return bits > 0; });
  if (given != 0 && (given != std::ssize(levels) || job.Text("split") != "both")) {
    throw BadInput("lsm: give bits for every level or for none, and not together with split");
  }
  return levels;
}

std::vector<Part> FilesOf(Keys keys, const std::vector<LsmLevel>& levels, const std::vector<double>& bits) {
  std::vector<Part> files;
  size_t first = 0;
  for (size_t i = 0; i < levels.size(); ++i) {
    const auto bytes = static_cast<size_t>(static_cast<double>(levels[i].keys) * bits[i] / 8 + 1e-6);
    for (size_t file = 0; file < levels[i].files; ++file, first += levels[i].keys) {
      files.push_back({keys.Slice(first, levels[i].keys), std::max(bytes, kLineBytes)});
    }
  }
  return files;
}

// What the timed loop must count: one read and one file at a time, by the reference lookup if there is one.
uint64_t PlainWastedReads(const std::vector<SortedRun>& runs, const std::vector<const Filter*>& filters,
                          const LsmReads& reads, const KeyList& hashes) {
  uint64_t wasted = 0;
  for (size_t i = 0; i < hashes.values.size(); ++i) {
    for (const SortedRun& run : std::span(runs).first(reads.routes[i].holder)) {
      const Filter* filter = filters.empty() ? nullptr : filters[run.FileAt(reads.routes[i].position)];
      const std::optional<bool> passes = filter != nullptr ? filter->Reference(hashes.values[i]) : true;
      wasted += passes ? *passes : Answers(*filter, BestIsa(), hashes.View().Slice(i, 1))[0];
    }
  }
  return wasted;
}

// The count is exact. Its interval is for other keys, and is as wide as the repeats of these make it.
Estimate WastedForEachRead(uint64_t wasted, const LsmReads& reads) {
  const auto count = static_cast<double>(reads.routes.size());
  const double value = static_cast<double>(wasted) / count;
  if (wasted == reads.vain_probes) return Exact(value);
  const Estimate rate = Rate(std::llround(static_cast<double>(wasted) / reads.repeats),
                             std::llround(std::ceil(static_cast<double>(reads.vain_probes) / reads.repeats)));
  const double probes = static_cast<double>(reads.vain_probes) / count;
  return {value, std::min(value, rate.low * probes), std::max(value, rate.high * probes)};
}

// What is learnt of one way to serve the reads, between its repetitions.
struct ReadTimes {
  Estimate wasted;
  std::vector<double> latencies;
  std::vector<double> clock_costs;

  void ClockSomeCalls(LsmReader& reader, size_t batch) {
    using Clock = std::chrono::steady_clock;
    for (size_t call = 0; call < std::clamp<size_t>(4096 / batch, 8, 512); ++call) {
      const Clock::time_point idle = Clock::now();
      const Clock::time_point start = Clock::now();
      reader.ReadNext(batch);
      latencies.push_back(std::chrono::duration<double, std::nano>(Clock::now() - start).count());
      clock_costs.push_back(std::chrono::duration<double, std::nano>(start - idle).count());
    }
  }

  void Describe(TimingRow& row) {
    std::ranges::sort(latencies);
    row.wasted_reads = wasted;
    row.ns_p50 = latencies[latencies.size() / 2];
    row.ns_p99 = latencies[latencies.size() * 99 / 100];
    row.clock_ns = Median(clock_costs).value;
  }
};

// The reads of one hit rate and style of call.
struct LsmCase {
  const JobInputs& inputs;
  std::string label;
  double hit_rate;
  Calls calls;
  std::vector<SortedRun> runs = SortedRuns(LevelsOf(*inputs.job));
  std::map<bool, LsmReads> by_form;
  std::map<std::tuple<const BuiltDesign*, Isa, size_t, bool>, ReadTimes> times;  // by way too
  std::map<std::string, KeyList> hashed;  // the reads' keys, by the hash's name

  LsmReads& Reads(bool as_bytes) {
    const std::vector<LsmLevel> levels = LevelsOf(*inputs.job);
    const std::vector<Part> files = FilesOf(inputs.Stored(as_bytes), levels, std::vector(levels.size(), 0.0));
    return by_form
        .try_emplace(as_bytes, inputs.source, runs, files, hit_rate, inputs.job->Number("zipf"), calls.batch)
        .first->second;
  }

  // Each of LsmReader's ways. With no design, every file passes.
  Variants VariantsOf(const BuiltDesign* design, Isa isa, bool kernel_alone = false) {
    const std::vector<const Filter*> filters =
        design != nullptr ? design->Filters() : std::vector<const Filter*>();
    const LookupKernels kernels = filters.empty() ? LookupKernels() : filters.front()->Kernels(isa);
    LsmReads& reads = Reads(design != nullptr && inputs.AsBytes(*design->spec));
    TimingRow row = design != nullptr ? design->row : inputs.NoFilterRow();
    row.workload = label;
    row.hit_rate = hit_rate;
    row.isa = IsaName(kernels.empty() ? isa : kernels.front().isa);
    row.mode = ModeName(calls.mode);
    row.batch = calls.batch;
    row.queries = reads.routes.size();
    const size_t pass = std::max<size_t>(4096 / calls.batch, 1) * calls.batch;
    Variants variants;
    std::vector<std::string> names;
    const Design* hasher = design != nullptr ? design->spec->design : nullptr;
    if (kernel_alone && !hashed.contains(row.hash))
      hashed[row.hash] = HashedAsDesign(hasher, reads.keys.View());
    const Keys keys = kernel_alone ? hashed[row.hash].View() : reads.keys.View();
    for (size_t way = 0;
         way < (calls.batch > 1 && design != nullptr ? LsmReader::kByFile + kernels.size() : 1); ++way) {
      if (way == LsmReader::kInPairs && kernels.front().pairs == nullptr) continue;
      row.kernel = names.emplace_back(way == LsmReader::kSingly    ? "single calls"
                                      : way == LsmReader::kInPairs ? "pairs"
                                                                   : kernels[way - LsmReader::kByFile].name);
      if (design != nullptr && !calls.pins.kernel.empty() && row.kernel != calls.pins.kernel) continue;
      const auto reader =
          std::make_shared<LsmReader>(runs, hasher, filters, isa, reads, keys, calls.batch, way);
      ReadTimes& learnt = times[{design, isa, way, kernel_alone}];
      const auto prepare = [=] {
        Warm(std::span(filters).first(std::min<size_t>(filters.size(), 1024)));
        reader->ReadNext(pass);
      };
      const auto check = [=, this, &reads, &learnt] {
        const LsmReader::Tally all = reader->Read(0, reads.routes.size());
        if (all.found != reads.hits ||
            reader->Read(0, pass).wasted !=
                PlainWastedReads(runs, filters, reads, HashedAsDesign(hasher, keys.Slice(0, pass)))) {
          throw Failure(
              fmt::format("{}: the timed {} reads miscount, so it gets no time", row.filter, row.isa));
        }
        learnt.wasted = WastedForEachRead(all.wasted, reads);
      };
      variants.push_back({.row = row,
                          .ops = static_cast<double>(pass),
                          .prepare = prepare,
                          .pass = [=] { reader->ReadNext(pass); },
                          .check = check,
                          .finish = [=, this, &learnt] { learnt.ClockSomeCalls(*reader, calls.batch); },
                          .describe = std::bind_front(&ReadTimes::Describe, &learnt),
                          .prefetch = way != LsmReader::kSingly ? Prefetch::kL1 : Prefetch::kOff,
                          .memory = MemoryOf(filters)});
    }
    if (variants.empty()) throw NoSuchKernel(calls.pins, names);
    return variants;
  }
};

// Each design's files. `split` is "even", "monkey", or empty where the levels' bits are given.
struct LsmFiles {
  const JobInputs& inputs;
  std::string split;
  std::vector<LsmLevel> levels = LevelsOf(*inputs.job);
  std::map<std::pair<bool, std::string>, KeyList>
      hashes;                                       // a read hashes its key once, so the filters hold hashes
  std::map<std::string, std::vector<double>> bits;  // by design, then by level
  std::vector<StoreLevel> built;

  std::vector<Part> Divide(const FilterSpec& spec) {
    const bool as_bytes = inputs.AsBytes(spec);
    const std::pair hash(as_bytes, spec.design->hash_name);
    if (!hashes.contains(hash)) hashes[hash] = HashedAsDesign(spec.design, inputs.Stored(as_bytes));
    // In thousandths, so that the figure that is printed gives the same filters.
    const double even = std::floor(8000.0 * inputs.Budget(spec) / inputs.scale.keys + 1e-6) / 1000;
    const auto rate = [&](const LsmLevel& level, double tried) {
      return SampleRate(spec, inputs.source,
                        inputs.Stored(as_bytes).Slice(0, std::min<uint64_t>(level.keys, 1 << 16)), tried);
    };
    if (!bits.contains(spec.label)) {
      bits[spec.label] = split.empty()     ? ByLevel(*inputs.job, "bits")
                         : split == "even" ? std::vector(levels.size(), even)
                                           : BestBitsByLevel(levels, even, rate);
    }
    return FilesOf(hashes[hash].View(), levels, bits[spec.label]);
  }

  void Describe(const BuiltDesign& design, const std::string& workload) {
    if (std::ranges::count(built, design.row.filter, &StoreLevel::filter) != 0) return;
    for (size_t i = 0, first = 0; i < levels.size(); first += levels[i++].files) {
      const auto files = std::span(design.parts).subspan(first, levels[i].files);
      uint64_t bytes = 0;
      for (const auto& file : files) bytes += file->Bytes();
      built.push_back({design.row.filter, workload, design.row.hash, i, levels[i].all_files, files.size(),
                       levels[i].keys, bits[design.row.filter][i], bytes * levels[i].all_files / files.size(),
                       SpellingAsBuilt(*design.spec, files)});
    }
  }
};

Work SplitWork(const JobInputs& inputs, const std::string& split, const std::string& label) {
  const auto files = std::make_shared<LsmFiles>(LsmFiles{inputs, split});
  Work work = {.divide = std::bind_front(&LsmFiles::Divide, files)};
  work.conclude = [files](std::vector<Measurements>& /*sets*/) {
    return Records(files->built.begin(), files->built.end());
  };
  for (const double hit_rate : inputs.HitRates()) {
    std::vector<Scenario> scenarios;
    for (const Calls& calls : inputs.CallStyles(32, false)) {
      const auto reads = std::make_shared<LsmCase>(LsmCase{inputs, label, hit_rate, calls});
      const Scenario scenario = {
          [reads, files](const BuiltDesign& design, Isa isa) {
            files->Describe(design, reads->label);
            return reads->VariantsOf(&design, isa);
          },
          {"none", [reads] { return reads->VariantsOf(nullptr, reads->inputs.plan.isas.back()); }},
          {},
          [reads](const BuiltDesign& design, Isa isa) { return reads->VariantsOf(&design, isa, true); }};
      scenarios.push_back(scenario);
    }
    if (!scenarios.empty()) work.cases.push_back({scenarios});
  }
  return work;
}

std::vector<Work> LsmWork(const JobInputs& inputs) {
  const Job& job = *inputs.job;
  const std::string& split = job.Text("split");
  if (job.Number("bits") > 0) return {SplitWork(inputs, "", job.label)};
  if (split != "both") return {SplitWork(inputs, split, job.label)};
  if (LevelsOf(job).size() == 1) return {SplitWork(inputs, "even", job.label)};
  return {SplitWork(inputs, "even", job.label + ",split=even"),
          SplitWork(inputs, "monkey", job.label + ",split=monkey")};
}

std::vector<uint64_t> KeysOfFiles(const Job& job) {
  std::vector<uint64_t> keys;
  for (const LsmLevel& level : LevelsOf(job)) keys.insert(keys.end(), level.files, level.keys);
  return keys;
}

// Null if the levels' bits are left to the budget.
std::optional<double> GivenBits(const Job& job) {
  double bits = 0;
  double keys = 0;
  const std::vector<LsmLevel> levels = LevelsOf(job);
  for (size_t i = 0; i < levels.size(); ++i) {
    bits += ByLevel(job, "bits")[i] * static_cast<double>(levels[i].all_files * levels[i].keys);
    keys += static_cast<double>(levels[i].all_files * levels[i].keys);
  }
  return bits > 0 ? std::optional(bits / keys) : std::nullopt;
}

}  // namespace

WorkloadKind LsmWorkload() {
  return {
      .op = "lookup",
      .name = "lsm",
      .summary =
          "one filter per file; a read asks files in turn until one holds its key. Levels are written a/b/c",
      .parameters =
          {{"files", "300", "files, by level", {}, 1, kMostLsmFiles},
           {"keys", "10k", "keys per file, by level", {}, 1, 1 << 30},
           {"probes", "5", "files that a read asks, by level", {}, 1, 256},
           {"bits", "budget", "bits per key, by level", {"budget"}, 0.125, 1024, false},
           {"split", "both", "of the budget among several levels", {"even", "monkey", "both"}},
           {kTimedFiles, "1Mi", "the most files of a level that are built and timed", {}, 1, kMostLsmFiles},
           {"zipf", "0", "how hot the hottest files and keys are; 0 is uniform", {}, 0, 4, false}},
      .lists = {"files", "keys", "probes", "bits"},
      .uses = WorkloadKind::kKernel | WorkloadKind::kModes | WorkloadKind::kBatches | WorkloadKind::kHitRates,
      .needs = &Design::tests_keys,
      .needs_text = "holds no keys, so it cannot spare a read",
      .bytes_per_key = 8,
      .filter_keys = KeysOfFiles,
      .bits_per_key = GivenBits,
      .prepare = LsmWork};
}

}  // namespace lb
