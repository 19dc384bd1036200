#include "report/timing_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"

namespace lb {
namespace {

const std::vector<std::string_view> kSetting = {"op", "mode", "hit_rate", "batch", "threads", "workload"};

double At(const Record& record, std::string_view field) { return record.Number(field).value_or(NAN); }

std::vector<std::vector<Record>> Races(std::span<const Record> rows) {
  std::vector<std::string_view> fields = kSetting;
  fields.insert(fields.end(), {"keys", "budget_bytes"});
  return GroupBy(rows, fields);
}

std::string ThreeDigits(double x) {
  if (std::isnan(x)) return "n/a";
  const int decimals = x > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(x))), 0, 8) : 0;
  return fmt::format("{:.{}f}", x, decimals);
}

// The interval's longer arm.
std::string Spread(double value, double low, double high) {
  const double percent = 100 * std::max(high - value, value - low) / value;
  if (percent > 99) return " wide";
  return std::isnan(percent) ? "" : fmt::format(" {:>4}", fmt::format("±{:.0f}%", std::max(percent, 1.0)));
}

std::string TimeCell(const Record& row) {
  const double ns = At(row, "ns_per_op");
  return ThreeDigits(ns) + Spread(ns, At(row, "ns_low"), At(row, "ns_high")) +
         (At(row, "unstable") == 1 ? "?" : " ");
}

std::string RateText(const Record& row) {
  const double rate = At(row, "fpr");
  if (rate == 0) return "0 to " + ThreeDigits(100 * At(row, "fpr_high"));
  return ThreeDigits(100 * rate) + Spread(rate, At(row, "fpr_low"), At(row, "fpr_high"));
}

std::string SettingText(const Record& row) {
  if (row.Text("op") == "build") return "builds";
  const std::string mode = row.Text("mode");
  std::string text = mode == "batch"    ? "lookups in batches of " + row.Text("batch")
                     : mode == "single" ? "single lookups"
                                        : "dependent lookups (latency)";
  text += fmt::format(", {:.3g}% hits", 100 * At(row, "hit_rate"));
  if (row.Text("workload") == "skewed") text += ", skewed";
  if (row.Text("workload") == "many") text += ", many small filters in turn";
  return At(row, "threads") > 1 ? text + fmt::format(", {} threads together", row.Text("threads")) : text;
}

std::string SizeHeading(const Record& row) {
  return fmt::format("{} ({})", BytesText(At(row, "budget_bytes")), row.Text("level"));
}

std::string RaceTitle(const Record& row) {
  return fmt::format("{}, {} keys: {}", SizeHeading(row), row.Text("keys"), SettingText(row));
}

// A column that a filter has no row for is blank, and not "n/a".
std::vector<Record> FillBlanks(std::vector<Record> lines) {
  const std::vector<std::string> columns = Columns(lines);
  for (Record& line : lines) {
    for (const std::string& column : columns) line.Set(column, line.Text(column));
  }
  return lines;
}

std::vector<Record> TimeLines(std::span<const Record> race) {
  std::vector<Record> lines;
  for (const std::vector<Record>& rows : GroupBy(race, {"filter"})) {
    const Record& best = rows.back();
    Record& line = lines.emplace_back();
    line.Set("filter", best.Text("filter"));
    const bool real = At(best, "tests_keys") != 0;
    line.Set("bits/key", fmt::format("{:.2f}", At(best, "bits_per_key")))
        .Set("false pos. %", real ? RateText(best) : "")
        .Set("model %", real ? ThreeDigits(100 * At(best, "fpr_model")) : "");
    for (const Record& row : rows) line.Set(row.Text("isa") + " ns", TimeCell(row));
    if (best.Text("op") == "build") {
      const double work = At(best, "work_bytes_per_key");
      line.Set("work B/key", std::isnan(work) ? "n/a" : fmt::format("{:.1f}", work));
    }
  }
  return FillBlanks(std::move(lines));
}

std::string Footnote(std::span<const Record> race) {
  const Record& row = race.front();
  std::vector<std::string> parts;
  if (row.Number("noise")) parts.push_back(fmt::format("A/A noise {:.1f}%", 100 * At(row, "noise")));
  if (row.Number("harness_ns"))
    parts.push_back("harness alone " + ThreeDigits(At(row, "harness_ns")) + " ns");
  if (row.Number("page_size")) parts.push_back(BytesText(At(row, "page_size")) + " pages");
  if (row.Number("hash_ns")) {
    parts.push_back(
        fmt::format("{} hashing, not included, {} ns", row.Text("hash"), ThreeDigits(At(row, "hash_ns"))));
  }
  for (const Record& other : race) {
    if (other.Text("hash") == "own") parts.push_back(other.Text("filter") + " includes its own hashing");
  }
  if (row.Text("op") == "build" && !row.Number("work_bytes_per_key")) {
    parts.emplace_back("working memory is measured from 65,536 keys on");
  }
  return fmt::format("{}\n", fmt::join(parts, "; "));
}

std::vector<Record> ThreadLines(std::span<const Record> race, std::span<const Record> readers) {
  if (!(At(race.front(), "threads") > 1)) return {};
  std::vector<Record> lines;
  for (const Record& row : race) {
    std::vector<std::string> times;
    for (const Record& reader : readers) {
      const auto same = [&](std::string_view field) { return reader.Get(field) == row.Get(field); };
      if (std::ranges::all_of(kTimingIdentity, same)) times.push_back(ThreeDigits(At(reader, "ns_per_op")));
    }
    lines.push_back(Record{}
                        .Set("filter", row.Text("filter"))
                        .Set("isa", row.Text("isa"))
                        .Set("M lookups/s", ThreeDigits(At(row, "mops")))
                        .Set("times one thread", RatioText(row, "scaling"))
                        .Set("each thread", fmt::format("ns {}", fmt::join(times, " "))));
  }
  return lines;
}

std::vector<Record> CounterLines(std::span<const Record> race) {
  struct Shown {
    const char* heading;
    const char* field;
    const char* model;
  };
  constexpr Shown kShown[] = {{"cycles", "cycles", ""},
                              {"instr.", "instructions", ""},
                              {"br. miss", "branch_misses", ""},
                              {"L1 fills", "l1_fills", "l1_expected"},
                              {"L2 miss", "l2_misses", "l2_expected"},
                              {"LLC miss", "llc_misses", "l3_expected"},
                              {"dTLB", "dtlb_misses", ""}};
  std::vector<Record> lines;
  for (const Record& row : race) {
    if (row.Text("counters") != "pmu") continue;
    Record& line = lines.emplace_back();
    line.Set("filter", row.Text("filter")).Set("isa", row.Text("isa"));
    for (const auto& [heading, field, model] : kShown) {
      const double count = At(row, field);
      std::string text = std::isnan(count) ? "n/a" : fmt::format("{:.{}f}", count, count < 10 ? 2 : 1);
      if (row.Number(model)) text += fmt::format(" ({:.2f})", At(row, model));
      line.Set(heading, text);
    }
  }
  return lines;
}

Table SpeedupTable(std::span<const Record> rows) {
  const bool sizes_repeat = GroupBy(rows, {"budget_bytes"}).size() != Races(rows).size();
  std::vector<Record> lines;
  for (const std::vector<Record>& sizes : GroupBy(rows, {"filter"})) {
    Record& line = lines.emplace_back();
    line.Set("filter", sizes.front().Text("filter"));
    for (const Record& row : sizes) {
      const std::string size =
          sizes_repeat ? fmt::format("{}, {} keys", BytesText(At(row, "budget_bytes")), row.Text("keys"))
                       : SizeHeading(row);
      line.Set(size, RatioText(row, "speedup") + (IsClear(row, "speedup") ? " " : "~"));
    }
  }
  const Record& row = rows.front();
  const bool all_clear =
      std::ranges::all_of(rows, [](const Record& each) { return IsClear(each, "speedup"); });
  return {
      "speedup",
      fmt::format("{} against {}, times as fast: {}", row.Text("isa"), row.Text("speedup_over"),
                  SettingText(row)),
      FillBlanks(std::move(lines)),
      all_clear ? "" : "~ no clear difference: the 95% interval includes 1, or it is within the A/A noise\n"};
}

}  // namespace

std::string RatioText(const Record& record, const std::string& name) {
  if (!record.Number(name)) return "n/a";
  if (!record.Number(name + "_low")) return fmt::format("{:.2f}", At(record, name));
  return fmt::format("{:.2f} ({:.2f}-{:.2f})", At(record, name), At(record, name + "_low"),
                     At(record, name + "_high"));
}

bool IsClear(const Record& record, const std::string& name) {
  const double ratio = At(record, name);
  return (At(record, name + "_low") > 1 || At(record, name + "_high") < 1) &&
         std::max(ratio, 1 / ratio) - 1 > record.Number("noise").value_or(0);
}

std::vector<Table> TimingTables(std::span<const Record> records) {
  const std::vector<Record> readers = OfType(records, "reader");
  std::vector<Table> tables;
  for (const std::vector<Record>& race : Races(OfType(records, "timing"))) {
    const std::string title = RaceTitle(race.front());
    std::string note = Footnote(race);
    if (tables.empty())
      note += "Times are medians, for each key; ± is the 95% interval, as a share of the figure\n";
    if (std::ranges::any_of(race, [](const Record& row) { return At(row, "unstable") == 1; })) {
      note += "? unstable, not within ±5%: quieten the machine, or raise --repetitions\n";
    }
    tables.push_back({"timing", title, TimeLines(race), note});
    tables.push_back({"timing", "Throughput at " + title, ThreadLines(race, readers)});
    tables.push_back({"timing", "Counters at " + title, CounterLines(race),
                      "For each key; in brackets, what the sizes predict"});
  }
  return tables;
}

std::vector<Table> SpeedupTables(const Results& results) {
  std::vector<Record> rows = OfType(results.records, "timing");
  std::erase_if(rows, [](const Record& row) { return !row.Number("speedup"); });
  std::vector<std::string_view> fields = kSetting;
  fields.insert(fields.end(), {"isa", "speedup_over"});
  std::vector<Table> tables;
  for (const std::vector<Record>& alike : GroupBy(rows, fields)) tables.push_back(SpeedupTable(alike));
  if (!tables.empty() && results.machine.Text("isas").find("avx512") == std::string::npos) {
    tables.back().note += "This CPU has no AVX-512, so the instruction sets that it has are compared instead";
  }
  return tables;
}

}  // namespace lb
