// Published claims as data, and how every study judges them.
#pragma once

#include <span>

#include "results/study.h"

namespace lb {

struct Claim {
  enum Kind : uint8_t { kFigure, kAtMost, kAtLeast };

  std::string id;         // "growth.stack.layers"
  std::string published;  // as printed, for its digits count: "11.60"; "68%" is the fraction 0.68
  // A sentence in which {} stands for the published figure, and then any note on it.
  std::string text;
  Kind kind = kFigure;
  double margin = 0.05;  // for "near", as a share of the published figure
  // Where the digits or a share would mislead ("about 700"; a published 0), in the figure's own unit:
  std::optional<double> rounding;         // how far it may have been rounded
  std::optional<double> absolute_margin;  // replaces `margin`
  bool by_construction = false;
};

// Marks a claim whose figure is fixed by the study's own setting. It can miss, but never counts as holding.
inline Claim ByConstruction(Claim claim) {
  claim.by_construction = true;
  return claim;
}

// The mean, between the least and the most. Nothing, if any seed gave no value.
Estimate RangeOfSeeds(std::span<const double> by_seed);

// By the rule in docs/results.md.
ClaimRow JudgeClaim(const std::string& study, const Claim& claim, const Estimate& measured);
ClaimRow JudgeClaim(const std::string& study, const Claim& claim, std::span<const double> by_seed);

}  // namespace lb
