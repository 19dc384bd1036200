// The project's targets as data: what to run for them, and how the rows are judged.
#pragma once

#include "bench/harness/plan.h"
#include "results/study.h"

namespace lb {

// One of our filters against a rival, both timed in the same rounds.
struct SpeedTarget {
  enum Rival : uint8_t {
    kFilter,       // `rival`, on the same instruction set
    kFloor,        // `rival`, on its fastest instruction set
    kPeer,         // the peer's fastest design whose rate may be within 3% of ours, or below it
    kScalar,       // the same filter's scalar kernel
    kLongBatches,  // the same kernel in batches of 4,096, where ours has batches of 32
  };

  std::string op;
  Mode mode = Mode::kBatch;
  bool large = false;  // far beyond the caches, and not in L2
  std::vector<std::string> filters;
  std::string isa;  // those whose name starts so; if empty, all that have vectors
  Rival kind = kFilter;
  std::string rival;
  Bound bound;  // at least this many times its speed, or at most this many times its time
  double bits_per_key = 16;
  bool folded = false;  // ours hash with `fold`, and not `mix`
};

// The quick ones leave out the scalar kernels, and beyond the caches all but the one-line filters' lookups.
std::vector<SpeedTarget> SpeedTargets(bool quick);

// The targets that one plan can serve: they share their op, size, bits per key and hash, and in cache their
// way of calling.
std::vector<std::vector<SpeedTarget>> TargetsByPlan(const std::vector<SpeedTarget>& targets);

// Fills in the filters, but for the peer's, and the job, the instruction sets, the modes and the batches.
Plan PlanFor(std::span<const SpeedTarget> targets, Plan base);

// `peer` names the peer's designs. `rows` are all that the targets' plan gave.
std::vector<TargetRow> JudgeTargets(std::span<const SpeedTarget> targets, std::span<const TimingRow> rows,
                                    std::span<const std::string> peer);

// The floor's best row against the filter or peer that comes nearest to it in batches. It is missed only if
// every row of the floor is beaten.
std::vector<TargetRow> JudgeFloor(std::span<const TimingRow> rows);

// The two of the peer's designs that were fastest, for each of the targets' filters that they are accurate
// enough to rival.
std::vector<std::string> FastestOfPeer(std::span<const SpeedTarget> targets, std::span<const TimingRow> rows,
                                       std::span<const std::string> peer);

// Time and working memory per key, from builds at several numbers of keys.
Records BuildScaling(const std::vector<TimingRow>& builds);

// The targets for false positives and lines per lookup, which need no clock.
Records AccuracyTargets(const KeySource& source);

}  // namespace lb
