// The rows of the studies' and the smaller commands' tables. report/forms.cc says how each table and chart is
// drawn from them.
#pragma once

#include "results/lines.h"
#include "results/timing.h"

namespace lb {

// clang-format off
#define LB_PLACE(F, ...) \
  F(std::string, topic, kName, "the study or command", __VA_ARGS__) \
  F(std::string, table, kName, "which of its tables the row is for")
#define LB_PUBLISHED(F) F(bool, published, kAny, "1 for a published figure, which was not measured")

#define LB_LISTING(F) \
  LB_PLACE(F, "list") \
  F(std::string, name, kAny.Omitted(), "as a flag takes it") \
  F(std::string, values, kAny.Omitted(), "that a parameter may have") \
  F(std::string, fallback, kAny.Omitted().StoredAs("default"), "its default") \
  F(std::string, available, kAny.Omitted(), "whether this CPU has an instruction set") \
  F(std::string, summary, kAny.Omitted(), "what it is") \
  F(std::string, column, kAny.Omitted(), "a column, or the three of an interval") \
  F(std::string, unit, kAny.Omitted(), "its unit, unless it is a count or a text") \
  F(std::string, meaning, kAny.Omitted(), "what it holds")

#define LB_CHECK(F) \
  LB_PLACE(F, "doctor") \
  F(std::string, check, kName, "what was looked at") \
  F(std::string, state, OneOf("ok|warn|n/a"), "ok, warn or n/a") \
  F(std::string, found, kText, "what was seen") \
  F(std::string, mend, kText, "what to do about it")

#define LB_EVIDENCE(F) \
  LB_PLACE(F, "doctor") \
  F(std::string, name, kText, "of the event set, the event, the column or the known loop") \
  F(std::string, code, kAny.Omitted(), "the CPU's family, model and PMU, or an event's type and config") \
  F(std::vector<double>, events, kAmount.Omitted(), "the events' numbers") \
  F(std::vector<double>, counts, kWhole.Omitted(), "a window's raw count of each") \
  F(uint64_t, steps, kCount.Omitted(), "of the loop") \
  F(double, enabled_ns, kAmount.In("ns").Omitted(), "for which the window was open") \
  F(double, running_ns, kAmount.In("ns").Omitted(), "for which it counted") \
  F(std::string, fault, kAny.Omitted(), "why a column was rejected, or a window refused")

#define LB_BREAK_EVEN(F) \
  LB_PLACE(F, "gain") \
  F(std::string, filter, kName, "as in the timing rows") \
  F(std::string, isa, kAny, "the same") \
  F(uint64_t, batch, kCount, "the same") \
  F(uint64_t, keys, kCount, "the same") \
  F(double, bits_per_key, kInBits, "the same") \
  F(Estimate, hit_rate, kShare, "the share of matches up to which the filter pays") \
  F(Estimate, with_build_hit_rate, kShare, "the same, with its build")

#define LB_STUDY_TIMING(F) \
  LB_PLACE(F) \
  F(std::string, setting, kAny.Omitted(), "what else tells it from the other rows, such as a level of a store") \
  F(double, table_bits, kInBits.Omitted(), "of a threshold table, per block") \
  F(double, lines_traced, kInLines.Omitted(), "per lookup") \
  F(uint64_t, walk_lines, kCount.Omitted(), "cache lines in a walk") \
  F(double, transfers_saved, kAny.Omitted(), "by a range filter, per query") \
  F(Estimate, break_even, kAny.In("ns").Omitted(), "the time of a transfer below which that filter stops paying")

#define LB_STUDY_LINES(F) \
  LB_PLACE(F) \
  F(std::string, setting, kAny.Omitted(), "which lookups, or which level of a store") \
  F(double, share, kShare.Omitted(), "of all lookups; or a quotient table's load") \
  F(uint64_t, length, kCount.Omitted(), "a walk's lines, or a stack's layers") \
  F(uint64_t, lines_p99, kCount.Omitted(), "the 99th percentile of a lookup's traced lines")

#define LB_LAYOUT(F) \
  LB_PLACE(F, "threshold") \
  F(std::string, filter, kName, "as --filter takes it") \
  F(std::string, layout, kAny, "the same without the parameter that the table varies") \
  F(uint64_t, keys, kCount, "keys stored, for each seed") \
  F(double, bits_per_key, kInBits, "all the filter's memory") \
  F(double, varied, kAny, "that parameter's value") \
  F(Estimate, table_bits, kInBits, "table bits per block: the mean over the seeds, with the least and the most") \
  F(Estimate, lines, kInLines, "lines per lookup, the same way") \
  F(double, extra_lines, kInLines, "their mean, less two") \
  F(Estimate, fpr, kShare, "the false-positive rate, counted, with the 95% interval across the seeds") \
  F(double, k, kAmount, "bits set per key") \
  F(Estimate, closed_share, kShare, "blocks that turn some keys away") \
  F(double, moved_share, kShare, "lookups whose threshold is not in their own line") \
  F(double, need, kInBits, "table bits per block that the thresholds need on average") \
  F(double, room, kAny.In("bits"), "those that are spare room") \
  F(double, field, kInBits, "those of the field that finds moved thresholds") \
  F(double, outside, kInBits, "those outside the lines") \
  F(double, field_bits, kInBits, "the field's width") \
  F(Estimate, variance, kAny.In("ratio"), "of a line's count of closed blocks, over a binomial's") \
  F(double, variance_expected, kAny.In("ratio"), "the same for sampling without replacement") \
  F(Estimate, one_walk_ns, kAny.In("ns"), "that such a lookup takes longer, on cold lines in a batch") \
  F(double, walk_ns, kAny.In("ns"), "per lookup, that moved thresholds cost") \
  F(double, saved_ns, kAny.In("ns"), "per lookup, that the bits saved on the worst-line table buy in false positives") \
  LB_PUBLISHED(F)

#define LB_TABLE_SUMMARY(F) \
  LB_PLACE(F, "threshold") \
  F(std::string, filter, kName, "as --filter takes it") \
  F(std::string, isa, kAny, "of the times and the lines") \
  F(double, table_bits, kInBits, "per block: the mean over the seeds") \
  F(Estimate, fpr, kShare, "the false-positive rate at 16 bits per key, counted") \
  F(double, lines_model, kInLines, "as in the row of lines") \
  F(double, lines_traced, kInLines, "the same") \
  F(Estimate, lines_confirmed, kInLines, "the same") \
  F(Estimate, lines_added, kInLines, "the same") \
  F(std::string, observed_by, kAny, "the same") \
  F(uint64_t, cache_bytes, kInBytes, "the first size that was timed") \
  F(Estimate, in_cache, kAsRatio, "its time there, over the plain table's") \
  F(uint64_t, memory_bytes, kInBytes, "the last size") \
  F(Estimate, in_memory, kAsRatio, "the same there")

#define LB_GROWTH(F) \
  LB_PLACE(F, "growth") \
  F(std::string, design, kName, "the way to grow") \
  F(uint64_t, keys, kCount, "keys held") \
  F(double, multiple, kAsRatio, "the same, over the forecast") \
  F(Estimate, fpr, kShare, "the false-positive rate, counted") \
  F(double, fpr_model, kAmount.In("fraction"), "the same, by the model") \
  F(double, model_bits, kInBits, "per key, by the published accounting") \
  F(double, allocated_bits, kInBits, "per key, by the real layout") \
  F(double, reads_per_key, kAmount, "keys read back from the store so far, per key held") \
  LB_PUBLISHED(F)

#define LB_GROWN(F) \
  F(uint64_t, peak_bytes, kInBytes, "of all the arrays alive at once") \
  F(uint64_t, rebuilds, kWhole, "from the store") \
  F(std::optional<uint64_t>, next_rebuild_reads, kWhole, "keys that the next will read") \
  F(std::string, finishes, OneOf("yes|no"), "whether a rebuild ends before the next is due") \
  F(double, worst_fpr, kShare, "the highest counted at any checkpoint") \
  F(double, peak_load_rate, kAmount.In("fraction"), "the highest share of all fingerprints in use") \
  F(double, peak_bits, kInBits, "the most model bits per key") \
  F(double, mid_bits, kInBits, "their mean from 8 to 128 times the forecast") \
  F(double, p999_ns, kAmount.In("ns"), "the 99.9th percentile of an insert") \
  F(Estimate, pause_ns, kAny.In("ns"), "the longest insert") \
  F(double, charged_ns, kAmount.In("ns"), "the mean insert, with --read-cost for each read of the store") \
  F(double, charged_pause_ns, kAmount.In("ns"), "the longest, the same way")

#define LB_SPLIT(F) \
  LB_PLACE(F, "range") \
  F(std::string, division, kName, "how the budget is divided among the levels") \
  F(std::string, layout, kAny, "of the filters") \
  F(std::string, workload, kAny, "the keys and queries, or their order of arrival") \
  F(double, budget, kInBits, "per key, on average") \
  F(double, fill, kShare, "of the keys, those inserted so far") \
  F(double, step, kInBits, "more per key, for a level 4 times smaller") \
  F(double, captured, kFraction, "of the transfers that perfect filters would save") \
  F(double, spent, kInBits, "per key, of the budget") \
  F(std::vector<double>, bits_by_level, kInBits, "per key, the top level first") \
  LB_PUBLISHED(F)

#define LB_RANGE_LEVEL(F) \
  LB_PLACE(F, "range") \
  F(uint64_t, level, kCount, "from 1, at the top") \
  F(uint64_t, keys, kCount, "in the level") \
  F(std::string, layout, kAny, "of its filter") \
  F(std::string, parameters, kAny, "that filter, as --filter takes it") \
  F(double, bits_per_key, kInBits, "of the filter") \
  F(uint64_t, bytes, kWhole.In("bytes"), "the same in all") \
  F(double, no_filter, kAmount, "transfers per query with no filter") \
  F(double, cost, kAmount, "with this filter") \
  F(double, perfect, kAmount, "with a perfect filter") \
  F(double, left, kFraction, "of the transfers that a perfect filter would save, those that this one does not") \
  F(Estimate, fpr, kShare, "empty ranges that it passes") \
  F(double, key_share, kShare, "the level's share of the store's keys") \
  F(double, memory_share, kFraction, "and of the filters' memory") \
  F(double, coarse, kInBits, "the length of the coarse prefix: so many of a key's top bits") \
  F(double, fine, kInBits, "and of the fine one") \
  F(std::string, workload, kAny, "the keys and queries")

struct Listing { LB_RECORD(Listing, "listing", "", LB_LISTING) };
struct Check { LB_RECORD(Check, "check", "", LB_CHECK) };
// What `doctor --out` keeps of the counters, so that a fault can be found without the machine.
struct Evidence { LB_RECORD(Evidence, "evidence", "", LB_EVIDENCE) };
struct BreakEvenRow { LB_RECORD(BreakEvenRow, "break_even", "", LB_BREAK_EVEN) };
struct StudyTiming : TimingRow { LB_EXTENDED_RECORD(StudyTiming, "study_timing", "topic table", LB_TIMING, LB_STUDY_TIMING) };
struct StudyLines : LinesRow { LB_EXTENDED_RECORD(StudyLines, "study_lines", "topic table", LB_LINES, LB_STUDY_LINES) };
// A threshold filter, built for several seeds.
struct LayoutRow { LB_RECORD(LayoutRow, "layout", "", LB_LAYOUT) };
struct TableSummary { LB_RECORD(TableSummary, "table_summary", "", LB_TABLE_SUMMARY) };
// A growing filter at one checkpoint, and at its last.
struct GrowthRow { LB_RECORD(GrowthRow, "growth", "", LB_GROWTH) };
struct GrownRow : GrowthRow { LB_EXTENDED_RECORD(GrownRow, "grown", "", LB_GROWTH, LB_GROWN) };
// The range filters of a whole store, and of one of its levels.
struct SplitRow { LB_RECORD(SplitRow, "split", "", LB_SPLIT) };
struct RangeLevelRow { LB_RECORD(RangeLevelRow, "range_level", "", LB_RANGE_LEVEL) };
// clang-format on

}  // namespace lb
