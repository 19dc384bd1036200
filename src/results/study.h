// The records that judge or say something: published claims, our own targets, and sentences.
#pragma once

#include "results/verdict.h"

namespace lb {

// clang-format off
#define LB_CLAIM(F) \
  F(std::string, study, kName, "threshold, growth or range") \
  F(std::string, claim, kName, "its id") \
  F(double, published, kAny.Required(), "the published figure or bound") \
  F(Estimate, measured, kAny.StoredAs("measured", ""), "the mean over the seeds, with the least and the most") \
  F(Verdict, verdict, kClaimWords, "by the rule in the manual") \
  F(std::string, relation, OneOf("=|<=|>="), "of the measured figure to the published one") \
  F(double, margin, kAmount, "by which a claim may miss and be near") \
  F(std::string, note, kText, "how it was measured, or why it differs") \
  F(std::string, statement, kAny, "the claim as a sentence") \
  F(std::string, unit, kAny, "fraction, if the sentence gives a percentage")

#define LB_TARGET(F) \
  F(std::string, filter, kAny, "our filter, in a target of speed") \
  F(std::string, isa, kText, "its instruction set") \
  F(std::string, op, kAny, "what was timed") \
  F(std::string, mode, kAny, "how it was called") \
  F(uint64_t, budget_bytes, kInBytes, "the size") \
  F(std::string, rival, kAny, "what it is set against") \
  F(std::string, measure, OneOf("speed|time|least|most"), "a ratio of speeds or of times, or another figure with a least or a most") \
  F(double, bound, kAmount, "the least or the most that meets the target") \
  F(Estimate, ratio, kAny, "ours over the rival's, or the figure") \
  F(double, noise, kAmount.In("fraction"), "A/A noise") \
  F(Verdict, verdict, kTargetWords, "met, missed or unclear") \
  F(std::string, note, kAny, "why there is no verdict") \
  F(std::string, hash, kAny, "our filter's hash") \
  F(double, clock_ghz, kPositive.In("GHz"), "as in our filter's timing row") \
  F(double, rival_clock_ghz, kPositive.In("GHz"), "as in the rival's") \
  F(uint64_t, batch, kCount, "our filter's keys per call") \
  F(std::string, topic, kAny, "the study or part that has the target") \
  F(std::string, target, kAny, "what the figure is, with its unit, where there is no rival")

#define LB_FINDING(F) \
  F(std::string, topic, kAny, "the study or command") \
  F(std::string, text, kName, "a sentence") \
  F(std::string, role, kAny.Omitted(), "answer, if it belongs at the top of the report")

#define LB_WARNING(F) F(std::string, text, kName, "a sentence")
// clang-format on

inline constexpr const char* kAnswerRole = "answer";

struct ClaimRow {
  LB_RECORD(ClaimRow, "claim", "", LB_CLAIM)
};

struct TargetRow {
  LB_RECORD(TargetRow, "target", "", LB_TARGET)

  bool WantsMore() const { return measure == "speed" || measure == "least"; }
  // Sets the figure, and the verdict on it.
  TargetRow& Judged(const Estimate& figure) {
    ratio = figure;
    verdict = std::isnan(figure.value) ? Verdict::kNotMeasured
                                       : Judge(figure, WantsMore() ? AtLeast(bound) : AtMost(bound));
    return *this;
  }
};

inline TargetRow JudgeTarget(const std::string& topic, const std::string& what, const Estimate& figure,
                             Bound bound, double noise = NAN) {
  const bool at_most = std::isfinite(bound.most);
  return TargetRow{.measure = at_most ? "most" : "least",
                   .bound = at_most ? bound.most : bound.least,
                   .noise = noise,
                   .topic = topic,
                   .target = what}
      .Judged(figure);
}

struct Finding {
  LB_RECORD(Finding, "finding", "", LB_FINDING)
};

struct Warning {
  LB_RECORD(Warning, "warning", "", LB_WARNING)
};

}  // namespace lb
