#include "filters/threshold/table_plan.h"

#include <cmath>
#include <numeric>

#include "base/random.h"

namespace lb {
namespace {

// A reserve holds this many times its group's mean spill, and so stays about a fifth empty.
constexpr double kReserveMargin = 1.25;

constexpr uint64_t DivideUp(uint64_t x, uint64_t unit) { return (x + unit - 1) / unit; }
constexpr uint64_t Over(uint64_t x, uint64_t limit) { return x - std::min(x, limit); }

TablePlan PlanWorst(const TableOptions& options, const ClosedBits& closed) {
  for (uint32_t per_line = kLineBits;; --per_line) {
    const uint32_t room = (kLineBits - per_line) / 4;
    uint32_t fullest = 0;
    for (uint64_t line = 0; line * per_line < closed.Blocks() && fullest <= room; ++line) {
      fullest = std::max(fullest, closed.InLine(line, per_line));
    }
    if (fullest <= room) return BarePlan(options, closed.Blocks(), per_line, fullest);
  }
}

// The most blocks whose closed bits and room fit in a line beside `field_bits`.
TablePlan PlanRoom(const TableOptions& options, const ClosedBits& closed, uint32_t field_bits) {
  const double share = static_cast<double>(closed.Closed()) / closed.Blocks();
  for (uint32_t per_line = (kLineBits - field_bits) / (1 + 4 * share) + 1;; --per_line) {
    const double room = std::ceil(per_line * share + options.z * std::sqrt(per_line * share * (1 - share)));
    if (per_line + field_bits + 4 * room <= kLineBits)
      return BarePlan(options, closed.Blocks(), per_line, room);
  }
}

void KeepBooks(TablePlan& plan, const ClosedBits& closed) {
  std::array<uint64_t, 3> all = {};
  plan.accounts = RouteLines(plan, closed, [&](uint64_t /*line*/, const LineRoute& route) {
    for (size_t i = 0; i < all.size(); ++i) all[i] |= route.fields[i];
  });
  for (size_t i = 0; i < all.size(); ++i) plan.table.field_bits[i] = std::bit_width(all[i]);
}

// Wider fields mean shorter lines and so other values in the fields: the narrowest that suffice are searched
// for.
TablePlan PlanSpilling(const TableOptions& options, const ClosedBits& closed) {
  const uint32_t published = options.published_offset ? std::bit_width(4 * closed.Blocks() - 1) : 0;
  TablePlan plan;
  for (uint32_t field_bits = published;; ++field_bits) {
    const TablePlan next = PlanRoom(options, closed, field_bits);
    if (next.table.per_line != plan.table.per_line) KeepBooks(plan = next, closed);
    if (plan.table.FieldStart(kOffset) + plan.table.field_bits[kOffset] <= plan.table.per_line + field_bits)
      break;
  }
  if (options.published_offset) plan.table.field_bits[kOffset] = published;
  if (options.spill == Spill::kReserve) {
    const double groups = std::max(static_cast<double>(plan.table.line_count) / options.group_lines, 1.0);
    plan.table.stride = std::ceil(kReserveMargin * plan.accounts.moved / groups);
    KeepBooks(plan, closed);
  }
  return plan;
}

// The free room in the `cap` lines after each line in turn.
class RoomAhead {
 public:
  RoomAhead(const TablePlan& plan, const ClosedBits& closed) : plan_(plan), closed_(closed) {
    for (uint64_t line = 0; line < std::min<uint64_t>(plan.cap, plan.table.line_count); ++line)
      room_ += Free(line);
  }

  uint64_t After(uint64_t line) { return room_ += Free(line + plan_.cap) - Free(line); }

 private:
  uint64_t Free(uint64_t line) const {
    return line < plan_.table.line_count ? Over(plan_.table.room, closed_.InLine(line, plan_.table.per_line))
                                         : 0;
  }

  const TablePlan& plan_;
  const ClosedBits& closed_;
  uint64_t room_ = 0;
};

}  // namespace

ClosedBits::ClosedBits(std::span<const uint8_t> thresholds, uint32_t levels)
    : blocks_(thresholds.size()), words_(blocks_ / 64 + 1) {
  for (uint64_t first = 0; first < blocks_; first += 64) {
    uint64_t word = 0;
    for (uint64_t i = std::min(first + 64, blocks_); i-- > first;) word = 2 * word + (thresholds[i] < levels);
    words_[first / 64] = word;
  }
  Index();
}

ClosedBits::ClosedBits(uint64_t blocks, double share) : blocks_(blocks), words_(blocks / 64 + 1) {
  // Each binary digit of the chance, the last first, halves the chance so far and adds its own.
  constexpr int kDigits = 12;
  const int chance = std::min<int>(std::ceil(share * (1 << kDigits)), (1 << kDigits) - 1);
  Random random(0);
  for (uint64_t& word : words_) {
    for (int digit = 0; digit < kDigits; ++digit)
      word = ((chance >> digit) & 1) != 0 ? word | random() : word & random();
  }
  Index();
}

void ClosedBits::Index() {
  before_.resize(words_.size());
  for (size_t i = 1; i < words_.size(); ++i) before_[i] = before_[i - 1] + std::popcount(words_[i - 1]);
}

uint64_t TablePlan::Groups() const {
  return table.spill == Spill::kGrouped || table.spill == Spill::kReserve
             ? DivideUp(table.line_count, table.group_lines)
             : 0;
}

std::array<size_t, 4> TablePlan::RegionBytes() const {
  const auto whole_lines = [](uint64_t bits) { return DivideUp(bits, kLineBits) * kLineBytes; };
  return {table.line_count * kLineBytes, whole_lines(4 * Groups() * table.stride),
          whole_lines(4 * accounts.overflow_values), whole_lines(32 * Groups())};
}

size_t TablePlan::Bytes() const {
  const auto bytes = RegionBytes();
  return std::accumulate(bytes.begin(), bytes.end(), size_t{0});
}

double TablePlan::BitsOutsideLines() const {
  return Groups() * (4 * table.stride + 32) + 4 * accounts.overflow_values;
}

TablePlan BarePlan(const TableOptions& options, uint64_t blocks, uint32_t per_line, uint32_t room) {
  return {.table = {.line_count = DivideUp(blocks, per_line),
                    .per_line = per_line,
                    .line_of = Divider::By(per_line),
                    .plain_bits = options.plain_bits,
                    .room = room,
                    .spill = options.spill,
                    .group_lines = options.group_lines},
          .blocks = blocks,
          .cap = options.cap};
}

TablePlan PlanTable(const TableOptions& options, const ClosedBits& closed) {
  if (options.spill != Spill::kNone) return PlanSpilling(options, closed);
  TablePlan plan;
  if (options.plain_bits != 0) {
    plan = BarePlan(options, closed.Blocks(), kLineBits / options.plain_bits, 0);
    plan.accounts.closed = closed.Closed();
  } else {
    KeepBooks(plan = PlanWorst(options, closed), closed);
  }
  return plan;
}

TableAccounts RouteLines(const TablePlan& plan, const ClosedBits& closed,
                         const std::function<void(uint64_t, const LineRoute&)>& visit) {
  const TableView& table = plan.table;
  const bool grouped = plan.Groups() != 0;
  const uint64_t whole_lines = plan.blocks / table.per_line;
  TableAccounts books = {.closed = closed.Closed()};
  const double mean_count = static_cast<double>(books.closed) * table.per_line / plan.blocks;
  RoomAhead room_ahead(plan, closed);
  uint64_t queue = 0;
  uint64_t in_group = 0;
  for (uint64_t line = 0; line < table.line_count; ++line) {
    const uint32_t count = closed.InLine(line, table.per_line);
    const uint32_t surplus = Over(count, table.room);
    if ((line & (table.group_lines - 1)) == 0) in_group = 0;
    LineRoute route;
    if (table.spill == Spill::kCarry) route.to_queue = surplus;
    if (table.spill == Spill::kCapped) {
      route.fields[kQueued] = route.to_queue =
          std::min<uint64_t>(surplus, Over(room_ahead.After(line), queue));
    }
    const uint32_t rest = surplus - route.to_queue;
    route.to_reserve = std::min<uint64_t>(rest, Over(table.stride, in_group));
    route.to_overflow = rest - route.to_reserve;
    route.from_queue = std::min<uint64_t>(Over(table.room, count), queue);
    if (route.to_queue != 0) route.fields[kAhead] = queue;
    if (rest != 0) route.fields[kOffset] = grouped ? in_group : books.overflow_values;
    visit(line, route);

    queue = queue + route.to_queue - route.from_queue;
    in_group += rest;
    books.spilling_lines += surplus != 0;
    books.moved += surplus;
    books.carried += route.to_queue;
    books.longest_queue = std::max(books.longest_queue, queue);
    books.reserve_values += route.to_reserve;
    books.overflow_values += route.to_overflow;
    if (line + 1 < table.line_count) books.walked_lines += queue;
    if (line < whole_lines) books.count_variance += (count - mean_count) * (count - mean_count) / whole_lines;
  }
  if (grouped) books.group_reads = books.overflow_values;
  books.overflow_values += queue;
  return books;
}

}  // namespace lb
