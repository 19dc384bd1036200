#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/units.h"
#include "report/compare/compare.h"
#include "report/compare/time_change.h"
#include "results/machine.h"

namespace lb {
namespace {

using Texts = std::set<std::string>;

std::string PageSizesIn(const Results& results) {
  Texts sizes;
  for (const ComparedRow& row : ComparedRows(results)) {
    if (row.page_size != 0) sizes.insert(BytesText(row.page_size));
  }
  return fmt::to_string(fmt::join(sizes, " and "));
}

std::string ChecksumFor(const std::string& flag, const Results& results) {
  const std::vector<Input> inputs = All<Input>(results.records);
  const auto input = std::ranges::find(inputs, flag, &Input::flag);
  return input != inputs.end() ? input->checksum : "";
}

std::string AdvisedPick(const Results& results) {
  const std::vector<AdviceRow> ranked = All<AdviceRow>(results.records);
  return ranked.empty() ? "" : ranked[0].policy.empty() ? ranked[0].filter : ranked[0].policy;
}

}  // namespace

std::vector<std::string> ComparisonWarnings(const Side& a, const Side& b) {
  std::vector<std::string> warnings;
  const auto check = [&](std::string_view what, const std::function<std::string(const Results&)>& read) {
    const auto all = [&](const Side& side) {
      Texts texts;
      for (const Results& results : side) {
        const std::string text = read(results);
        texts.insert(text.empty() ? "n/a" : Printable(text));
      }
      return texts;
    };
    const Texts in_a = all(a);
    const Texts in_b = all(b);
    if (in_a == in_b && in_a.size() == 1) return;
    warnings.push_back(fmt::format("the {} differs: {} in A, {} in B", what, fmt::join(in_a, " or "),
                                   fmt::join(in_b, " or ")));
  };
  constexpr std::pair<std::string Machine::*, const char*> kTexts[] = {
      {&Machine::cpu, "CPU"},
      {&Machine::microcode, "microcode"},
      {&Machine::gather_data_sampling, "gather mitigation (gather_data_sampling)"},
      {&Machine::compiler, "compiler"},
      {&Machine::build_type, "build type"},
      {&Machine::highway, "Highway version"}};
  for (const auto& text : kTexts) {
    check(text.second, [&](const Results& results) { return Decode<Machine>(results.machine).*text.first; });
  }
  check("CPU model number", [](const Results& results) {
    const std::optional<uint64_t> model = Decode<Machine>(results.machine).model;
    return model ? std::to_string(*model) : "";
  });
  check("page size", PageSizesIn);
  check("pick", AdvisedPick);

  Texts flags;
  for (const auto& [side, name] : {std::pair(&a, "A"), {&b, "B"}}) {
    for (const Results& results : *side) {
      for (const Input& input : All<Input>(results.records)) flags.insert(input.flag);
      const std::string run = side->size() == 1 ? name : Printable(results.path);
      if (!results.complete) warnings.push_back(fmt::format("run {} did not finish", run));
      const auto lacks_trials = [](const TimingRow& row) { return row.ns.value > 0 && !HasTrials(row); };
      if (std::ranges::none_of(ComparedRows(results), lacks_trials)) continue;
      warnings.push_back(
          fmt::format("run {} has times without trials, which cannot be judged closely: only a change of "
                      "over {} times is called one",
                      run, kReachWithoutTrials));
    }
  }
  for (const std::string& flag : flags) {
    check("checksum of " + Printable(flag),
          [&](const Results& results) { return ChecksumFor(flag, results); });
  }
  return warnings;
}

}  // namespace lb
