#include "filters/threshold/table.h"

#include <deque>

namespace lb {
namespace {

// Into bits that are still zero.
void PutBits(uint8_t* bytes, uint64_t first, uint64_t value) {
  bytes += first / 8;
  for (value <<= first % 8; value != 0; value >>= 8) *bytes++ |= value;
}

void PutNibble(uint8_t* values, uint64_t index, uint8_t value) {
  values[index / 2] |= value << (index % 2 * 4);
}

}  // namespace

ThresholdTable::ThresholdTable(const TablePlan& plan, Allocator& allocator) : plan_(plan) {
  std::ranges::transform(plan.RegionBytes(), memory_.begin(),
                         [&](size_t bytes) { return allocator.Allocate(bytes); });
  plan_.table.lines = memory_[0].data();
  plan_.table.reserve = memory_[1].data();
  plan_.table.overflow = memory_[2].data();
  plan_.table.groups = memory_[3].data();
}

void ThresholdTable::Fill(std::span<const uint8_t> thresholds, const ClosedBits& closed) {
  const TableView& table = plan_.table;
  if (table.plain_bits == 0) return FillSplit(thresholds, closed);
  for (uint64_t block = 0; block < thresholds.size(); ++block) {
    const uint64_t line = table.line_of(block);
    const uint64_t first = (block - line * table.per_line) * table.plain_bits;
    // By a word that holds the whole code, so that no branch depends on it.
    const uint64_t byte = std::min(first / 32 * 4, kLineBytes - 8);
    uint64_t word = 0;
    std::memcpy(&word, table.lines + line * kLineBytes + byte, 8);
    word |= static_cast<uint64_t>(thresholds[block] & (table.Levels() - 1)) << (first - 8 * byte);
    std::memcpy(table.lines + line * kLineBytes + byte, &word, 8);
  }
}

void ThresholdTable::FillSplit(std::span<const uint8_t> thresholds, const ClosedBits& closed) {
  const TableView table = plan_.table;
  std::deque<uint8_t> queue;
  uint64_t overflowed = 0;
  RouteLines(plan_, closed, [&](uint64_t index, const LineRoute& route) {
    uint8_t* line = table.lines + index * kLineBytes;
    const auto own = thresholds.subspan(index * table.per_line);
    const size_t blocks = std::min<size_t>(own.size(), table.per_line);
    std::array<uint8_t, kLineBits> values;
    uint32_t count = 0;
    for (size_t first = 0; first < blocks; first += 8) {
      uint32_t bits = 0;
      for (size_t i = first; i < std::min(first + 8, blocks); ++i) {
        values[count] = own[i];
        count += own[i] < kSplitLevels;
        bits |= (own[i] < kSplitLevels) << (i - first);
      }
      line[first / 8] = bits;
    }
    for (const TableField field : {kAhead, kQueued, kOffset})
      PutBits(line, table.FieldStart(field), route.fields[field]);
    for (uint32_t i = 0; i < route.from_queue; ++i, queue.pop_front()) values[count++] = queue.front();

    const uint64_t group = index / table.group_lines;
    if (plan_.Groups() != 0 && index % table.group_lines == 0) memory_[3].As<uint32_t>()[group] = overflowed;
    const uint8_t* value = values.data();
    for (uint32_t i = 0; i < std::min(count, table.room); ++i)
      PutNibble(line, table.FirstValue() + i, *value++);
    for (uint32_t i = 0; i < route.to_queue; ++i) queue.push_back(*value++);
    for (uint32_t i = 0; i < route.to_reserve; ++i) {
      PutNibble(table.reserve, group * table.stride + route.fields[kOffset] + i, *value++);
    }
    for (uint32_t i = 0; i < route.to_overflow; ++i) PutNibble(table.overflow, overflowed++, *value++);
  });
  for (const uint8_t value : queue) PutNibble(table.overflow, overflowed++, value);
}

uint32_t ThresholdTable::Threshold(uint64_t block) const {
  const TableView& table = plan_.table;
  const uint8_t* line = table.lines + block / table.per_line * kLineBytes;
  const uint32_t place = block % table.per_line;
  if (table.plain_bits != 0) {
    const uint32_t code = LineBits(line, place * table.plain_bits, table.plain_bits);
    return code == 0 ? table.Levels() : code;
  }
  if (!BitAt(line, place)) return kSplitLevels;
  const uint32_t rank = CountBits(line, place);
  if (rank < table.room) return Nibble(line, table.FirstValue() + rank);
  return MovedValue(table, block / table.per_line, rank - table.room);
}

// MovedValue's places rise with the rank, so it is enough to follow each line's last value of either kind.
void ThresholdTable::Check() const {
  const TableView& table = plan_.table;
  if (table.plain_bits != 0) return;
  const uint64_t overflow_room = 2 * memory_[2].size();
  uint64_t later_room = overflow_room;
  for (uint64_t index = table.line_count; index-- > 0;) {
    const uint8_t* line = table.lines + index * kLineBytes;
    const uint64_t count = CountBits(line, table.per_line);
    if (count <= table.room) {
      later_room += table.room - count;
      continue;
    }
    RequireBody(table.spill != Spill::kNone);
    const uint64_t surplus = count - table.room;
    const uint64_t queued =
        table.spill == Spill::kCarry ? surplus : std::min(surplus, FieldOf(table, line, kQueued));
    RequireBody(queued == 0 || FieldOf(table, line, kAhead) + queued <= later_room);
    if (queued == surplus) continue;
    uint64_t end = FieldOf(table, line, kOffset) + surplus - queued;
    if (plan_.Groups() != 0) {
      if (end <= table.stride) continue;
      end += memory_[3].As<uint32_t>()[index / table.group_lines] - table.stride;
    }
    RequireBody(end <= overflow_room);
  }
}

std::vector<Region> ThresholdTable::Regions() const {
  const TableAccounts& books = plan_.accounts;
  const std::array<const char*, 4> names = {"table", "reserve", "overflow", "groups"};
  const std::array<uint64_t, 4> reads = {plan_.blocks + books.walked_lines, books.reserve_values,
                                         books.overflow_values, books.group_reads};
  std::vector<Region> regions;
  for (size_t i = 0; i < names.size(); ++i) {
    if (memory_[i].size() == 0) continue;
    regions.push_back(
        {names[i], memory_[i].data(), memory_[i].size(), static_cast<double>(reads[i]) / plan_.blocks});
  }
  return regions;
}

}  // namespace lb
