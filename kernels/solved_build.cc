// Gauss-Jordan elimination with one line's system in each lane, so that it has no branch to mispredict.
#include "kernels/solved.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/solved_build.cc"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::solved_build {
namespace {

constexpr size_t kMostLanes = hn::MaxLanes(D64());

// `x` XOR `y` in the lanes where `a` and `b` share a bit, and `x` in the others.
HWY_INLINE V64 XorWhere(V64 a, V64 b, V64 x, V64 y) {
#if LB_AVX512
  return V64{_mm512_mask_xor_epi64(x.raw, _mm512_test_epi64_mask(a.raw, b.raw), x.raw, y.raw)};
#else
  return hn::Xor(x, hn::IfThenZeroElse(hn::Eq(hn::And(a, b), Splat(0)), y));
#endif
}

HWY_INLINE V64 LowestBit(V64 x) { return hn::And(x, hn::Sub(Splat(0), x)); }

// An equation is kParts 64-bit parts, with the row at the bottom and the fingerprint at the top.
template <size_t kParts>
class Systems {
 public:
  HWY_INLINE explicit Systems(const SolvedFormat& format) : format_(format) {}

  // Takes no more lines than lanes.
  HWY_INLINE void Solve(const uint64_t* hashes, std::span<const uint32_t> starts, uint8_t* lines) {
    const size_t count = starts.size() - 1;
    depth_ = 0;
    for (size_t lane = 0; lane < count; ++lane) depth_ = std::max(depth_, starts[lane + 1] - starts[lane]);
    depth_ = std::min(depth_, format_.Columns());
    // A hash of 0 is the equation 0 = 0, which pads the shorter systems.
    std::memset(equations_[0], 0, depth_ * sizeof(Lanes));
    for (size_t lane = 0; lane < count; ++lane) {
      const uint32_t taken = std::min(depth_, starts[lane + 1] - starts[lane]);
      for (uint32_t i = 0; i < taken; ++i) equations_[0][i][lane] = hashes[starts[lane] + i];
    }
    for (uint32_t i = 0; i < depth_; ++i) MakeEquation(i);

    // The equations after a contradiction go in too, which does no harm: their keys are turned away.
    V64 fitting = Splat(depth_);
    for (uint32_t i = 0; i < depth_; ++i) {
      fitting = hn::IfThenElse(hn::And(Eliminate(i), Below(Splat(i), fitting)), Splat(i), fitting);
    }
    WriteWords(lines, count);
    alignas(kLineBytes) Lanes fit;
    Put(fitting, fit);
    for (size_t lane = 0; lane < count; ++lane) {
      const size_t misfit = starts[lane] + fit[lane];
      format_.SetThreshold(lines + lane * kLineBytes,
                           misfit < starts[lane + 1] ? SolvedLevel(hashes[misfit]) + 1 : 0);
    }
  }

 private:
  using Lanes = uint64_t[kMostLanes];
  static constexpr size_t kLast = kParts - 1;

  static HWY_INLINE V64 Get(const Lanes& lanes) { return hn::Load(D64(), lanes); }
  static HWY_INLINE void Put(V64 value, Lanes& lanes) { hn::Store(value, D64(), lanes); }
  HWY_INLINE V64 Columns(size_t part) const { return Splat(format_.ColumnMask() >> (64 * part)); }

  HWY_INLINE void MakeEquation(uint32_t i) {
    const V64 hash = Get(equations_[0][i]);
    V64 row = SpreadLanes(hash);
    if constexpr (kParts == 2) {
      Put(hn::And(row, Columns(0)), equations_[0][i]);
      row = hn::ShiftRight<kSolvedSkippedBits>(SpreadLanes(row));
    }
    const V64 tag = hn::ShiftLeft<32>(MulLow32(hash, Splat(kSolvedLevels)));
    Put(hn::Or(hn::And(row, Columns(kLast)), hn::And(tag, Splat(~uint64_t{0} << (64 - format_.bits)))),
        equations_[kLast][i]);
  }

  // Clears the first column of equation `i` from all the others. True where it has none, and reads 0 = 1.
  HWY_INLINE M64 Eliminate(uint32_t i) {
    const uint32_t depth = depth_;
    const V64 low = Get(equations_[0][i]);
    const V64 high = Get(equations_[kLast][i]);
    const V64 pivot = hn::And(LowestBit(low), Columns(0));
    V64 pivots = pivot;
    if constexpr (kParts == 1) {
      for (uint32_t k = 0; k < depth; ++k) {
        const V64 other = Get(equations_[0][k]);
        Put(XorWhere(other, pivot, other, low), equations_[0][k]);
      }
    } else {
      const V64 high_pivot =
          hn::IfThenElseZero(hn::Eq(pivot, Splat(0)), hn::And(LowestBit(high), Columns(1)));
      pivots = hn::Or(pivot, high_pivot);
      for (uint32_t k = 0; k < depth; ++k) {
        const V64 other_low = Get(equations_[0][k]);
        const V64 other_high = Get(equations_[1][k]);
        const V64 shared = hn::OrAnd(hn::And(other_low, pivot), other_high, high_pivot);
        Put(XorWhere(shared, shared, other_low, low), equations_[0][k]);
        Put(XorWhere(shared, shared, other_high, high), equations_[1][k]);
      }
      Put(high, equations_[1][i]);
      Put(high_pivot, pivots_[1][i]);
    }
    Put(low, equations_[0][i]);
    Put(pivot, pivots_[0][i]);
    return hn::AndNot(hn::Eq(high, Splat(0)), hn::Eq(pivots, Splat(0)));
  }

  // With the free columns at 0, each pivot's column is its equation's fingerprint.
  HWY_INLINE void WriteWords(uint8_t* lines, size_t count) const {
    const SolvedFormat format = format_;
    alignas(kLineBytes) Lanes words[kSolvedMostBits][kParts];
    for (uint32_t word = 0; word < format.bits; ++word) {
      const V64 bit = Splat(uint64_t{1} << (64 - format.bits + word));
      for (size_t part = 0; part < kParts; ++part) {
        V64 sum = Splat(0);
        for (uint32_t i = 0; i < depth_; ++i)
          sum = XorWhere(Get(equations_[kLast][i]), bit, sum, Get(pivots_[part][i]));
        Put(sum, words[word][part]);
      }
    }
    // Word by word, since the packed fields of one line share bytes and each write would wait for the last.
    for (uint32_t word = 0; word < format.bits; ++word) {
      for (size_t lane = 0; lane < count; ++lane) {
        const __uint128_t high = kParts == 2 ? words[word][kLast][lane] : 0;
        format.SetWord(lines + lane * kLineBytes, word, high << 64 | words[word][0][lane]);
      }
    }
  }

  alignas(kLineBytes) Lanes equations_[kParts][kSolvedMostColumns];
  Lanes pivots_[kParts][kSolvedMostColumns];
  SolvedFormat format_;
  uint32_t depth_ = 0;  // the equations in the longest system
};

template <size_t kParts>
void SolveInParts(const SolvedFormat& format, const uint64_t* hashes, std::span<const uint32_t> starts,
                  uint8_t* lines) {
  Systems<kParts> systems(format);
  for (size_t line = 0; line + 1 < starts.size(); line += hn::Lanes(D64())) {
    systems.Solve(hashes, starts.subspan(line, std::min(hn::Lanes(D64()) + 1, starts.size() - line)),
                  lines + line * kLineBytes);
  }
}

void SolveAll(const SolvedFormat& format, const uint64_t* hashes, std::span<const uint32_t> starts,
              uint8_t* lines) {
  (format.Columns() + format.bits <= 64 ? SolveInParts<1> : SolveInParts<2>)(format, hashes, starts, lines);
}

}  // namespace
}  // namespace lb::HWY_NAMESPACE::solved_build
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
void SolveLines(Isa isa, const SolvedFormat& format, const uint64_t* hashes, std::span<const uint32_t> starts,
                uint8_t* lines) {
  LB_DISPATCH(isa, solved_build::SolveAll)(format, hashes, starts, lines);
}
}  // namespace lb
#endif
