// The essay's open question: can a filter be rebuilt without a pause, and what does that cost?
#include <fmt/format.h>

#include "bench/studies/growth/study.h"

namespace lb::growth {
namespace {

TableRow QuestionRow(const History& history) {
  const EveryKey& every = history.every_key;
  const size_t rebuilds = history.filter->Rebuilds().size();
  TableRow row = {
      kTopic,
      "Rebuilding without a pause, by the c keys read on each insert. Bits are the model's, a key, of both "
      "tables; mid_bits is their mean from 8 to 128 times the forecast."};
  // A growth that stopped early has no figures to set beside the others'.
  const auto whole = [&](double figure) { return history.stopped.empty() ? figure : NAN; };
  return row.Add("design", history.Name())
      .Add("finishes", !history.stopped.empty() ? "no"
                       : rebuilds != 0          ? "yes"
                                                : "n/a")
      .Add("rebuilds", rebuilds)
      .Add("peak_load_rate", every.peak_rate)
      .Add("worst_fpr", history.Most(&Checkpoint::rate))
      .Add("reads_per_key", whole(history.End().reads))
      .Add("peak_bits", whole(every.most_bits))
      .Add("mid_bits", whole(history.MidGrowthBits()));
}

std::string PriceText(const History& history, const History& reserve, const History& rebuild) {
  std::string text = fmt::format(
      "Of those tried, {} is the least that finishes. Its rate n/2^p peaks at {:.3g}%, and it reads "
      "{:.2f} keys a key against {:.2f} for rebuilds at once.",
      history.Name(), 100 * history.every_key.peak_rate, history.End().reads, rebuild.End().reads);
  const double saving = reserve.MidGrowthBits() - rebuild.MidGrowthBits();
  if (!(saving > 0)) return text;
  return text + fmt::format(
                    " In mid-growth it takes {:.1f} bits a key, which forfeits {:.0f}% of what those "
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
