#include "filters/growing/quotient_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/random.h"
#include "filters/room.h"
#include "filters/sample.h"

namespace lb {
namespace {

// Reads a table a field at a time, sharing only the format with the kernels.
class PlainReader {
 public:
  explicit PlainReader(const QuotientView& view) : view_(view), format_(view.format) {}

  bool Occupied(uint64_t slot) const { return Bit(slot, format_.OccupiedBit(slot % format_.slots)); }
  bool Ends(uint64_t slot) const { return Bit(slot, format_.EndBit(slot % format_.slots)); }
  uint64_t Remainder(uint64_t slot) const {
    const uint32_t first = format_.RemainderBit(slot % format_.slots);
    uint64_t window = 0;
    std::memcpy(&window, view_.data + BlockStart(slot) + format_.WindowByte(first), 8);
    return (window >> (first - 8 * format_.WindowByte(first))) & ((uint64_t{1} << format_.r) - 1);
  }

  uint64_t RunStart(uint64_t quotient) const {
    uint64_t first = quotient - quotient % format_.slots;
    while (Offset(first) == kSaturatedOffset) first -= format_.slots;
    uint64_t runs = 0;
    for (uint64_t earlier = first; earlier < quotient; ++earlier) runs += Occupied(earlier);
    uint64_t slot = first + Offset(first);
    for (; runs != 0; ++slot) runs -= Ends(slot);
    return std::max(slot, quotient);
  }

  // Visits the fingerprints in order. Throws BadInput unless the table is as inserts would leave it.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    uint64_t slot = 0;  // the first past the runs so far
    for (uint64_t quotient = 0; quotient < view_.Blocks() * format_.slots; ++quotient) {
      slot = std::max(slot, quotient);
      RequireBody(quotient % format_.slots != 0 ||
                  Offset(quotient) == std::min<uint64_t>(slot - quotient, kSaturatedOffset));
      if (!Occupied(quotient)) {
        RequireBody(slot != quotient || !Ends(slot));
        continue;
      }
      uint64_t before = 0;
      do {
        RequireBody(quotient < view_.slots && slot < view_.slots + view_.spill);
        const uint64_t remainder = Remainder(slot);
        RequireBody(remainder >= std::exchange(before, remainder));
        visit(Fingerprint{quotient, remainder});
      } while (!Ends(slot++));
    }
  }

  // A lookup needs the offset, occupied bits and ends of each block from its own to its run's last, and
  // eight bytes from each remainder of the run that the first such load leaves out.
  size_t Lines(uint64_t quotient) const {
    uint64_t lines = 0;
    uint64_t unread = 0;  // the first line not yet counted; loads go forwards
    const auto read = [&](uint64_t slot, uint32_t byte, uint32_t bytes) {
      const uint64_t first = BlockStart(slot) + byte;
      const uint64_t end = (first + bytes - 1) / kLineBytes + 1;
      lines += end - std::min(end, std::max(unread, first / kLineBytes));
      unread = std::max(unread, end);
    };
    const auto read_block = [&](uint64_t slot) { read(slot, 0, format_.ends_byte + 8 * format_.words); };
    read_block(quotient);
    if (!Occupied(quotient)) return lines;
    const uint64_t start = RunStart(quotient);
    uint64_t last = start;
    while (!Ends(last)) ++last;
    // The kernels take a packed block's last slot for the next block's first.
    const uint64_t reach = format_.IsLine() || last - quotient != 63 - quotient % 64 ? last : last + 1;
    const bool one_load = last - start < format_.window_slots && BlockStart(reach) == BlockStart(quotient);
    for (uint64_t slot = quotient; slot <= (one_load ? start : last); ++slot) {
      read_block(slot);
      if (slot >= start) read(slot, format_.WindowByte(format_.RemainderBit(slot % format_.slots)), 8);
    }
    if (reach != last) read(reach, 0, 8);
    return lines;
  }

 private:
  uint64_t BlockStart(uint64_t slot) const { return slot / format_.slots * format_.bytes; }
  uint32_t Offset(uint64_t slot) const { return view_.data[BlockStart(slot)]; }
  bool Bit(uint64_t slot, uint32_t bit) const {
    return ((view_.data[BlockStart(slot) + bit / 8] >> (bit % 8)) & 1) != 0;
  }

  const QuotientView& view_;
  const QuotientFormat& format_;
};

// Over every quotient of a small table, and a sample of a large one's.
double MeanLines(const QuotientView& view) {
  const uint64_t samples = std::min<uint64_t>(view.slots, 16384);
  Random random(view.slots);
  size_t lines = 0;
  for (uint64_t i = 0; i < samples; ++i) {
    lines += PlainReader(view).Lines(samples == view.slots ? i : random.Below(view.slots));
  }
  return static_cast<double>(lines) / static_cast<double>(samples);
}

bool CanDouble(const QuotientShape& shape) {
  return shape.remainder_bits > 1 && 2 * shape.slots <= kMaxQuotientSlots;
}

QuotientShape Doubled(QuotientShape shape) {
  shape.slots *= 2;
  --shape.remainder_bits;
  return shape;
}

}  // namespace

// Random keys overrun the last slot by k with a chance of about exp(-2k(1 - load)), so this spill
// overflows once in 10^14 tables. A doubling never needs more of it than the table before did.
QuotientView QuotientShape::ViewOf(uint8_t* data) const {
  const QuotientFormat format(block, remainder_bits);
  return {format, slots, static_cast<uint64_t>(std::ceil(16 / (1 - load))), data, aged ? format.ones : 0};
}

QuotientTable::QuotientTable(const QuotientShape& shape, Buffer first, GrowingMemory memory, Isa isa,
                             Doubling doubling, uint64_t keys, int doublings, AgedTally tally)
    : shape_(shape),
      array_(std::move(first)),
      view_(shape.ViewOf(array_.data())),
      memory_(std::move(memory)),
      editor_(QuotientEditorFor(isa)),
      doubling_(doubling),
      count_(keys),
      doublings_(doublings),
      tally_(tally),
      next_view_(view_) {}

std::vector<Region> QuotientTable::Regions() const {
  std::vector<Region> regions = Memory();
  regions.front().lines = MeanLines(view_);
  return regions;
}

std::vector<Region> QuotientTable::Memory() const {
  std::vector<Region> regions = {{"blocks", array_.data(), array_.size()}};
  if (IsDoubling()) regions.push_back({"doubled", next_.data(), next_.size(), 0});
  return regions;
}

std::optional<bool> QuotientTable::Reference(uint64_t hash) const {
  const auto [quotient, remainder] = view_.FingerprintOf(hash);
  const PlainReader table(view_);
  if (!table.Occupied(quotient)) return false;
  for (uint64_t slot = table.RunStart(quotient);; ++slot) {
    const uint64_t held = table.Remainder(slot);
    const int ignored = shape_.aged ? std::countr_zero(held) + 1 : 0;
    if (held >> ignored == remainder >> ignored) return true;
    if (table.Ends(slot)) return false;
  }
}

std::optional<double> QuotientTable::PredictedRate() const { return -std::expm1(-Rate()); }

std::optional<double> QuotientTable::RateByContents() const {
  if (shape_.aged) return std::nullopt;
  const PlainReader table(view_);
  const auto distinct_remainders = [&](uint64_t quotient) {
    if (!table.Occupied(quotient)) return 0;
    int distinct = 1;
    for (uint64_t slot = table.RunStart(quotient); !table.Ends(slot); ++slot)
      distinct += table.Remainder(slot) != table.Remainder(slot + 1);
    return distinct;
  };
  return std::ldexp(MeanOfFirstCells(view_.slots, distinct_remainders), -static_cast<int>(view_.format.r));
}

std::vector<uint64_t> QuotientTable::Shape() const {
  if (shape_.aged) return {shape_.remainder_bits, shape_.slots, count_, tally_.copies, tally_.weight};
  return {shape_.remainder_bits, shape_.slots, count_};
}

std::map<std::string, std::string> QuotientTable::Chosen() const {
  return {{"r", std::to_string(shape_.remainder_bits + (shape_.aged ? 0 : doublings_))}};
}

void QuotientTable::CheckBody() const {
  uint64_t count = 0;
  uint64_t weight = 0;
  PlainReader(view_).ForEach([&](Fingerprint print) {
    RequireBody(!shape_.aged || print.remainder != 0);
    ++count;
    weight += print.remainder & -print.remainder;
  });
  RequireBody(count == count_ + tally_.copies && (!shape_.aged || weight == tally_.weight));
}

double QuotientTable::Fingerprints() const {
  return static_cast<double>(shape_.slots << shape_.remainder_bits);
}

uint64_t QuotientTable::LastCapacity() const {
  QuotientShape last = shape_;
  while (CanDouble(last)) last = Doubled(last);
  return last.Capacity();
}

uint64_t QuotientTable::RebuildReads(double ceiling) const {
  return std::max(count_, std::min(static_cast<uint64_t>(ceiling * Fingerprints()), LastCapacity()));
}

void QuotientTable::Insert(Keys keys) {
  while (keys.size() != 0) {
    const uint64_t taken = count_ + tally_.copies;
    if (!IsDoubling() && taken >= shape_.Capacity()) {
      shape_.aged ? DoubleAged() : StartDoubling();
      continue;
    }
    const Keys part = keys.Slice(0, IsDoubling() ? 1 : std::min(keys.size(), shape_.Capacity() - taken));
    Put(view_, part, count_);
    if (IsDoubling()) {
      const uint64_t quotient = view_.FingerprintOf(HashOf(part.values[0], part.form)).quotient;
      if (uint64_t copies = 0; view_.format.BlockOf(quotient) < cursor_) Put(next_view_, part, copies);
      MoveBlocks(std::max(64 / view_.format.slots, 1U));
    }
    keys = keys.Slice(part.size(), keys.size() - part.size());
  }
}

void QuotientTable::Delete(Keys keys) {
  if (IsDoubling()) MoveBlocks(view_.Blocks());
  const size_t removed = editor_.remove(view_, keys);
  count_ -= removed;
  RequireDeleted("quotient", removed, keys.size());
}

void QuotientTable::Merge(const Filter& other) {
  const auto& from = dynamic_cast<const QuotientTable&>(other);
  if (from.shape_.slots << from.shape_.remainder_bits != shape_.slots << shape_.remainder_bits) {
    throw BadInput(fmt::format("a union needs the same slots x 2^r, not {} x 2^{} and {} x 2^{}",
                               shape_.slots, shape_.remainder_bits, from.shape_.slots,
                               from.shape_.remainder_bits));
  }
  std::vector<uint64_t> hashes;  // the least that give its fingerprints
  const QuotientView& view = from.view_;
  PlainReader(view).ForEach([&](Fingerprint print) {
    const __uint128_t scaled = __uint128_t{print.quotient << view.format.r | print.remainder}
                               << (64 - view.format.r);
    hashes.push_back((scaled + view.slots - 1) / view.slots);
  });
  // In order, they would crowd the table's start before its load called for a doubling.
  std::ranges::shuffle(hashes, Random(0));
  Insert({hashes, KeyForm::kHashed});
}

void QuotientTable::Expect(Keys keys) const {
  for (const uint64_t key : keys.values) {
    const uint64_t block = view_.format.BlockOf(view_.FingerprintOf(HashOf(key, keys.form)).quotient);
    for (const size_t next : {size_t{0}, kLineBytes})
      __builtin_prefetch(view_.data + block * view_.format.bytes + next, 1);
  }
}

void QuotientTable::Put(const QuotientView& view, Keys keys, uint64_t& count) {
  const size_t taken = editor_.insert(view, keys);
  count += taken;
  if (shape_.aged) tally_.weight += taken;
  if (taken == keys.size()) return;
  throw Failure(
      fmt::format("quotient: the last runs have filled the {} slots past the table's end, after {} keys; "
                  "repeated or badly hashed keys do that",
                  view.spill, count));
}

void QuotientTable::StartDoubling() {
  if (!CanDouble(shape_)) {
    throw Failure(fmt::format(
        "quotient: cannot grow past {0} keys, as {1}; its rate is {2:.3g}%, and a rebuild "
        "would read {0} keys from the store",
        count_,
        shape_.remainder_bits == 1 ? "no remainder bit is left to double with" : "2^31 slots are the most",
        100 * *PredictedRate()));
  }
  next_ = memory_.Allocate(Doubled(shape_).Bytes());
  shape_ = Doubled(shape_);
  next_view_ = shape_.ViewOf(next_.data());
  cursor_ = 0;
  ++doublings_;
  MoveBlocks(doubling_ == Doubling::kAtOnce ? view_.Blocks() : 1);
}

void QuotientTable::DoubleAged() {
  // Past that, copies would fill each new table sooner than keys do.
  const bool spent = Rate() > shape_.load / 2;
  QuotientShape doubled = shape_;
  doubled.slots *= 2;
  if (spent || doubled.slots > kMaxQuotientSlots) {
    throw Failure(fmt::format(
        "quotient-aged: cannot grow past {} keys, as {}", count_,
        spent ? "its fingerprints are too short; give it a larger r" : "2^31 slots are the most"));
  }
  const Buffer next = memory_.Allocate(doubled.Bytes());
  const uint64_t taken = editor_.split_aged(view_, doubled.ViewOf(next.data()));
  if (taken < count_)
    throw Failure(
        "quotient-aged: the last runs would pass the table's end; repeated or badly hashed keys do that");
  tally_ = {taken - count_, 2 * tally_.weight};
  shape_ = doubled;
  array_ = next;
  view_ = shape_.ViewOf(array_.data());
  ++doublings_;
}

void QuotientTable::MoveBlocks(uint64_t count) {
  const uint64_t home_blocks = view_.format.BlockOf(view_.slots - 1) + 1;
  const uint64_t first = std::exchange(cursor_, std::min(cursor_ + count, home_blocks));
  editor_.split(view_, next_view_, first, cursor_);
  if (cursor_ != home_blocks) return;
  array_ = std::exchange(next_, {});
  view_ = next_view_;
}

}  // namespace lb
