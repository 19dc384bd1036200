#include "report/advice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/units.h"
#include "report/text.h"
#include "report/timings.h"

namespace lb {
namespace {

// More lines than this hide each other.
constexpr size_t kMostCurves = 6;

// One run's advice.
struct Advice {
  Question asked;
  std::vector<AdviceRow> ranked;
  std::vector<AdviceRow> all;      // with the variants
  std::vector<StoreLevel> levels;  // of the best filter
  const AdviceRow& pick = ranked.front();
};

// Null if there is none.
const AdviceRow* FirstRow(const std::vector<AdviceRow>& rows, const auto& wanted) {
  const auto found = std::ranges::find_if(rows, wanted);
  return found != rows.end() ? &*found : nullptr;
}

double TotalOf(const AdviceRow& row) { return row.total.value; }

const char* Operation(const Advice& advice) { return advice.levels.empty() ? "lookup" : "read"; }

// What tells apart the workloads of one question, such as a store's two splits.
std::string LastSetting(const std::string& workload) {
  return WorkloadText(workload.substr(workload.rfind(',') + 1));
}

std::string VariantName(const AdviceRow& row, const Advice& advice) {
  const bool splits = FirstRow(
      advice.all, [&](const AdviceRow& other) { return other.tests_keys && other.workload != row.workload; });
  return row.Name() + (row.hash == "fold" ? ", fold" : "") +
         (splits && row.tests_keys ? ", " + LastSetting(row.workload) : "");
}

// "a false-positive rate of 0.1%"; a store's levels each have their own.
std::string ErrorsText(const AdviceRow& row, const Advice& advice) {
  if (advice.levels.size() > 1) return Digits(row.wasted.value) + " wasted reads per read";
  const bool modelled = row.fpr.Spread() > kStableSpread && row.fpr_model > 0;
  return "a false-positive rate of " + RateText(row.fpr) +
         (modelled ? " (" + Percent(row.fpr_model) + " by its model)" : "");
}

std::string SwitchText(const Advice& advice, const AdviceRow& today, const Machine& machine) {
  const std::string& version = advice.asked.baseline_version;
  const std::string who = fmt::format("{} ({}; on {})", today.Name(),
                                      version.empty() ? "linebench " + machine.version : version, today.isa);
  if (today.standing == Standing::kMisses)
    return fmt::format("Switch from {}, whose false-positive rate of {} misses the target.", who,
                       RateText(today.fpr));
  if (today.standing != Standing::kPick)
    return fmt::format("Switch from {} to {}, which costs {} as much.", who, advice.pick.Name(),
                       RatioText(CostRatio(advice.pick, today)));
  const AdviceRow* rival = Challenger(advice.ranked, advice.asked);
  if (rival == nullptr || !rival->Competes())
    return fmt::format("Stay with {}: no other candidate meets the request.", who);
  return fmt::format(
      "Stay with {}: {}the best of the others, {}, costs {} as much.", who,
      rival->standing == Standing::kTie ? "we cannot tell that a switch would pay, since " : "",
      rival->Name(), RatioText(rival->over_pick));
}

Table BaselineTable(const Advice& advice, AdviceRow today, AdviceRow rival) {
  Table table = {"advice", fmt::format("What a switch to {} changes, with 95% intervals", rival.Name())};
  const auto add = [&](const std::string& what, const std::string& before, const std::string& after,
                       const Estimate& ratio) {
    table.rows.push_back(Record{}
                             .Set("quantity", what)
                             .Set("today", before)
                             .Set("after", after)
                             .Set("ratio", RatioText(ratio)));
  };
  const std::string per = std::string(" per ") + Operation(advice);
  add("total ns" + per, IntervalText(today.total), IntervalText(rival.total), CostRatio(rival, today));
  add("memory", BytesText(today.bytes), BytesText(rival.bytes), {1.0 * rival.bytes / today.bytes});
  add("wasted reads" + per, IntervalText(today.wasted), IntervalText(rival.wasted),
      WorstCaseRatio(rival.wasted, today.wasted));
  std::tie(today.total, rival.total) = std::tie(today.ns, rival.ns);
  add("ns" + per, IntervalText(today.ns), IntervalText(rival.ns), CostRatio(rival, today));
  add("build ns per key", IntervalText(today.build), IntervalText(rival.build),
      PairedRatio(rival.build_trial_ns, today.build_trial_ns));
  return table;
}

std::string SettingText(const Advice& advice) {
  const AdviceRow& pick = advice.pick;
  std::vector<std::string> bits;
  for (const StoreLevel& level : advice.levels) bits.push_back(fmt::format("{:g}", level.bits_per_key));
  if (!pick.policy.empty())
    return fmt::format("{}, with a mean of {:.1f} bits per key and {} at its peak", pick.Name(),
                       pick.bits_per_key, BytesText(pick.bytes));
  const std::string budget =
      bits.empty() ? fmt::format("in {} bytes", pick.budget_bytes)
                   : fmt::format("with bits={}{}", fmt::join(bits, "/"), bits.size() > 1 ? " by level" : "");
  return fmt::format("{} {}, where it uses {:.1f} bits per key",
                     bits.size() > 1 ? pick.filter : pick.parameters, budget, pick.bits_per_key);
}

std::string PickText(const Advice& advice) {
  const AdviceRow& pick = advice.pick;
  const std::string total = FigureText(pick.total, "ns");
  if (!pick.tests_keys)
    return fmt::format("Pick no filter, which costs {} per {}.", total, Operation(advice));
  const auto lacks = [&](const char* ability) {
    return pick.policy.empty() && pick.abilities.find(ability) == std::string::npos;
  };
  std::string limit = lacks("inserts")   ? " It takes no inserts or deletes."
                      : lacks("deletes") ? " It takes no deletes."
                                         : "";
  if (pick.pause_reads != 0)
    limit =
        fmt::format(" One insert waits for {} store reads; dual write has no such pause.", pick.pause_reads);
  return fmt::format("Pick {}. On {}{} it takes {} per {}, with {}, and costs {} in all.{}",
                     SettingText(advice), pick.isa, pick.hash == "fold" ? " with --hash fold" : "",
                     TimeText(pick.ns.value), Operation(advice), ErrorsText(pick, advice), total, limit);
}

Table LevelSettings(const Advice& advice) {
  Table table = {"advice", "The pick's setting for each level"};
  for (const StoreLevel& level : advice.levels) {
    if (advice.levels.size() == 1 || !advice.pick.tests_keys) break;
    Record& row = table.rows.emplace_back();
    row.Set("level", level.level).Set("files", level.files).Set("keys_per_file", level.keys);
    row.Set("filter", level.parameters).Set("bits_per_key", Exact(level.bits_per_key));
  }
  return table;
}

std::string GainText(const AdviceRow& best, const AdviceRow& none, const Question& asked) {
  const Estimate gain = CostRatio(none, best);
  const auto [value, low, high] = best.break_even;
  return fmt::format("With {} the gain over no filter is {}, {} its build{}. {}.", best.Name(),
                     RatioText(gain), asked.lookups_per_key > 0 ? "with" : "without",
                     AboveOne(gain) || BelowOne(gain) ? "" : ", so we cannot tell whether it pays",
                     value >= 0 ? "It pays up to a hit rate of " + FigureText(best.break_even, "fraction")
                     : low > 0  ? "It pays up to a hit rate of at least " + Percent(low)
                     : high < 1 ? "It does not pay at a hit rate above " + Percent(high)
                                : "We cannot tell up to which hit rate it pays");
}

std::string RivalsText(const Advice& advice) {
  std::vector<std::string> ties;
  for (const AdviceRow& row : advice.ranked) {
    if (row.standing == Standing::kTie) ties.push_back(row.Name());
  }
  if (!ties.empty())
    return fmt::format("We cannot tell its cost from that of {}.", Listed(ties, ties.size(), "or"));
  const AdviceRow* next = FirstRow(advice.ranked, [](const AdviceRow& row) {
    return row.standing == Standing::kDearer && row.tests_keys;
  });
  if (next == nullptr || !advice.asked.baseline.empty()) return "";
  return fmt::format("The runner-up, {}, costs {} as much.", next->Name(), RatioText(next->over_pick));
}

// Where each candidate has a size of its own.
std::string MemoryText(const Advice& advice) {
  std::vector<AdviceRow> rows = advice.ranked;
  std::erase_if(rows,
                [](const AdviceRow& row) { return !row.tests_keys || row.standing == Standing::kMisses; });
  if (advice.asked.memory_bytes != 0 || rows.size() < 2 || !advice.pick.tests_keys) return "";
  const auto described = [](const AdviceRow& row) {
    return fmt::format("{}, at {:.1f} bits per key, which costs {} as much", row.Name(), row.bits_per_key,
                       RatioText(row.over_pick));
  };
  if (!(advice.asked.miss_ns > 0)) {
    const AdviceRow smallest = std::ranges::min(rows, {}, &AdviceRow::bits_per_key);
    return smallest.standing == Standing::kPick
               ? "It is also the smallest that meets the rate."
               : "The smallest that meets the rate is " + described(smallest) + ".";
  }
  std::erase_if(rows, std::mem_fn(&AdviceRow::Competes));
  if (rows.empty()) return "";
  // Ways to grow have no sizes between which to choose.
  const bool grows = advice.asked.growth > 0;
  return fmt::format("No candidate meets the rate in less memory. Of those that need more, the {} is {}.",
                     grows ? "cheapest" : "nearest",
                     described(grows ? std::ranges::min(rows, {}, TotalOf)
                                     : std::ranges::min(rows, {}, &AdviceRow::allowed_bits)));
}

std::string TwoBitsText(const Advice& advice) {
  const AdviceRow* row =
      FirstRow(advice.all, [](const AdviceRow& any) { return any.standing == Standing::kPlusTwo; });
  if (row == nullptr) return "";
  if (row->filter == advice.pick.filter && row->bytes == advice.pick.bytes)
    return fmt::format("Two more bits per key buy nothing, since {} would not use them.", row->filter);
  return fmt::format("With two more bits per key, {} has {} and costs {} as much.",
                     advice.levels.size() > 1 ? row->filter : row->parameters, ErrorsText(*row, advice),
                     RatioText(row->over_pick));
}

std::string Avx512Text(const Advice& advice, const Machine& machine) {
  const AdviceRow& pick = advice.pick;
  const auto on = [&](std::string_view isa) {
    return FirstRow(advice.all, [&](const AdviceRow& row) {
      return row.Competes() && VariantName(row, advice) == VariantName(pick, advice) &&
             row.isa.starts_with(isa);
    });
  };
  const AdviceRow* widest = on("avx512");
  const AdviceRow* avx2 = on("avx2");
  if (!pick.tests_keys || !pick.policy.empty()) return "";
  if (widest == nullptr || avx2 == nullptr) {
    const std::string text = machine.isas.find("avx512") != std::string::npos
                                 ? "AVX-512 was not timed beside AVX2 for the pick."
                                 : "This CPU has no AVX-512 to time.";
    return pick.total.value == pick.ns.value || widest != nullptr
               ? text
               : fmt::format(
                     "{} The lookup itself is {} of the pick's cost, so no instruction set could save more.",
                     text, Percent(pick.ns.value / pick.total.value));
  }
  const Estimate gain = TimeRatio(*avx2, *widest);
  const double saved = widest->ns.value * (gain.value - 1);
  return fmt::format("AVX-512 {}: {} runs the pick at {} the speed of avx2.",
                     AboveOne(gain)
                         ? fmt::format("saves {} per {}, {} of the total cost", TimeText(saved),
                                       Operation(advice), Percent(saved / (widest->total.value + saved)))
                     : BelowOne(gain) ? "buys nothing here"
                                      : "buys nothing measurable here",
                     widest->isa, RatioText(gain));
}

// Whether the pick would change on CPUs that have no more than one of the other instruction sets.
void AddFleetTexts(const Advice& advice, Sentences& texts) {
  std::vector<AdviceRow> rows = advice.all;
  std::erase_if(rows, [](const AdviceRow& row) { return !row.Competes(); });
  std::ranges::stable_sort(rows, {}, TotalOf);
  for (const auto& alike : Group(rows, &AdviceRow::isa)) {
    const auto runs = [&](const AdviceRow& row) { return row.isa == alike[0].isa || !row.tests_keys; };
    const AdviceRow* own =
        FirstRow(rows, [&](const AdviceRow& row) { return runs(row) && row.Name() == advice.pick.Name(); });
    if (own == nullptr || alike[0].isa == advice.pick.isa || alike[0].isa.empty()) continue;
    const AdviceRow& best = *FirstRow(rows, runs);
    texts.push_back(fmt::format(
        "On {} the pick {}.", alike[0].isa,
        &best == own ? "is the same"
                     : (AboveOne(CostRatio(*own, best)) ? "changes to " : "ties with ") + best.Name()));
  }
}

// Totals are straight lines in the price of a false positive or, with growth, of a store read. This is the
// price at which `row` costs as much as `other`, if it surely pays that price less often.
double Crossing(const AdviceRow& row, const AdviceRow& other, const Question& asked) {
  const auto slope = [&](const AdviceRow& of) {
    return asked.growth > 0 ? Exact(of.reads_per_key / asked.lookups_per_key) : of.wasted;
  };
  if (!row.Competes() || !other.Competes() || !(slope(row).high < slope(other).low)) return NAN;
  return std::fmax(asked.growth > 0 ? asked.read_ns : asked.miss_ns, 0) +
         (row.total.value - other.total.value) / (slope(other).value - slope(row).value);
}

void AddFlipTexts(const Advice& advice, Sentences& texts) {
  const Question& asked = advice.asked;
  const bool priced = asked.growth > 0 || asked.miss_ns > 0;
  if (!priced) texts.emplace_back("With no --miss-cost, false positives are free in this ranking.");
  for (const bool rising : {false, true}) {
    std::map<double, std::string> flips;
    for (const AdviceRow& row : advice.ranked) {
      const double price = rising ? Crossing(row, advice.pick, asked) : Crossing(advice.pick, row, asked);
      if (price > 0 && row.tests_keys && row.total.value >= advice.pick.total.value)
        flips.emplace(price, row.Name());
    }
    // Without a price the candidates' sizes differ, and so a flip would be won by memory.
    if (flips.empty() || (!priced && asked.memory_bytes == 0)) continue;
    const auto& [price, name] = rising ? *flips.begin() : *flips.rbegin();
    texts.push_back(fmt::format("The choice flips to {} if a {} costs {} than about {}.", name,
                                asked.growth > 0 ? "store read" : "false positive", rising ? "more" : "less",
                                TimeText(price)));
  }
  const AdviceRow* none = FirstRow(advice.ranked, [](const AdviceRow& row) { return !row.tests_keys; });
  if (none == nullptr || asked.growth > 0) return;
  double least = NAN;
  for (const AdviceRow& row : advice.ranked) least = std::fmin(least, Crossing(row, *none, asked));
  if (std::isnan(least))
    texts.emplace_back("It is best to use no filter at any miss cost, since none would turn a lookup away.");
  if (least > 0)
    texts.push_back(
        fmt::format("If a false positive costs less than about {}, it is cheaper to use no filter at all.",
                    TimeText(least)));
}

std::string QuestionText(const Question& asked, const AdviceRow& row) {
  Sentences parts = {fmt::format("{} keys{}", asked.keys,
                                 asked.deletes   ? " that come and go"
                                 : asked.inserts ? " that keep arriving"
                                                 : "")};
  if (asked.growth > 0) parts.push_back(fmt::format("growth by up to {:g} times", asked.growth));
  if (asked.rate > 0) parts.push_back("a false-positive rate of " + Percent(asked.rate));
  if (asked.memory_bytes != 0) parts.push_back("at most " + BytesText(asked.memory_bytes));
  if (asked.miss_ns > 0) parts.push_back(TimeText(asked.miss_ns) + " per false positive");
  if (asked.read_ns > 0) parts.push_back(TimeText(asked.read_ns) + " per store read");
  if (asked.lookups_per_key > 0) parts.push_back(Digits(asked.lookups_per_key) + " lookups per key stored");
  return fmt::format(
      "This advice is for {}; and for {}.{}", fmt::join(parts, ", "), ScenarioText(row),
      row.key_bytes > 4
          ? fmt::format(" Times include each design's own hash of the keys, which have {} bytes on average.",
                        row.key_bytes)
          : "");
}

// Where what was measured is not quite what was asked about.
Sentences StandInTexts(const Advice& advice, const AdviceRow& best) {
  const Question& asked = advice.asked;
  Sentences texts;
  const auto beyond_file = [&](const AdviceRow& row) {
    return asked.file_absent && row.fpr_queries > asked.file_absent;
  };
  if (FirstRow(advice.all, beyond_file) != nullptr) {
    texts.push_back(
        fmt::format("The query file's {} distinct absent keys are too few to tell the rates closely, so "
                    "generated absent keys were counted as well.",
                    *asked.file_absent));
  }
  if (asked.growth > 0 && asked.file_keys != 0) {
    texts.push_back(fmt::format("Of the {} keys tried, the first {} are the file's and any others generated.",
                                best.timed_keys, std::min(asked.file_keys, best.timed_keys)));
  }
  // A growth that is run smaller has at most half the keys.
  if (1.5 * best.timed_keys < asked.keys * asked.growth) {
    texts.push_back(fmt::format(
        "The growth was run up to {} keys and its bytes scaled up; larger filters miss the caches more.",
        best.timed_keys));
  }
  Sentences files;
  for (const StoreLevel& level : advice.levels) {
    if (level.timed_files < level.files)
      files.push_back(
          fmt::format("{} of the {} files of level {}", level.timed_files, level.files, level.level));
  }
  if (!files.empty()) {
    texts.push_back(fmt::format(
        "Only {} were built and timed, at a size that lies in {}. Memory is scaled up to the whole store.",
        Listed(files, 16), best.level));
  }
  return texts;
}

// Each at its best; or else on every instruction set, as a table that can be narrowed to one.
Table CandidatesTable(const Advice& advice, bool every_isa) {
  constexpr const char* kWords[] = {
      "", "pick", "cannot tell", "dearer", "needs more memory", "misses the rate", ""};
  Table table = {"advice", fmt::format("The candidates, with times in ns per {}", Operation(advice))};
  if (every_isa)
    table = {"advice",
             fmt::format("The candidates on each instruction set, in ns per {}", Operation(advice)),
             {},
             "",
             true};
  if (advice.asked.growth > 0)
    table.note =
        "Bits per key are the mean through the growth, bytes the peak, and rates the worst by the model.";
  std::vector<AdviceRow> rows = every_isa ? advice.all : advice.ranked;
  std::erase_if(rows, [](const AdviceRow& row) { return row.standing == Standing::kPlusTwo; });
  if (every_isa && rows.size() == advice.ranked.size()) return {};
  std::stable_partition(rows.begin() + 1, rows.end(), std::mem_fn(&AdviceRow::tests_keys));
  for (const AdviceRow& row : rows) {
    Record& line = table.rows.emplace_back();
    line.Set("filter", VariantName(row, advice))
        .Set(every_isa ? "isa" : "fastest on", row.isa)
        .Set("bits_per_key", Digits(row.bits_per_key));
    if (advice.asked.growth > 0) line.Set("bytes", row.bytes).Set("reads_per_key", row.reads_per_key);
    if (advice.levels.empty()) line.Set("fpr", row.tests_keys ? row.fpr : Estimate{1});
    if (!advice.levels.empty()) line.Set("wasted_reads", Digits(row.wasted.value));
    line.Set("time", Digits(row.ns.value) + (row.unstable ? "?" : ""));
    if (advice.asked.lookups_per_key > 0) line.Set("build_per_key", Digits(row.build.value));
    line.Set("total", row.total).Set("standing", kWords[static_cast<size_t>(row.standing)]);
  }
  return table;
}

Chart CostChart(const Advice& advice, const std::vector<CostPoint>& curves) {
  Chart chart = {"advice-total",
                 "advice",
                 "Total cost against bits per key",
                 "Whiskers are 95% intervals.",
                 curves.empty() ? Chart::kPoints : Chart::kLines,
                 {curves.empty() ? "bits per key" : "bits per key allowed"},
                 {fmt::format("total ns per {}", Operation(advice)), !curves.empty()}};
  if (!curves.empty()) {
    chart.note +=
        " Points marked \"timed\" were measured. The others are estimates, with the design's measured times "
        "and the rate of a "
        "build on a sample of the keys. Drawn are the first candidates, the baseline, and any that is "
        "cheapest at some size.";
  }
  std::set<std::string> drawn = {advice.asked.baseline};
  for (const auto& alike : Group(curves, &CostPoint::bits_per_key))
    drawn.insert(std::ranges::min(alike, {}, &CostPoint::total_ns).filter);
  std::vector<AdviceRow> timed = advice.ranked;
  std::erase_if(timed, std::not_fn(&AdviceRow::tests_keys));
  for (size_t i = 0; i < timed.size() && (curves.empty() || i < kMostCurves); ++i)
    drawn.insert(timed[i].Name());
  std::ranges::copy_if(advice.all, std::back_inserter(timed),
                       [](const AdviceRow& row) { return row.standing == Standing::kPlusTwo; });
  for (const AdviceRow& row : timed) {
    if (!drawn.contains(row.Name())) continue;
    chart.Add(row.Name(), {curves.empty() ? row.bits_per_key : row.allowed_bits, row.total,
                           (curves.empty() ? row.Name() : "timed") +
                               (row.standing == Standing::kPick ? ", the pick" : "")});
  }
  for (const CostPoint& point : curves) {
    if (drawn.contains(point.filter)) chart.Add(point.filter, {point.bits_per_key, {point.total_ns}});
  }
  return chart;
}

Chart TimeChart(const Advice& advice) {
  Chart chart = {"advice-time",
                 "advice",
                 "Every time that was measured",
                 "Whiskers are 95% intervals.",
                 Chart::kBars,
                 {},
                 {fmt::format("ns per {}", Operation(advice))}};
  chart.detail = true;
  for (const AdviceRow& row : advice.all) {
    if (!(row.ns.value > 0)) continue;
    chart.Add(row.Name(), {0, row.ns,
                           fmt::format("{}, {}{}{}", VariantName(row, advice), row.isa,
                                       row.standing == Standing::kPlusTwo ? ", 2 more bits" : "",
                                       row.unstable ? ", unstable" : "")});
  }
  return chart;
}

}  // namespace

std::pair<Section, Section> DrawAdvice(std::span<const Record> records, const Machine& machine) {
  const std::vector<Question> questions = All<Question>(records);
  const std::vector<AdviceRow> ranked = All<AdviceRow>(records);
  const AdviceRow* best = FirstRow(ranked, &AdviceRow::tests_keys);
  if (questions.empty() || best == nullptr) return {};
  Advice advice = {questions.front(), ranked, AdviceAndVariants(records), All<StoreLevel>(records)};
  std::erase_if(advice.levels, [&](const StoreLevel& level) { return !level.Of(*best); });
  const AdviceRow* today =
      FirstRow(ranked, [&](const AdviceRow& row) { return row.filter == advice.asked.baseline; });
  const AdviceRow* none = FirstRow(ranked, std::not_fn(&AdviceRow::tests_keys));
  const bool joins = best->gain.value > 0 && none != nullptr;

  Section answer = {
      .sentences = {today != nullptr ? SwitchText(advice, *today, machine) : "", PickText(advice),
                    joins ? GainText(*best, *none, advice.asked) : "", RivalsText(advice), MemoryText(advice),
                    TwoBitsText(advice), Avx512Text(advice, machine)},
      .doubts = StandInTexts(advice, *best),
      .tables = {LevelSettings(advice)}};
  if (const AdviceRow* rival = Challenger(ranked, advice.asked); today != nullptr && rival != nullptr)
    answer.tables.push_back(BaselineTable(advice, *today, *rival));
  if (!advice.asked.build_command.empty()) {
    answer.sentences.emplace_back("The command below builds the pick from a file of keys.");
    answer.commands = {advice.asked.build_command};
  }
  Section details = {.sentences = {QuestionText(advice.asked, *best)},
                     .charts = {CostChart(advice, All<CostPoint>(records)), TimeChart(advice)},
                     .tables = {CandidatesTable(advice, false), CandidatesTable(advice, true)}};
  AddFleetTexts(advice, details.sentences);
  if (!joins) AddFlipTexts(advice, details.sentences);
  std::erase(answer.sentences, "");
  return {answer, details};
}

Table LevelBitsTable(const std::vector<StoreLevel>& levels) {
  Table table = {"wasted", "The bits per key of each level"};
  for (const StoreLevel& level : levels) {
    if (level.level == 0 || table.rows.empty())
      table.rows.push_back(Record{}.Set("filter", level.filter).Set("workload", LastSetting(level.workload)));
    table.rows.back().Set(fmt::format("level {}", level.level), Exact(level.bits_per_key));
  }
  std::erase_if(table.rows, [](const Record& row) { return !row.Number("level 1"); });
  return table;
}

}  // namespace lb
