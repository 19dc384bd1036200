#include "stores/growth.h"

#include <fmt/format.h>

#include <cmath>

namespace lb {
namespace {

constexpr int kModelMetadataBits = 3;

int FingerprintBits(const GrowthPlan& plan, uint64_t keys) {
  return static_cast<int>(std::ceil(std::log2(static_cast<double>(keys) / plan.rate))) + plan.reserved_bits;
}

int QuotientBits(uint64_t keys) { return std::bit_width((4 * std::max<uint64_t>(keys, 1) - 1) / 3); }

uint64_t ModelBitsOf(const QuotientTable& table) {
  return table.CurrentShape().slots * (table.CurrentShape().remainder_bits + kModelMetadataBits);
}

class Reserving : public GrowingFilter {
 public:
  Reserving(const GrowthPlan& plan, Keys arrivals)
      : GrowingFilter(plan, arrivals), table_(NewTable(plan.forecast, QuotientBits(plan.forecast))) {}

  void Add(uint64_t count) override { Take(count); }
  const Filter& Answering() const override { return *table_; }
  const QuotientTable* Table() const override { return table_.get(); }
  uint64_t ModelBits() const override { return ModelBitsOf(*table_); }

 protected:
  // With the fingerprints for `keys` keys, and 2^q slots or as few more as its remainders allow.
  std::unique_ptr<QuotientTable> NewTable(uint64_t keys, int q) const {
    const bool aged = plan_.policy == GrowthPolicy::kAged;
    const int p = aged ? q + plan_.aged_bits : FingerprintBits(plan_, keys);
    q = std::clamp<int>(q, p - static_cast<int>(kMaxRemainderBits), p - 1);
    if (q > std::countr_zero(kMaxQuotientSlots))
      throw Failure(fmt::format("a table for {} keys needs over 2^31 slots", keys));
    const QuotientShape shape{.block = plan_.block,
                              .remainder_bits = static_cast<uint32_t>(p - q),
                              .slots = uint64_t{1} << q,
                              .aged = aged};
    return std::make_unique<QuotientTable>(shape, memory_.Allocate(shape.Bytes()), memory_, plan_.isa,
                                           plan_.doubling);
  }

  // The store admits just the keys that the table took.
  void Take(uint64_t count) {
    try {
      table_->Insert(store_.Coming(count));
    } catch (const Failure&) {
      store_.Admit(table_->Count() - store_.Held());
      throw;
    }
    store_.Admit(count);
  }

  std::unique_ptr<QuotientTable> table_;
};

class Rebuilding final : public Reserving {
 public:
  using Reserving::Reserving;

  void Add(uint64_t count) override {
    while (count != 0) {
      if (store_.Held() == due_) RebuildNow();
      const uint64_t part = std::min(count, due_ - store_.Held());
      Take(part);
      count -= part;
    }
  }

  std::optional<uint64_t> NextRebuildReads() const override { return due_; }

 private:
  void RebuildNow() {
    const uint64_t held = store_.Held();
    auto table = NewTable(held, QuotientBits(held));
    table->Insert(store_.Read(0, held));
    table_ = std::move(table);
    due_ = std::max(table_->RebuildReads(plan_.ceiling), held + 1);
    rebuilds_.push_back({held, held});
  }

  uint64_t due_ = table_->RebuildReads(plan_.ceiling);
};

// The old table takes every insert and answers every lookup until the new one is complete.
class Copying final : public Reserving {
 public:
  using Reserving::Reserving;

  void Add(uint64_t count) override {
    while (count != 0) {
      if (!next_ && store_.Held() == due_) Begin();
      const uint64_t part = next_ ? 1 : std::min(count, due_ - store_.Held());
      next_ ? TakeAndCopy() : Take(part);
      count -= part;
    }
  }

  uint64_t ModelBits() const override { return ModelBitsOf(*table_) + (next_ ? ModelBitsOf(*next_) : 0); }

  std::optional<uint64_t> NextRebuildReads() const override {
    if (DualWrite()) return due_;
    return Gain() == 0 ? std::nullopt : std::optional(HeldAtSwitch());
  }

 private:
  bool DualWrite() const { return plan_.policy == GrowthPolicy::kDualWrite; }
  // By how much an insert shortens what is left to copy.
  uint64_t Gain() const { return DualWrite() ? plan_.copies : plan_.copies - 1; }
  uint64_t HeldAtSwitch() const { return due_ + (due_ + Gain() - 1) / Gain(); }

  void Begin() {
    last_ = table_->RebuildReads(plan_.ceiling);
    const uint64_t room = Gain() == 0 ? last_ : HeldAtSwitch();
    next_ = NewTable(due_, plan_.presized ? QuotientBits(room) : 0);
    cursor_ = 0;
  }

  void TakeAndCopy() {
    if (store_.Held() == last_) throw Failure(WhyTooSlow());
    // Up to c + 2 inserts follow. Their misses are started together, or each would wait for the one before.
    const Keys key = store_.Coming(1);
    table_->Expect(key);
    if (DualWrite()) next_->Expect(key);
    const uint64_t end = DualWrite() ? due_ : store_.Held() + 1;
    const uint64_t count = std::min(plan_.copies, end - cursor_);
    const Keys old = store_.Read(cursor_, std::min(count, store_.Held() - cursor_));
    next_->Expect(old);
    Take(1);
    if (DualWrite()) next_->Insert(key);
    next_->Insert(old);
    // Catching up ends with the key that has just arrived.
    if (old.size() != count) next_->Insert(store_.Read(cursor_ + old.size(), 1));
    cursor_ += count;
    if (cursor_ != end) return;
    rebuilds_.push_back({due_, store_.Held()});
    table_ = std::move(next_);
    due_ = table_->RebuildReads(plan_.rate);
  }

  std::string WhyTooSlow() const {
    const std::string stop =
        fmt::format("the old table reached its ceiling of {:g}% at {} keys", 100 * plan_.ceiling, last_);
    if (last_ == due_) return stop + ", before any key was copied; raise the ceiling";
    const uint64_t enough = (due_ + last_ - due_ - 1) / (last_ - due_) + (DualWrite() ? 0 : 1);
    return fmt::format(
        "{}, with {} still to copy{}; c={} would finish", stop, (DualWrite() ? due_ : last_) - cursor_,
        Gain() == 0 ? ", since one read per insert never gains on the newest key" : "", enough);
  }

  std::unique_ptr<QuotientTable> next_;
  uint64_t due_ = table_->RebuildReads(plan_.rate);  // the keys held when copying begins
  uint64_t last_ = 0;                                // and the most that the old table may hold
  uint64_t cursor_ = 0;
};

class Stacking final : public GrowingFilter {
 public:
  Stacking(const GrowthPlan& plan, Keys arrivals)
      : GrowingFilter(plan, arrivals), stack_({plan.layers, plan.forecast, plan.rate}, memory_, plan.isa) {}

  void Add(uint64_t count) override {
    stack_.Insert(store_.Coming(count));
    store_.Admit(count);
  }
  const Filter& Answering() const override { return stack_; }
  uint64_t ModelBits() const override { return stack_.ModelBits(); }

 private:
  BloomStack stack_;
};

}  // namespace

void CheckGrowthPlan(const GrowthPlan& plan) {
  if (plan.forecast == 0 || !(plan.rate > 0 && plan.rate < 1))
    throw BadInput("growth needs a forecast, and a target rate between 0 and 1");
  if (plan.Incremental() && plan.copies == 0) throw BadInput("a rebuild that copies no keys never finishes");
  const double start = plan.Incremental() ? plan.rate : std::ldexp(plan.rate, -plan.reserved_bits);
  if (plan.ceiling <= start) {
    throw BadInput(fmt::format(
        "a ceiling of {:g}% is not above the starting rate of {:g}%, so {}", 100 * plan.ceiling, 100 * start,
        plan.Incremental() ? "a rebuild would break it as it began" : "every insert could need a rebuild"));
  }
}

std::unique_ptr<GrowingFilter> StartGrowth(const GrowthPlan& plan, Keys arrivals) {
  CheckGrowthPlan(plan);
  if (plan.Incremental()) return std::make_unique<Copying>(plan, arrivals);
  if (plan.policy == GrowthPolicy::kRebuild) return std::make_unique<Rebuilding>(plan, arrivals);
  if (plan.policy == GrowthPolicy::kStack) return std::make_unique<Stacking>(plan, arrivals);
  return std::make_unique<Reserving>(plan, arrivals);
}

}  // namespace lb
