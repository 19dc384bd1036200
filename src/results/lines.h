// The records of `lines`, and of the counters' calibration.
#pragma once

#include "results/fields.h"
#include "results/verdict.h"

namespace lb {

enum class Accounting : uint8_t { kNotJudged, kAgrees, kExtra, kFewer, kUnconfirmed, kWrong };
inline constexpr Domain kAccountingWords = OneOf("agrees|extra|fewer|unconfirmed|wrong");
inline std::string Word(Accounting verdict) { return WordIn(kAccountingWords, static_cast<size_t>(verdict)); }

// clang-format off
#define LB_LINES(F) \
  F(std::string, filter, kName, "the filter, as --filter named it") \
  F(std::string, isa, kName, "the kernel's instruction set") \
  F(uint64_t, keys, kCount, "keys stored") \
  F(double, table_bits_per_block, kInBits, "a threshold table's size") \
  F(double, lines_model, kAmount.In("lines"), "lines per lookup, by the design's model") \
  F(Estimate, lines_traced, kInLines, "lines that the kernel's own source loads or prefetches") \
  F(Estimate, lines_observed, kInLines, "lines that the hardware moved for a cold lookup") \
  F(Estimate, lines_control, kInLines, "the same for a loop that only reads as many lines") \
  F(std::string, observed_by, OneOf("pmu|probe"), "counters, or the flush-and-reload probe") \
  F(Accounting, verdict, kAccountingWords, "agrees, extra, fewer, unconfirmed or wrong") \
  F(std::string, reason, kText, "for any verdict but agrees") \
  F(double, lines_far, kInLines, "observed lines far from every traced line") \
  F(double, untraced_share, kShare, "lookups that load from a page which their trace omits") \
  F(std::optional<uint64_t>, longest_walk, kWhole, "the most lines of one lookup") \
  F(std::vector<double>, line_shares, kAmount, "the shares of lookups that read 0, 1, 2, ... lines") \
  F(double, lines_far_small, kInLines, "lines_far, in a copy of 32 KiB") \
  F(uint64_t, bytes, kInBytes, "the filter's memory") \
  F(std::string, kernel, kAny, "the kernel's variant") \
  F(double, l1_expected, kInLines, "L1 misses per lookup that the sizes predict") \
  F(double, l2_expected, kInLines, "the same for L2") \
  F(double, l3_expected, kInLines, "the same for L3") \
  F(Counts, counts, kAmount.StoredAs("counters"), "pmu, or why there are no counts; the counts follow it") \
  F(Estimate, lines_confirmed, kInLines, "of the traced lines, those that the hardware was seen to deliver") \
  F(Estimate, lines_added, kInLines, "lines delivered that the trace does not name") \
  F(Estimate, walk_traced, kInLines, "traced lines beyond the design's shortest lookup") \
  F(Estimate, walk_confirmed, kInLines, "of those, the lines seen to arrive because of the walk") \
  F(Estimate, walk_observed, kInLines, "all the lines that walks add, the prefetchers' included") \
  F(Estimate, lines_unasked, kInLines, "control: traced lines that seemed to arrive when no lookup was made") \
  F(Estimate, walk_unasked, kInLines, "control: a walk's lines that arrive for a lookup which does not walk") \
  F(std::string, observed_in, kAny, "where arrivals were seen: L1, or any cache") \
  F(std::string, traced_by, OneOf("kernel|author"), "the kernel's own loads, or a plug-in author's list") \
  F(std::string, op, kAny, "lookup or range") \
  F(double, loads_per_line, kAmount, "traced loads and prefetches for each traced line")

#define LB_CALIBRATION(F) \
  F(std::string, counter, kName, "the counter's column") \
  F(Record, readings, kAny, "its count a step in each known loop over lines") \
  F(double, own_loop, kAmount, "the same in the loop that is there for it alone") \
  F(std::string, verdict, kAny, "usable, or why not")
// clang-format on

// The shares of the traced lines, and of a walk's, that may go unconfirmed.
inline constexpr double kLinesTolerance = 0.02;
inline constexpr double kWalkTolerance = 0.1;
// The share that may seem to arrive with no lookup made.
inline constexpr double kUnaskedTolerance = 0.1;

struct LinesRow {
  LB_RECORD(LinesRow, "lines",
            "filter isa keys table_bits_per_block lines_model lines_traced lines_observed lines_control "
            "observed_by verdict reason",
            LB_LINES)

  bool Wrong() const { return verdict == Accounting::kWrong; }
  bool Traced() const { return !std::isnan(lines_traced.value); }
  // Both are judged on the very lookups that were traced, so the trace's own interval plays no part.
  Verdict LinesArrived() const {
    if (Judge(lines_unasked, AtMost(kUnaskedTolerance * lines_traced.value)) != Verdict::kHolds)
      return Verdict::kUnclear;
    return Judge(lines_confirmed, Within(kLinesTolerance * lines_traced.value, lines_traced.value));
  }
  Verdict WalkArrived() const {
    return Judge(walk_confirmed, Within(kWalkTolerance * walk_traced.value, walk_traced.value));
  }
};

struct CalibrationRow {
  LB_RECORD(CalibrationRow, "calibration",
            "counter resident one_line two_lines prefetched pair sweep own_loop verdict", LB_CALIBRATION)
};

}  // namespace lb
