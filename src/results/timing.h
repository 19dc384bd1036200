// The records of timed work.
#pragma once

#include "results/fields.h"

namespace lb {

// clang-format off
// What was timed, which a row shares with its threads' rows.
#define LB_TIMING_IDENTITY(F) \
  F(std::string, filter, kName, "the filter, as --filter named it") \
  F(std::string, isa, kAny, "the instruction set that the kernel was compiled for") \
  F(std::string, op, kAny, "what was timed") \
  F(std::string, mode, kAny, "how it was called: batch, single or latency") \
  F(std::string, hash, kAny, "the keys' hash; own, if the filter hashes their bytes itself") \
  F(uint64_t, keys, kCount, "keys stored") \
  F(uint64_t, bytes, kWhole.In("bytes"), "all the memory of the filter or filters") \
  F(double, bits_per_key, kInBits, "the same, in bits per key") \
  F(double, hit_rate, kShare, "the share of queries that are for stored keys") \
  F(uint64_t, batch, kCount, "keys per call") \
  F(uint64_t, threads, kCount, "threads that did the work", 1) \
  F(uint64_t, page_size, kInBytes, "bytes a page, as obtained") \
  F(std::string, workload, kAny, "the workload, as --workload named it")

#define LB_TIMING(F) \
  LB_TIMING_IDENTITY(F) \
  F(std::optional<uint64_t>, seed, kWhole, "of the keys and queries") \
  F(std::optional<uint64_t>, k, kWhole, "bits set per key") \
  F(Estimate, ns, kAmount.In("ns").Required().StoredAs("ns_per_op", "ns_"), "nanoseconds per operation: the trials' median, with an interval for this run alone") \
  F(double, hash_ns, kInNs, "what hashing a key's bytes adds: the time less kernel_ns. A result without key_bytes timed it apart, and left it out") \
  F(Estimate, fpr, kShare, "the false-positive rate, counted") \
  F(double, fpr_model, kAmount.In("fraction"), "the rate that the design's model predicts") \
  F(std::optional<uint64_t>, positives, kWhole, "yes answers in one pass over the timed queries") \
  F(uint64_t, queries, kCount, "timed queries") \
  F(std::optional<uint64_t>, fpr_queries, kWhole, "absent keys that the rate was counted on") \
  F(Estimate, speedup, kAsRatio, "times as fast as on another instruction set") \
  F(std::string, speedup_over, kAny, "that instruction set") \
  F(double, mops, kPositive, "million operations per second, over all threads") \
  F(Estimate, scaling, kAsRatio, "throughput over one thread's") \
  F(bool, unstable, kAny, "1 if the time's interval is wider than 5% either way") \
  F(double, noise, kAmount.In("fraction"), "A/A noise: how far two copies of one candidate differed, as a share") \
  F(double, harness_ns, kInNs, "nanoseconds of the same loop with no filter; not subtracted") \
  F(std::string, kernel, kAny, "the kernel's variant that the most trials chose") \
  F(std::string, prefetch, kAny, "the cache that it prefetches into, and how many keys ahead") \
  F(std::string, level, kAny, "the nearest cache that has room for the budget") \
  F(uint64_t, budget_bytes, kInBytes, "the memory that every candidate was allowed") \
  F(uint64_t, parts, kCount, "filters that the keys are divided among", 1) \
  F(bool, tests_keys, kAny, "0 for a floor, which loads lines and tests nothing", true) \
  F(double, work_bytes_per_key, kAmount.In("bytes per key"), "a build's working memory") \
  F(std::vector<double>, samples, kInNs, "nanoseconds per operation, in each round of each trial in turn") \
  F(double, l1_expected, kInLines, "L1 misses per lookup that the sizes predict") \
  F(double, l2_expected, kInLines, "the same for L2") \
  F(double, l3_expected, kInLines, "the same for L3") \
  F(Counts, counts, kAmount.StoredAs("counters"), "pmu, or why there are no counts; the counts follow it") \
  F(std::vector<double>, cpu_samples, kAmount.In("ns"), "CPU nanoseconds per operation, in each round, over all threads") \
  F(std::string, parameters, kAny, "the filter with every parameter as built") \
  F(std::string, abilities, kAny, "static, or those of inserts, deletes and ranges that the design takes") \
  F(double, lines_model, kAmount.In("lines"), "cache lines per lookup, by the design's model") \
  F(double, load, kShare, "inserts and deletes: the share of the filter's capacity in use") \
  F(Estimate, wasted_reads, kAmount, "lsm: files a read passed that do not hold its key, counted") \
  F(double, ns_p50, kAmount.In("ns"), "lsm: the median latency of one call, which is a batch of reads") \
  F(double, ns_p99, kAmount.In("ns"), "lsm: its 99th percentile") \
  F(double, clock_ns, kAmount.In("ns"), "lsm: what reading the clock adds to those two") \
  F(Estimate, gain, kAsRatio, "join: the time with no filter over the time with this one") \
  F(Estimate, gain_with_build, kAsRatio, "join: the same, with the filter's build added to its time") \
  F(std::vector<double>, reference_ns, kInNs, "the median times of three fixed loops in the same rounds") \
  F(double, clock_ghz, kPositive.In("GHz"), "the core's clock just after the work, by a timed loop: the rounds' median") \
  F(double, clock_cycles, kAmount.In("cycles"), "the time in cycles of that clock") \
  F(uint64_t, trials, kCount, "trials, each with its own pages and tuning, across which intervals are taken") \
  F(uint64_t, looks, kCount, "points at which trials could have ended; the intervals hold at all of them together", 1) \
  F(std::vector<double>, trial_ns, kInNs, "nanoseconds per operation, in each trial") \
  F(std::vector<double>, trial_reference_ns, kInNs, "the same for each of the fixed loops in turn") \
  F(Estimate, over_baseline, kAsRatio, "the time over the baseline's, on the same instruction set if it has that") \
  F(std::string, baseline, kAny, "the filter that --baseline named") \
  F(Estimate, cycle_speedup, kAsRatio, "the part of `speedup` that is fewer cycles") \
  F(Estimate, clock_speedup, kAsRatio, "the part that is the clock: the speed of a scalar loop just after the work, over the same after that instruction set") \
  F(uint64_t, key_bytes, kInBytes, "a key's mean length, unless it is a 64-bit integer. The time includes hashing it") \
  F(Estimate, kernel_ns, kInNs, "the time on keys that have been hashed already")

#define LB_READER(F) \
  LB_TIMING_IDENTITY(F) \
  F(uint64_t, budget_bytes, kInBytes, "as in the timing row") \
  F(uint64_t, key_bytes, kInBytes, "the same") \
  F(double, load, kShare, "the same") \
  F(uint64_t, thread, kWhole, "which thread, from 0") \
  F(uint64_t, cpu, kWhole, "the CPU that it was pinned to") \
  F(Estimate, ns, kInNs.StoredAs("ns_per_op", "ns_"), "its own nanoseconds per operation, without waits") \
  F(Counts, counts, kAmount.StoredAs("counters"), "as in the timing row, for this thread")
// clang-format on

// One filter, on one instruction set, in one workload.
struct TimingRow {
  LB_RECORD(TimingRow, "timing", "", LB_TIMING)
};

// By more than a reading of the clock wanders.
inline bool ClocksDiffer(double a_ghz, double b_ghz) { return a_ghz > 1.15 * b_ghz || b_ghz > 1.15 * a_ghz; }

// One thread of a timing row that has several.
struct ReaderRow {
  LB_RECORD(ReaderRow, "reader", "", LB_READER)
};

// A reader with the row's identity.
ReaderRow ReaderOf(const TimingRow& row);

// What was asked for, apart from the filter. One run times the rows of a setting in the same rounds.
std::string SettingKey(const TimingRow& row);
// The one identity of a row, within its run and between runs. The bytes and pages that it obtained are no
// part of it, and nor is the order in which parameters were written.
std::string RowKey(const TimingRow& row);

// From a figure for each of the row's rounds, each trial's median. A result from before trials were recorded
// gives its rounds.
std::vector<double> ByTrial(std::span<const double> by_round, const TimingRow& row);
// The median of those, with its interval across the trials.
Estimate AcrossTrials(std::span<const double> by_round, const TimingRow& row);
// Sets the columns that follow from `samples`, `trials` and `clock_ghz`.
void SummarizeSamples(TimingRow& row);

// How many times as long `a` takes as `b`. Both were timed in the same rounds, whose noise so cancels.
inline Estimate TimeRatio(const TimingRow& a, const TimingRow& b) {
  return AcrossTrials(Quotients(a.samples, b.samples), a);
}

// Of rows that were timed together, the one of the filter `baseline` that `row` is set against: that on the
// same instruction set, or else its fastest. Null if it has none.
const TimingRow* BaselineOf(const TimingRow& row, std::span<const TimingRow> together,
                            std::string_view baseline);

}  // namespace lb
