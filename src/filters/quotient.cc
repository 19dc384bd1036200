// The quotient filter, fitted to a budget.
#include <fmt/format.h>

#include "filters/block_filter.h"
#include "filters/design.h"
#include "filters/growing/quotient_table.h"

namespace lb {
namespace {

// `quotient-aged` has only the blocks of one line.
bool IsAged(const Settings& settings) { return !settings.Has("block"); }

QuotientShape ShapeOf(const Settings& settings, uint32_t remainder_bits, uint64_t slots) {
  const bool line = IsAged(settings) || settings.Text("block") == "line";
  return {line ? QuotientBlock::kLine : QuotientBlock::kPacked, remainder_bits, slots,
          settings.Number("load"), IsAged(settings)};
}

// The most slots that a budget holds beside the spill; there may be none.
QuotientShape Filling(const Settings& settings, uint32_t remainder_bits, size_t budget_bytes) {
  QuotientShape shape = ShapeOf(settings, remainder_bits, 0);
  const QuotientView view = shape.ViewOf(nullptr);
  const uint64_t slots = budget_bytes / kLineBytes * kLineBytes / view.format.bytes * view.format.slots;
  shape.slots = slots - std::min(slots, std::max<uint64_t>(view.spill, view.format.slots));
  return shape;
}

// The longest remainders that leave room for the keys: a bit more of them halves the rate.
QuotientShape FitQuotient(const Settings& settings, uint64_t keys, size_t budget_bytes) {
  const bool best = settings.Text("r") == "best";
  const uint32_t least = best ? 1 + IsAged(settings) : settings.Integer("r");
  for (uint32_t bits = best ? kMaxRemainderBits : least; bits >= least; --bits) {
    const QuotientShape shape = Filling(settings, bits, budget_bytes);
    if (shape.slots > kMaxQuotientSlots) {
      throw BadInput(fmt::format("quotient: {} bytes are over 2^31 slots, which is the most", budget_bytes));
    }
    if (shape.slots != 0 && shape.Capacity() >= keys) return shape;
  }
  const auto slots = static_cast<uint64_t>(static_cast<double>(keys) / settings.Number("load")) + 1;
  throw BadInput(fmt::format("quotient: {} keys need {} bytes with r={} and load={}, not {}", keys,
                             ShapeOf(settings, least, slots).Bytes(), least, settings.Text("load"),
                             budget_bytes));
}

std::unique_ptr<Filter> MakeQuotient(const QuotientShape& shape, Allocator& allocator, Isa isa,
                                     uint64_t keys = 0, int doublings = 0, AgedTally tally = {}) {
  return std::make_unique<QuotientTable>(shape, allocator.Allocate(shape.Bytes()),
                                         GrowingMemory(allocator.pages()), isa, Doubling::kAtOnce, keys,
                                         doublings, tally);
}

std::unique_ptr<Filter> BuildQuotient(const Settings& settings, const BuildRequest& request) {
  auto table = MakeQuotient(FitQuotient(settings, request.PlannedKeys(), request.budget_bytes),
                            request.allocator, request.isa);
  table->Insert(request.keys);
  return table;
}

// The shape is remainder bits, slots, keys.
std::unique_ptr<Filter> RestoreQuotient(const Settings& settings, std::span<const uint64_t> shape,
                                        Allocator& allocator) {
  RequireShape(shape.size() == 3 && shape[0] - 1 < kMaxRemainderBits && shape[1] - 1 < kMaxQuotientSlots &&
               shape[2] <= shape[1]);
  const int doublings = settings.Text("r") == "best" ? 0 : settings.Integer("r") - static_cast<int>(shape[0]);
  RequireShape(doublings >= 0 && std::countr_zero(shape[1]) >= doublings);
  return MakeQuotient(ShapeOf(settings, shape[0], shape[1]), allocator, BestIsa(), shape[2], doublings);
}

// The shape is remainder bits, slots, keys, and the AgedTally.
std::unique_ptr<Filter> RestoreAged(const Settings& settings, std::span<const uint64_t> shape,
                                    Allocator& allocator) {
  RequireShape(shape.size() == 5 && shape[0] - 2 < kMaxRemainderBits - 1 &&
               shape[1] - 1 < kMaxQuotientSlots && shape[2] <= shape[1] && shape[3] <= shape[1] - shape[2]);
  return MakeQuotient(ShapeOf(settings, shape[0], shape[1]), allocator, BestIsa(), shape[2], 0,
                      {shape[3], shape[4]});
}

Parameter LoadParameter() {
  return {"load", "0.75", "share of the slots past which they double", {}, 0.1, 0.95, false};
}

}  // namespace

Design AgedQuotientDesign() {
  return {
      .name = "quotient-aged",
      .summary =
          "InfiniFilter on the quotient table: it doubles without its keys, and new keys get whole "
          "fingerprints",
      .parameters = {{"r",
                      "best",
                      "bits per entry, of which a new fingerprint has all but one",
                      {"best"},
                      2,
                      kMaxRemainderBits},
                     LoadParameter()},
      .build = BuildQuotient,
      .restore = RestoreAged,
      .takes_inserts = true,
      .for_study = true,
  };
}

Design QuotientDesign() {
  return {
      .name = "quotient",
      .summary = "rank-and-select quotient filter, which doubles without its keys",
      .parameters =
          {{"block", "line", "one 64-byte line, or 64 slots packed across lines", {"line", "packed"}},
           {"r", "best", "remainder bits", {"best"}, 1, kMaxRemainderBits},
           LoadParameter()},
      .build = BuildQuotient,
      .restore = RestoreQuotient,
      .takes_inserts = true,
      .takes_deletes = true,
      .merges = true,
  };
}

}  // namespace lb
