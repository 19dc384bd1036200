// The essay's open question: can a filter be rebuilt without a pause, and what does that cost?
#include <fmt/format.h>

#include "bench/studies/growth/study.h"

namespace lb::growth {
namespace {

GrownRow QuestionRow(const History& history) {
  GrownRow row = Grown("no pause", history);
  row.finishes = !history.stopped.empty() ? "no" : row.rebuilds != 0 ? "yes" : "";
  row.peak_load_rate = history.every_key.peak_rate;
  row.worst_fpr = history.Most(&Checkpoint::rate);
  // A growth that stopped early has no figures to set beside the others'.
  const double whole = history.stopped.empty() ? 1 : NAN;
  row.reads_per_key *= whole;
  row.peak_bits = whole * history.every_key.most_bits;
  row.mid_bits = whole * history.MidGrowthBits();
  return row;
}

std::string PriceText(const History& history, const History& reserve, const History& rebuild) {
  std::string text = fmt::format(
      "Of the rebuilds without a pause that were tried, {} is the least that finishes. Its false-positive "
      "rate peaks at {:.3g}%, and it makes {:.2f} store reads per stored key, against {:.2f} for rebuilds at "
      "once.",
      history.Name(), 100 * history.every_key.peak_rate, history.End().reads, rebuild.End().reads);
  const double saving = reserve.MidGrowthBits() - rebuild.MidGrowthBits();
  if (!(saving > 0)) return text;
  return text + fmt::format(
                    " In mid-growth it takes {:.1f} bits per key, which forfeits {:.0f}% of what those "
                    "({:.1f}) save on the reserve ({:.1f}).",
                    history.MidGrowthBits(),
                    100 * (history.MidGrowthBits() - rebuild.MidGrowthBits()) / saving,
                    rebuild.MidGrowthBits(), reserve.MidGrowthBits());
}

}  // namespace

Records OpenQuestion(const Setting& setting, Keys keys, Keys absent, std::vector<uint64_t> copies,
                     Progress& progress) {
  std::ranges::sort(copies);
  const auto grow = [&](const GrowthPlan& plan) { return Grow(plan, keys, absent, Detail::kEveryKey); };
  const History reserve = grow(setting.Reserve());
  const History rebuild = grow(setting.OnRate());
  Records records = {QuestionRow(reserve), QuestionRow(rebuild)};
  for (const GrowthPolicy policy : {GrowthPolicy::kDualWrite, GrowthPolicy::kCatchUp}) {
    bool priced = false;
    for (const uint64_t c : copies) {
      const History history = grow(setting.Incremental(policy, c));
      records.push_back(QuestionRow(history));
      records.push_back(QuestionRow(grow(setting.Incremental(policy, c, true))));
      if (!history.stopped.empty()) {
        records.push_back(Finding{
            kTopic, fmt::format("With {} a rebuild does not finish: {}.", history.Name(), history.stopped)});
      } else if (!history.filter->Rebuilds().empty() && !std::exchange(priced, true)) {
        records.push_back(Finding{kTopic, PriceText(history, reserve, rebuild)});
      }
      progress.Advance(0.5);
    }
  }
  return records;
}

}  // namespace lb::growth
