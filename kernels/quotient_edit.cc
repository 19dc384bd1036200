// Quotient inserts and deletes, and the sequential pass that doubles a table.
#include <utility>

#include "kernels/quotient.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/quotient_edit.cc"
#include <hwy/foreach_target.h>

#include "kernels/quotient-inl.h"

LB_BEFORE_KERNELS();
namespace lb::HWY_NAMESPACE::quotient_edit {
namespace {

// A block's bits, edited through words that never overlap, so that each store forwards to the next load.
// The words end with the block: a packed block's start after its offset.
class BlockBits {
 public:
  HWY_INLINE BlockBits(const QuotientView& view, uint64_t block)
      : words_(view.data + block * view.format.bytes + view.format.bytes % 8),
        lead_(view.format.bytes % 8 * 8) {}

  HWY_INLINE void PutBit(uint32_t bit, bool value) const {
    bit -= lead_;
    Blend(bit / 64, uint64_t{1} << (bit % 64), value ? ~uint64_t{0} : 0);
  }

  HWY_INLINE void Put(uint32_t bit, uint32_t width, uint64_t value) const {
    bit -= lead_;
    const uint32_t shift = bit % 64;
    Blend(bit / 64, LowBits(width) << shift, value << shift);
    Blend((bit + width - 1) / 64, LowBits(width) >> 1 >> (63 - shift), value >> 1 >> (63 - shift));
  }

  // Puts `value` at bit `first`, moving what lay from there to `last` up by its width, over the field at
  // `last`.
  HWY_INLINE void Push(uint32_t first, uint32_t last, uint32_t width, uint64_t value) const {
    const uint32_t top = last - lead_ + width - 1;
    uint32_t shift = (first - lead_) % 64;
    for (uint32_t word = (first - lead_) / 64;; ++word, shift = 0) {
      const uint64_t from = ~LowBits(shift);
      const uint64_t old = Load(word) & from;
      const uint64_t moved = (old << width) | (value << shift);
      if (word == top / 64) return Blend(word, from & (~uint64_t{0} >> (63 - top % 64)), moved);
      Blend(word, from, moved);
      value = (old >> (64 - width)) | (value >> 1 >> (63 - shift));
    }
  }

  // The reverse: moves the fields after `first`, as far as that at `last`, down by their width, and puts
  // `value` at `last`.
  HWY_INLINE void Pull(uint32_t first, uint32_t last, uint32_t width, uint64_t value) const {
    const uint32_t top = last - lead_ + width - 1;
    uint64_t from = ~LowBits((first - lead_) % 64);
    for (uint32_t word = (first - lead_) / 64; word != top / 64; ++word, from = ~uint64_t{0}) {
      Blend(word, from, (Load(word) >> width) | (Load(word + 1) << (64 - width)));
    }
    Blend(top / 64, from & (~uint64_t{0} >> (63 - top % 64)), Load(top / 64) >> width);
    Put(last, width, value);
  }

 private:
  HWY_INLINE uint64_t Load(uint32_t word) const { return Untraced{}.Read<uint64_t>(0, words_ + 8 * word); }
  HWY_INLINE void Blend(uint32_t word, uint64_t mask, uint64_t bits) const {
    const uint64_t old = Load(word);
    const uint64_t blended = old ^ ((old ^ bits) & mask);
    std::memcpy(words_ + 8 * word, &blended, 8);
  }

  uint8_t* words_;
  uint32_t lead_;
};

using Reader = Runs<Untraced>;
constexpr Untraced kAccess;

// The first slot from `slot` on that no run covers; past the spill if there is none.
HWY_INLINE uint64_t FirstFree(const Reader& runs, uint64_t slot) {
  while (slot < runs.view.slots + runs.view.spill) {
    const Place place = runs.PlaceOf(slot);
    const uint64_t after = runs.After(place.block, place.slot + 1);
    if (after <= slot) break;
    slot = after;
  }
  return slot;
}

// Moves the slots from `place` up by one, as far as `free`, and fills the gap.
HWY_INLINE void PushSlot(const Reader& runs, Place place, Place free, uint64_t remainder, bool ends) {
  const QuotientFormat& format = runs.view.format;
  const auto push = [&](uint32_t last) HWY_ATTR {
    const BlockBits bits(runs.view, place.block);
    bits.Push(format.RemainderBit(place.slot), format.RemainderBit(last), format.r, remainder);
    bits.Push(format.EndBit(place.slot), format.EndBit(last), 1, ends);
  };
  for (; place.block != free.block; place = {place.block + 1, 0}) {
    const Place last{place.block, format.slots - 1};
    const uint64_t next_remainder = runs.Remainder(last);
    const bool next_ends = runs.Ends(last);
    push(last.slot);
    remainder = next_remainder;
    ends = next_ends;
  }
  push(free.slot);
}

HWY_INLINE bool InsertOne(const QuotientView& view, Fingerprint print) {
  const QuotientFormat& format = view.format;
  const Reader runs{view, kAccess};
  const Place home = runs.PlaceOf(print.quotient);
  uint64_t slot = runs.Start(print.quotient);
  const bool has_run = runs.Occupied(home);
  // Most keys find their own slot free.
  if (slot + has_run == print.quotient) {
    const BlockBits bits(view, home.block);
    bits.Put(format.RemainderBit(home.slot), format.r, print.remainder);
    bits.PutBit(format.EndBit(home.slot), true);
    bits.PutBit(format.OccupiedBit(home.slot), true);
    return true;
  }
  bool ends = !has_run;
  for (; !ends && runs.Remainder(runs.PlaceOf(slot)) <= print.remainder; ++slot)
    ends = runs.Ends(runs.PlaceOf(slot));

  const uint64_t free = FirstFree(runs, slot);
  if (free >= view.slots + view.spill) return false;
  PushSlot(runs, runs.PlaceOf(slot), runs.PlaceOf(free), print.remainder, ends);
  if (has_run && ends) {
    const Place former_end = runs.PlaceOf(slot - 1);
    BlockBits(view, former_end.block).PutBit(format.EndBit(former_end.slot), false);
  }
  BlockBits(view, home.block).PutBit(format.OccupiedBit(home.slot), true);
  for (uint64_t block = format.BlockOf(free); block > home.block; --block) {
    uint8_t& offset = view.data[block * format.bytes];
    offset += offset != kSaturatedOffset;
  }
  return true;
}

// Moves the slots after `place`, as far as `last`, down by one, and frees `last`.
HWY_INLINE void PullSlot(const Reader& runs, Place place, Place last) {
  const QuotientFormat& format = runs.view.format;
  const auto pull = [&](uint32_t top, uint64_t remainder, bool ends) HWY_ATTR {
    const BlockBits bits(runs.view, place.block);
    bits.Pull(format.RemainderBit(place.slot), format.RemainderBit(top), format.r, remainder);
    bits.Pull(format.EndBit(place.slot), format.EndBit(top), 1, ends);
  };
  while (place.block != last.block) {
    const Place next{place.block + 1, 0};
    pull(format.slots - 1, runs.Remainder(next), runs.Ends(next));
    place = next;
  }
  pull(last.slot, 0, false);
}

HWY_INLINE bool RemoveOne(const QuotientView& view, Fingerprint print) {
  const QuotientFormat& format = view.format;
  const Reader runs{view, kAccess};
  const Place home = runs.PlaceOf(print.quotient);
  if (!runs.Occupied(home)) return false;
  const uint64_t start = runs.Start(print.quotient);
  uint64_t slot = start;
  for (; runs.Remainder(runs.PlaceOf(slot)) != print.remainder; ++slot) {
    if (runs.Ends(runs.PlaceOf(slot))) return false;
  }
  // Everything moves down until a slot is free or starts a run that is at home.
  Place last = runs.PlaceOf(slot);
  for (uint64_t end = slot + 1, after = 0; (after = runs.After(last.block, last.slot + 1)) > end;
       end = after) {
    last = runs.PlaceOf(after - 1);
  }
  const bool ends = runs.Ends(runs.PlaceOf(slot));
  PullSlot(runs, runs.PlaceOf(slot), last);
  if (ends && slot == start) {
    BlockBits(view, home.block).PutBit(format.OccupiedBit(home.slot), false);
  } else if (ends) {
    const Place new_end = runs.PlaceOf(slot - 1);
    BlockBits(view, new_end.block).PutBit(format.EndBit(new_end.slot), true);
  }
  for (uint64_t block = home.block + 1; block <= last.block; ++block) {
    uint8_t& offset = view.data[block * format.bytes];
    offset = offset != kSaturatedOffset
                 ? offset - 1
                 : std::min<uint64_t>(runs.After(block - 1, format.slots) - block * format.slots,
                                      kSaturatedOffset);
  }
  return true;
}

template <bool kInsert>
size_t Edit(const QuotientView& shared, Keys keys) {
  constexpr size_t kAhead = 8;
  const QuotientView view = shared;  // a copy, which stores to the table cannot alias
  const QuotientFormat& format = view.format;
  Fingerprint prints[kAhead];
  const auto locate = [&](size_t i) HWY_ATTR {
    prints[i % kAhead] = view.FingerprintOf(HashOf(keys.values[i], keys.form));
    prints[i % kAhead].remainder |= view.aged_ones & 1;
    const Place home = Reader{view, kAccess}.PlaceOf(prints[i % kAhead].quotient);
    const uint8_t* block = view.data + home.block * format.bytes;
    __builtin_prefetch(block, 1);
    // One insert in five shifts slots into the next line.
    __builtin_prefetch(block + (format.IsLine() ? kLineBytes : format.RemainderBit(home.slot) / 8), 1);
  };
  for (size_t i = 0; i < std::min(kAhead, keys.size()); ++i) locate(i);
  for (size_t i = 0; i < keys.size(); ++i) {
    const Fingerprint print = prints[i % kAhead];
    if (i + kAhead < keys.size()) locate(i + kAhead);
    if (!(kInsert ? InsertOne(view, print) : RemoveOne(view, print))) return i;
  }
  return keys.size();
}

// Adds fingerprints in order, after all that the table holds.
class Appender {
 public:
  HWY_INLINE Appender(const QuotientView& view, uint64_t first_quotient)
      : runs_{view, kAccess}, next_(runs_.Start(first_quotient)), last_(runs_.PlaceOf(next_)) {}

  HWY_INLINE void Add(Fingerprint print) {
    const QuotientView& view = runs_.view;
    const QuotientFormat& format = view.format;
    // A slot's end bit is known only with the fingerprint after it.
    BlockBits(view, last_.block).PutBit(format.EndBit(last_.slot), started_ && print.quotient != quotient_);
    const uint64_t slot = std::max(next_, print.quotient);
    const Place home = runs_.PlaceOf(print.quotient);
    last_ = runs_.PlaceOf(slot);
    BlockBits(view, last_.block).Put(format.RemainderBit(last_.slot), format.r, print.remainder);
    BlockBits(view, home.block).PutBit(format.OccupiedBit(home.slot), true);
    next_ = slot + 1;
    quotient_ = print.quotient;
    started_ = true;
    for (uint64_t block = last_.block; block > home.block; --block) {
      view.data[block * format.bytes] = std::min<uint64_t>(next_ - block * format.slots, kSaturatedOffset);
    }
  }

  HWY_INLINE uint64_t Next() const { return next_; }

  HWY_INLINE void Finish() const {
    if (started_) BlockBits(runs_.view, last_.block).PutBit(runs_.view.format.EndBit(last_.slot), true);
  }

 private:
  Reader runs_;
  uint64_t next_;
  Place last_;
  uint64_t quotient_ = 0;
  bool started_ = false;
};

// Calls `visit(print, ends_run)` for the runs of blocks `first` to `last - 1`.
template <class Visit>
HWY_INLINE void ForEachPrint(const QuotientView& view, uint64_t first, uint64_t last, const Visit& visit) {
  const QuotientFormat& format = view.format;
  const Reader runs{view, kAccess};
  uint64_t slot = runs.After(first, 0);
  for (uint64_t block = first; block < last; ++block) {
    for (uint32_t done = 0; done < format.slots; done += 64) {
      uint64_t occupied = runs.Read(block, QuotientFormat::kOccupiedByte + done / 8);
      if (format.slots - done < 64) occupied &= LowBits(format.slots - done);
      // One turn a slot, not a run: run lengths would defeat the branch predictor.
      for (; occupied != 0; ++slot) {
        const uint64_t quotient = block * format.slots + done + __builtin_ctzll(occupied);
        slot = std::max(slot, quotient);
        const Place place = runs.PlaceOf(slot);
        const bool ends = runs.Ends(place);
        occupied &= occupied - ends;
        visit(Fingerprint{quotient, runs.Remainder(place)}, ends);
      }
    }
  }
}

void Split(const QuotientView& shared_from, const QuotientView& shared_to, uint64_t first, uint64_t last) {
  const QuotientView from = shared_from;
  const QuotientView to = shared_to;
  Appender appender(to, 2 * first * from.format.slots);
  ForEachPrint(from, first, last, [&](Fingerprint print, bool /*ends*/) HWY_ATTR {
    appender.Add(
        {2 * print.quotient + (print.remainder >> to.format.r), print.remainder & LowBits(to.format.r)});
  });
  appender.Finish();
}

uint64_t SplitAged(const QuotientView& shared_from, const QuotientView& shared_to) {
  const QuotientView from = shared_from;
  const QuotientView to = shared_to;
  const uint32_t r = to.format.r;
  const uint64_t spent = uint64_t{1} << (r - 1);
  Appender appender(to, 0);
  std::vector<uint64_t> run;  // each entry as the new quotient's low bit and the new remainder
  uint64_t taken = 0;
  bool copied = false;
  bool fits = true;
  ForEachPrint(from, 0, from.format.BlockOf(from.slots - 1) + 1, [&](Fingerprint print, bool ends) HWY_ATTR {
    if (HWY_UNLIKELY(print.remainder == spent)) {
      run.insert(run.end(), {spent, 3 * spent});
      copied = true;
    } else {
      run.push_back(2 * print.remainder);
    }
    if (!ends) return;
    if (HWY_UNLIKELY(std::exchange(copied, false))) std::sort(run.begin(), run.end());
    for (const uint64_t entry : run) {
      fits &= appender.Next() < to.slots + to.spill;
      if (fits) appender.Add({2 * print.quotient + (entry >> r), entry & LowBits(r)});
    }
    taken += run.size();
    run.clear();
  });
  appender.Finish();
  return fits ? taken : 0;
}

QuotientEditor Editor() { return {&Edit<true>, &Edit<false>, &Split, &SplitAged}; }

}  // namespace
}  // namespace lb::HWY_NAMESPACE::quotient_edit
LB_AFTER_KERNELS();

#if HWY_ONCE
namespace lb {
QuotientEditor QuotientEditorFor(Isa isa) { return LB_DISPATCH(isa, quotient_edit::Editor)(); }
}  // namespace lb
#endif
