// Real filters, built once for each seed, and the figures that are read off them.
#pragma once

#include <functional>
#include <map>
#include <valarray>

#include "base/progress.h"
#include "bench/studies/claims.h"
#include "filters/threshold/table_plan.h"
#include "results/tables.h"

namespace lb::threshold {

// Keys, at 16 bits each. With 64-bit blocks these make about 2,000, 16,000 and 124,500 blocks.
inline constexpr uint64_t kSmall = 8192;
inline constexpr uint64_t kMiddle = 65536;
inline constexpr uint64_t kLarge = 524288;
inline constexpr std::pair<const char*, uint64_t> kSizes[] = {
    {"small", kSmall}, {"middle", kMiddle}, {"large", kLarge}};

// The values of z along which every table is built.
inline constexpr std::array<const char*, 7> kZs = {"0", "0.25", "0.5", "0.75", "1", "1.5", "2"};

// What is kept of one built filter.
struct Built {
  TablePlan plan;    // of its table, if it has one
  double lines = 0;  // a lookup: the mean over a lookup of every block
  double rate = NAN;
  int k = 0;

  double Bits() const { return plan.BitsPerBlock(); }
  double ClosedShare() const { return 1.0 * plan.accounts.closed / plan.blocks; }
  // Of the lookups of closed blocks.
  double MovedShare() const { return 1.0 * plan.accounts.moved / plan.accounts.closed; }
  double SpillingShare() const { return 1.0 * plan.accounts.spilling_lines / plan.table.line_count; }
  double Walk() const { return 1.0 * plan.accounts.walked_lines / plan.accounts.carried; }
  double LongestQueue() const { return plan.accounts.longest_queue; }
  double FieldWidth() const {
    return plan.table.field_bits[kAhead] + plan.table.field_bits[kQueued] + plan.table.field_bits[kOffset];
  }

  // Where a block's bits go; the four add up to Bits. Room is all of a line that its field and its mean need
  // leave.
  double Need() const { return 1 + 4 * ClosedShare(); }
  double Field() const { return FieldWidth() / plan.table.per_line; }
  double Outside() const { return plan.BitsOutsideLines() / plan.blocks; }
  double Room() const { return Bits() - Need() - Field() - Outside(); }

  // Of a line's closed count, over Cp(1 - p).
  double VarianceRatio() const {
    return plan.accounts.count_variance / (plan.table.per_line * ClosedShare() * (1 - ClosedShare()));
  }
};

// One value a seed.
using Sample = std::valarray<double>;
inline Estimate Spread(const Sample& sample) { return RangeOfSeeds(sample); }
inline double Mean(const Sample& sample) { return Spread(sample).value; }

// The bits at which a curve of (lines, bits), by falling lines, reads no more than `lines`. Between two
// points it is straight in the logarithm of the lines above two. NaN if it never reads so few.
double BitsAtLines(std::span<const std::pair<double, double>> curve, double lines);

class SeededBuilds {
 public:
  using Figure = std::function<double(const Built&)>;

  // No filter gets more than `most_keys`. Advances `progress` by one for each build of that size.
  SeededBuilds(uint64_t first_seed, size_t seeds, uint64_t most_keys, Progress& progress)
      : first_seed_(first_seed), seeds_(seeds), most_keys_(most_keys), progress_(progress) {}

  size_t Seeds() const { return seeds_; }
  uint64_t MostKeys() const { return most_keys_; }
  // `filter` is as --filter takes it.
  Sample Of(const std::string& filter, const Figure& figure, uint64_t keys = kLarge, uint64_t bits = 16);
  Sample Bits(const std::string& filter, uint64_t keys = kLarge) { return Of(filter, &Built::Bits, keys); }
  Sample Lines(const std::string& filter, uint64_t keys = kLarge) { return Of(filter, &Built::lines, keys); }
  // The false-positive rate, counted on the large filter of `bits` per key.
  Sample Rates(const std::string& filter, uint64_t bits = 16);
  // A table's bits along its own z, at each seed's `lines`. `table` ends where "z=" can follow.
  Sample BitsAt(const std::string& table, const Sample& lines);

  // All that is known of a filter, for one of the study's tables. `layout` ends where `varied` can follow.
  LayoutRow Row(const char* table, const std::string& layout, const std::string& varied = "",
                uint64_t keys = kLarge, uint64_t bits = 16);

 private:
  const std::vector<Built>& Builds(const std::string& filter, uint64_t keys, uint64_t bits, bool rated);

  uint64_t first_seed_;
  size_t seeds_;
  uint64_t most_keys_;
  Progress& progress_;
  std::map<std::tuple<std::string, uint64_t, uint64_t>, std::vector<Built>> built_;
};

}  // namespace lb::threshold
