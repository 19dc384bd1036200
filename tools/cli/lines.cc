#include "tools/cli/lines.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/progress.h"
#include "base/units.h"
#include "bench/survey/evidence.h"
#include "bench/survey/lines.h"
#include "filters/registry.h"
#include "measure/caches.h"
#include "results/timing.h"
#include "tools/cli/flags.h"

namespace lb {
namespace {

// A threshold table is a twentieth of this: many times any L1.
constexpr uint64_t kLinesDefaultBytes = 16 << 20;

struct LinesPlan {
  std::vector<FilterSpec> filters;
  std::vector<Isa> isas;
  std::optional<RangeShape> ranges;
  KeySource source;
  std::vector<Scale> scales;
  LinesOptions options;
  Counters counters;
};

LinesPlan ReadLinesPlan(const Arguments& arguments, const std::vector<std::string>& fallback,
                        std::optional<RangeShape> ranges) {
  std::vector<FilterSpec> filters = ReadFilters(arguments, fallback);
  for (const FilterSpec& spec : filters) {
    if (ranges && !spec.design->answers_ranges && arguments.Given("--filter")) {
      throw BadInput(fmt::format("--op range: {} answers no ranges", spec.label));
    }
  }
  std::erase_if(filters, [&](const FilterSpec& spec) { return ranges && !spec.design->answers_ranges; });
  std::vector<Isa> isas = ReadIsas(arguments);
  // Which lines a kernel names does not depend on its instruction set, and the suite has little time.
  if (!arguments.Given("--isa")) isas = {isas.back()};
  const KeySource source = ReadKeySource(arguments, ranges.has_value());
  const std::vector<Scale> scales = ReadScales(arguments, source, {kLinesDefaultBytes});
  const LinesOptions options = {
      .seed = ReadSeed(arguments), .pages = ReadPages(arguments), .probe = arguments.Given("--probe")};
  PinToCpu(arguments);
  return {std::move(filters),
          std::move(isas),
          ranges,
          source,
          scales,
          options,
          Counters(arguments.All("--events"))};
}

int RunLinesPlan(const LinesPlan& plan, bool filters_named, Output& output) {
  for (const std::string& note : plan.counters.Notes()) Note(note);
  if (const uint64_t line = CacheLineBytes(); line > kLineBytes) {
    Warn(fmt::format(
        "this CPU's lines are {} bytes; `lines` counts {}-byte ones, so the rest of a line shows as added",
        line, kLineBytes));
  }
  if (All<CalibrationRow>(output.Records()).empty()) output.Add(CalibrationRows(plan.counters));
  Progress progress(plan.scales.size() * plan.filters.size());
  for (const Scale scale : plan.scales) {
    for (const FilterSpec& spec : plan.filters) {
      progress.Show(fmt::format("lines of {} at {}", spec.label, BytesText(scale.bytes)));
      try {
        const std::vector<LinesRow> rows =
            SurveyLines({spec, scale, plan.isas, plan.ranges}, plan.source, plan.counters, plan.options);
        output.Add(Records(rows.begin(), rows.end()));
      } catch (const BadInput& unbuilt) {
        if (filters_named) throw;
        Warn(fmt::format("{} is left out of lines: {}", spec.label, unbuilt.what()));
      }
      progress.Advance();
    }
  }
  const std::vector<LinesRow> rows = All<LinesRow>(output.Records());
  if (rows.empty()) throw BadInput("no filter can be built at that size");
  for (const LinesRow& row : rows) {
    if (row.Wrong()) Note(fmt::format("the accounting of {} is wrong: {}", row.filter, row.reason));
  }
  return std::ranges::any_of(rows, &LinesRow::Wrong) ? 1 : 0;
}

int LinesAction(const Arguments& arguments) {
  std::optional<RangeShape> ranges;
  if (arguments.Text("--op") == "range")
    ranges = {.length = arguments.Count("--length", 1, uint64_t{1} << 53)};
  std::vector<std::string> every;
  for (const Design& design : Designs()) every.push_back(design.name);
  every.emplace_back("floor:lines=2");
  const LinesPlan plan = ReadLinesPlan(arguments, every, ranges);
  Output output(arguments, "lines");
  const int status = RunLinesPlan(plan, arguments.Given("--filter"), output);
  output.Finish();
  return status;
}

}  // namespace

int AddLines(const Arguments& arguments, Output& output) {
  std::vector<std::string> filters;
  for (const TimingRow& timing : All<TimingRow>(output.Records())) filters.push_back(timing.filter);
  return RunLinesPlan(ReadLinesPlan(arguments, filters, std::nullopt), arguments.Given("--filter"), output);
}

Flag ProbeFlag() {
  return {"--probe", "", "observe with the flush-and-reload probe even where there are counters"};
}

Command LinesCommand() {
  return {"lines",
          "Check each filter's cache lines per lookup: model, trace and hardware",
          Flags({"--filter", "--plugin", "--isa=best", "--size", "--keys", "--bits-per-key", "--key-file",
                 "--hash", "--seed", "--pages", "--cpu", "--format", "--out"},
                {{"--op", "NAME", "ask for absent keys, or for empty ranges", "lookup", {"lookup", "range"}},
                 {"--length", "N", "integers in each range", "16"},
                 {"--events", "LIST", "more hardware events to count, by their libpfm4 names"},
                 ProbeFlag()}),
          LinesAction,
          {"linebench lines", "linebench lines --filter threshold-carry:z=0.5 --keys 524288 --isa all",
           "linebench lines --op range --length 64"}};
}

}  // namespace lb
