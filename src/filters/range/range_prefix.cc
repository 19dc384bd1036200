#include "filters/range/range_prefix.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "base/sort.h"
#include "filters/block_filter.h"
#include "filters/bloom_rates.h"

namespace lb {
namespace {

constexpr uint64_t kBitsPerCoarsePrefix = 16;
constexpr uint64_t kMostClassicFilterBits = uint64_t{1} << 32;

// A group's bits in each word are one pattern, rotated as BitInLine rotates its first prefix.
void FillLines(const Prefixes& prefixes, const PrefixSet set, uint64_t* words) {
  constexpr size_t kLag = 16;
  std::array<uint64_t, kLag> hashes = {};
  const std::span groups(prefixes.groups);
  for (size_t next = 0; next < groups.size() + kLag; ++next) {
    uint64_t& waiting = hashes[next % kLag];
    if (next >= kLag) {
      const uint64_t hash = waiting;
      const uint64_t pattern = groups[next - kLag].second;
      uint64_t* line = words + FirstBlock(hash, set.size) * kLineWords;
#pragma GCC unroll 8
      for (int i = 0; i < static_cast<int>(kLineWords); ++i) {
        if (i == set.k) break;
        const uint64_t first = BitInLine(hash, 0, i);
        line[first / 64] |= std::rotl(pattern, static_cast<int>(first % 64));
      }
    }
    if (next >= groups.size()) continue;
    waiting = Mix(groups[next].first + set.Salt());
    __builtin_prefetch(words + FirstBlock(waiting, set.size) * kLineWords, 1);
  }
}

void FillClassic(const Prefixes& prefixes, const PrefixSet set, uint64_t* words) {
  for (const auto& [group, pattern] : prefixes.groups) {
    for (uint64_t left = pattern; left != 0; left &= left - 1) {
      EveryBit(PrefixLayout::kClassic, set, group << kGroupBits | std::countr_zero(left),
               [words](uint64_t bit) {
                 words[bit / 64] |= uint64_t{1} << (bit % 64);
                 return true;
               });
    }
  }
}

int BitsAPrefix(double bits, double prefixes, int most) {
  return static_cast<int>(std::clamp<double>(std::round(std::numbers::ln2 * bits / prefixes), 1, most));
}

// Groups arrive whole, so a line that is in use holds one group more than the mean load suggests.
int BestKInLine(const Prefixes& prefixes, uint64_t lines) {
  const double groups = std::max<size_t>(prefixes.groups.size(), 1);
  const double count = std::max<size_t>(prefixes.count, 1);
  return BitsAPrefix(kLineBits, count / lines + count / groups, kLineWords);
}

// The plain lookup: one prefix and one bit at a time.
// `read` is given the address of each byte before it is read.
template <class Read>
bool WalkPrefixes(PrefixLayout layout, const RangePrefixView& view, Range range, Read read) {
  const auto holds = [&](const PrefixSet& set, uint64_t prefix) {
    return EveryBit(layout, set, prefix, [&](uint64_t bit) {
      read(set.data + bit / 8);
      return (set.data[bit / 8] >> (bit % 8) & 1) != 0;
    });
  };
  if (range.low > range.high) return false;
  const int gap = view.coarse.shift - view.fine.shift;
  const uint64_t low = range.low >> view.fine.shift;
  const uint64_t high = range.high >> view.fine.shift;
  if ((high >> gap) - (low >> gap) >= kPrefixLimit) return true;
  for (uint64_t coarse = low >> gap; coarse <= high >> gap; ++coarse) {
    if (!holds(view.coarse, coarse)) continue;
    const uint64_t first = std::max(low, coarse << gap);
    if (high - first >= kPrefixLimit) return true;
    const uint64_t last = std::min(high, first | ((uint64_t{1} << gap) - 1));
    for (uint64_t i = 0; i <= last - first; ++i) {
      if (holds(view.fine, first + i)) return true;
    }
  }
  return false;
}

// The chance that k consecutive words of a line each have a random bit set, over a sample of the lines.
double LineRate(const PrefixSet& set) {
  const uint64_t lines = std::min<uint64_t>(set.size, 1 << 16);
  const auto* words = reinterpret_cast<const uint64_t*>(set.data);
  double sum = 0;
  for (uint64_t first = 0; first < lines * kLineWords; ++first) {
    const uint64_t* line = words + first / kLineWords * kLineWords;
    double all = 1;
    for (int i = 0; i < set.k; ++i) all *= std::popcount(line[(first + i) % kLineWords]) / 64.0;
    sum += all;
  }
  return sum / (lines * kLineWords);
}

class RangePrefix final : public RangeFilter {
 public:
  // The sets come without their data. `counts` are their numbers of prefixes, the coarse first.
  RangePrefix(PrefixLayout layout, const RangePrefixView& view, std::array<uint64_t, 2> counts,
              Allocator& allocator)
      : layout_(layout), view_(view), counts_(counts) {
    coarse_ =
        allocator.Allocate(Classic() ? (view.coarse.size + 63) / 64 * 8 : view.coarse.size * kLineBytes);
    fine_ = Classic() ? coarse_ : allocator.Allocate(view.fine.size * kLineBytes);
    view_.coarse.data = coarse_.data();
    view_.fine.data = fine_.data();
  }

  void Fill(const Prefixes& coarse, const Prefixes& fine) {
    const auto fill = Classic() ? FillClassic : FillLines;
    fill(coarse, view_.coarse, coarse_.As<uint64_t>());
    fill(fine, view_.fine, fine_.As<uint64_t>());
  }

  const void* View() const override { return &view_; }
  LookupKernels RangeLookups(Isa isa) const override { return RangePrefixKernels(isa, layout_); }
  std::optional<int> K() const override { return view_.fine.k; }

  std::optional<bool> RangeReference(uint64_t low, uint64_t high) const override {
    return WalkPrefixes(layout_, view_, {low, high}, [](const uint8_t* /*byte*/) {});
  }

  // The classic kernel tests a few prefixes ahead of the plain walk, so it reads more than that does.
  std::optional<double> RangeLines(std::span<const Range> ranges) const override {
    if (Classic()) return std::nullopt;
    size_t lines = 0;
    for (const Range range : ranges) {
      std::set<uintptr_t> read;
      WalkPrefixes(layout_, view_, range,
                   [&](const uint8_t* byte) { read.insert(reinterpret_cast<uintptr_t>(byte) / kLineBytes); });
      lines += read.size();
    }
    return static_cast<double>(lines) / ranges.size();
  }

  std::vector<Region> Memory() const override {
    if (Classic()) return {{"prefixes", coarse_.data(), coarse_.size()}};
    return {{"coarse", coarse_.data(), coarse_.size()}, {"fine", fine_.data(), fine_.size()}};
  }

  std::vector<Region> Regions() const override {
    std::vector<Region> regions = Memory();
    if (!Modelled()) return regions;
    regions[0].lines = Classic() ? ClassicPrefixLines() : 1;
    if (!Classic()) regions[1].lines = CoarseRate();
    return regions;
  }

  std::optional<double> PredictedRate() const override {
    return Modelled() ? std::optional(CoarseRate() * WrongRate(view_.fine) + SharedRate()) : std::nullopt;
  }

  // Such a range has a stored coarse prefix, so only the fine ones can stop it. A group's rotations are
  // random, which makes their rate the same for any pattern of keys.
  double RateAmongKeys(uint64_t length) const override {
    const double prefix_length = std::ldexp(1, view_.fine.shift);
    const double prefixes = 1 + (length - 1) / prefix_length;
    if (prefixes > kPrefixLimit) return 1;
    const double absent = std::max(std::ldexp(counts_[0], view_.coarse.shift) - counts_[1], 1.0);
    const double shares_a_prefix = counts_[1] * (prefix_length - 1) / absent;
    return std::min(prefixes * WrongRate(view_.fine) + shares_a_prefix, 1.0);
  }
  int DroppedBits() const override { return view_.fine.shift; }

  std::map<std::string, std::string> Chosen() const override {
    return {{"layout", Classic() ? "classic" : "cache-line"},
            {"coarse-shift", std::to_string(view_.coarse.shift)},
            {"fine-shift", std::to_string(view_.fine.shift)}};
  }

  std::vector<uint64_t> Shape() const override {
    const auto& [coarse, fine, hashed] = view_;
    return {coarse.size,          uint64_t(coarse.k), uint64_t(coarse.shift),
            counts_[0],           fine.size,          uint64_t(fine.k),
            uint64_t(fine.shift), counts_[1],         hashed};
  }

 private:
  bool Hashed() const override { return view_.hashed; }
  bool Classic() const { return layout_ == PrefixLayout::kClassic; }

  // The chances that a key has a stored coarse prefix, and that it has a stored fine one.
  double CoarseShare() const { return std::ldexp(counts_[0], view_.coarse.shift - 64); }
  double SharedRate() const { return std::ldexp(counts_[1], view_.fine.shift - 64); }
  // The models take a prefix that is not stored to be a stranger to those that are: in no group of theirs,
  // and one of very many.
  bool Modelled() const {
    constexpr double kRare = 1e-4;
    return SharedRate() < kRare && (CoarseShare() < kRare || CoarseShare() == 1);
  }

  double Filled() const { return ClassicFill(counts_[0] + counts_[1], view_.fine.size, view_.fine.k); }
  double WrongRate(const PrefixSet& set) const {
    return Classic() ? std::pow(Filled(), set.k) : LineRate(set);
  }
  double CoarseRate() const { return CoarseShare() + (1 - CoarseShare()) * WrongRate(view_.coarse); }

  // A key goes on to its next bit while they are set, and that may lie in a line that it has read.
  double ClassicPrefixLines() const {
    const double other_line = 1 - 1 / std::ceil(static_cast<double>(view_.fine.size) / kLineBits);
    double lines = 0;
    double next = 1;
    for (int bit = 0; bit < 2 * view_.fine.k; ++bit) {
      lines += next;
      next *= other_line * (bit < view_.coarse.k && CoarseShare() == 1 ? 1 : Filled());
    }
    return lines;
  }

  PrefixLayout layout_;
  RangePrefixView view_;
  std::array<uint64_t, 2> counts_;
  Buffer coarse_;
  Buffer fine_;
};

PrefixLayout LayoutOf(const Settings& settings) {
  return settings.Text("layout") == "classic" ? PrefixLayout::kClassic : PrefixLayout::kCacheLine;
}

// The longest coarse prefixes that 32 keys share, on average, so that they take little of the budget.
int BestCoarseShift(std::span<const uint64_t> sorted_keys, int fine_shift) {
  std::array<size_t, 65> parting = {};  // neighbours, by the least shift that makes them equal
  for (size_t i = 1; i < sorted_keys.size(); ++i)
    ++parting[std::bit_width(sorted_keys[i] ^ sorted_keys[i - 1])];
  int shift = 63;
  for (size_t count = 1 + parting[64]; shift > fine_shift + 1; --shift) {
    if ((count += parting[shift]) > std::max<size_t>(sorted_keys.size() / 32, 1)) break;
  }
  return shift;
}

void CheckShifts(const Settings& settings) {
  if (settings.Text("coarse-shift") != "best" &&
      settings.Integer("coarse-shift") <= settings.Integer("fine-shift")) {
    throw BadInput("range-prefix: coarse-shift must be above fine-shift");
  }
}

std::unique_ptr<Filter> BuildFromKeys(const Settings& settings, const BuildRequest& request) {
  const PrefixLayout layout = LayoutOf(settings);
  const uint64_t lines = BlocksInBudget(request.budget_bytes, kLineBytes);
  if (lines < 2) throw BadInput("64 bytes hold no range-prefix filter; the least is 128");
  const std::vector<uint64_t> keys = SortedDistinct({request.keys.values.begin(), request.keys.values.end()});
  const int fine = settings.Integer("fine-shift");
  const int coarse = settings.Text("coarse-shift") == "best" ? BestCoarseShift(keys, fine)
                                                             : settings.Integer("coarse-shift");
  return BuildRangePrefix(layout, Prefixes(keys, coarse), Prefixes(keys, fine), lines * kLineBits,
                          request.allocator, request.keys.form == KeyForm::kHashed);
}

std::unique_ptr<Filter> RestoreRangePrefix(const Settings& settings, std::span<const uint64_t> shape,
                                           Allocator& allocator) {
  RequireShape(shape.size() == 9 && shape[6] < shape[2] && shape[2] < 64 && shape[8] < 2);
  const bool classic = LayoutOf(settings) == PrefixLayout::kClassic;
  RequireShape(!classic || (shape[0] == shape[4] && shape[1] == shape[5]));
  const auto set = [&](size_t at) {
    RequireShape(shape[at] - 1 < (classic ? kMostClassicFilterBits : kMaxBlocks) &&
                 shape[at + 1] - 1 < uint64_t(classic ? kMostClassicBits : kLineWords));
    return PrefixSet{nullptr, shape[at], static_cast<int>(shape[at + 1]), static_cast<int>(shape[at + 2])};
  };
  return std::make_unique<RangePrefix>(LayoutOf(settings), RangePrefixView{set(0), set(4), shape[8] == 1},
                                       std::array{shape[3], shape[7]}, allocator);
}

}  // namespace

// Without a branch: at the useful lengths, about every other key starts a new prefix or group.
Prefixes::Prefixes(std::span<const uint64_t> sorted_keys, int by) : shift(by) {
  if (sorted_keys.empty()) return;
  size_t last = 0;
  count = 1;
  for (size_t i = 1; i < sorted_keys.size(); ++i) {
    const uint64_t changed = (sorted_keys[i] ^ sorted_keys[i - 1]) >> by;
    count += changed != 0;
    last += changed >> kGroupBits != 0;
  }
  groups.resize(last + 1);
  last = 0;
  uint64_t before = sorted_keys[0] >> by >> kGroupBits;
  uint64_t pattern = 0;
  for (const uint64_t key : sorted_keys) {
    const uint64_t prefix = key >> by;
    const bool same = prefix >> kGroupBits == before;
    pattern = (pattern & -static_cast<uint64_t>(same)) | uint64_t{1} << (prefix % 64);
    groups[last += !same] = {before = prefix >> kGroupBits, pattern};
  }
}

std::unique_ptr<RangeFilter> BuildRangePrefix(PrefixLayout layout, const Prefixes& coarse,
                                              const Prefixes& fine, uint64_t bits, Allocator& allocator,
                                              bool hashed) {
  RangePrefixView view = {{.shift = coarse.shift}, {.shift = fine.shift}, hashed};
  if (layout == PrefixLayout::kClassic) {
    if (bits == 0) return nullptr;
    if (bits > kMostClassicFilterBits) {
      throw BadInput(fmt::format("{} bytes are too many for layout=classic; the most is 512 MiB", bits / 8));
    }
    view.coarse.size = view.fine.size = bits;
    view.coarse.k = view.fine.k =
        BitsAPrefix(bits, std::max<size_t>(coarse.count + fine.count, 1), kMostClassicBits);
  } else {
    const uint64_t lines = bits / kLineBits;
    if (lines < 2) return nullptr;
    view.coarse.size =
        std::clamp<uint64_t>((coarse.count * kBitsPerCoarsePrefix + kLineBits - 1) / kLineBits, 1, lines / 2);
    view.fine.size = lines - view.coarse.size;
    view.coarse.k = BestKInLine(coarse, view.coarse.size);
    view.fine.k = BestKInLine(fine, view.fine.size);
  }
  auto filter = std::make_unique<RangePrefix>(layout, view, std::array<uint64_t, 2>{coarse.count, fine.count},
                                              allocator);
  filter->Fill(coarse, fine);
  return filter;
}

Design RangePrefixDesign() {
  return {.name = "range-prefix",
          .summary = "range filter: Bloom filters of the keys' prefixes at a coarse and a fine length",
          .parameters =
              {{"layout",
                "cache-line",
                "one Bloom filter, or 64 neighbouring prefixes to a line",
                {"classic", "cache-line"}},
               {"coarse-shift", "best", "low bits of a key that a coarse prefix drops", {"best"}, 1, 63},
               {"fine-shift", "0", "the same for a fine prefix", {}, 0, 62}},
          .build = BuildFromKeys,
          .restore = RestoreRangePrefix,
          .check = CheckShifts,
          .answers_ranges = true,
          .build_bytes_per_key = 25};
}

}  // namespace lb
