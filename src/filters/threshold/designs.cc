// The threshold filters that have a table, by name.
#include "filters/block_filter.h"
#include "filters/threshold/threshold_filter.h"

namespace lb {
namespace {

constexpr uint32_t kReserveGroupLines = 64;

Spill SpillOf(std::string_view design) {
  constexpr std::pair<std::string_view, Spill> kSpills[] = {{"overflow", Spill::kOverflow},
                                                            {"grouped", Spill::kGrouped},
                                                            {"reserve", Spill::kReserve},
                                                            {"carry", Spill::kCarry},
                                                            {"capped", Spill::kCapped}};
  for (const auto& [name, spill] : kSpills) {
    if (design.ends_with(name)) return spill;
  }
  return Spill::kNone;
}

TableOptions OptionsOf(Spill spill, const Settings& settings) {
  TableOptions options = {.spill = spill, .group_lines = spill == Spill::kReserve ? kReserveGroupLines : 1};
  if (settings.Has("bits")) options.plain_bits = settings.Integer("bits");
  if (settings.Has("z")) options.z = settings.Number("z");
  if (settings.Has("offset")) options.published_offset = settings.Text("offset") == "published";
  if (settings.Has("group")) options.group_lines = settings.Integer("group");
  if (settings.Has("cap")) options.cap = settings.Integer("cap");
  return options;
}

ClosingRule RuleOf(const TableOptions& options, const Settings& settings) {
  return {.builder = BuilderNamed(settings.Text("builder")),
          .levels = TableView{.plain_bits = options.plain_bits}.Levels(),
          .lowest = options.plain_bits != 0 ? 1U : 0U,  // a plain table's 0 means "open"
          .block_bits = static_cast<uint32_t>(settings.Integer("block")),
          .k = ChosenK(settings)};
}

Design TableDesign(const std::string& name, const std::string& summary, std::vector<Parameter> own = {}) {
  const Spill spill = SpillOf(name);
  if (spill != Spill::kNone) {
    // Up to this z a line holds at least one block, whatever the closed share and the fields.
    own.insert(own.begin(),
               {"z", "1", "a line's room above its mean need, in standard deviations", {}, 0, 100, false});
  }
  own.insert(own.begin(), BlockParameter("64"));
  own.push_back({"builder",
                 "rounds",
                 "the published rule, or least squared loads, or least expected rate",
                 {"rounds", "balanced", "rate"}});
  own.push_back(KParameter(kMaxBlockK));
  return {.name = "threshold-" + name,
          .summary = summary,
          .parameters = own,
          .build =
              [spill](const Settings& settings, const BuildRequest& request) {
                const TableOptions options = OptionsOf(spill, settings);
                return ThresholdFilter::Build(options, RuleOf(options, settings), request);
              },
          .restore =
              [spill](const Settings& settings, std::span<const uint64_t> shape, Allocator& allocator) {
                return ThresholdFilter::Restore(OptionsOf(spill, settings), settings.Integer("block"), shape,
                                                allocator);
              },
          .build_bytes_per_key = 16,
          .for_study = spill != Spill::kOverflow && spill != Spill::kCarry};
}

}  // namespace

TableOptions TableOptionsOf(const FilterSpec& spec) {
  return OptionsOf(SpillOf(spec.design->name), spec.settings);
}

std::vector<Design> ThresholdDesigns() {
  return {
      TableDesign("plain", "a threshold for every block", {{"bits", "4", "bits a threshold", {"4", "3"}}}),
      TableDesign("worst", "thresholds of closed blocks only, with room for the fullest line"),
      TableDesign("overflow", "a line's surplus goes to one overflow area",
                  {{"offset",
                    "published",
                    "the offset's width: log2(4 x blocks), or the least",
                    {"published", "fitted"}}}),
      TableDesign("grouped", "overflow, with a short offset within a group of lines",
                  {{"group", "64", "lines a group", {"16", "64", "256"}}}),
      TableDesign("reserve", "a line's surplus goes to its group's reserve"),
      TableDesign("carry", "a line's surplus goes into later lines' free room"),
      TableDesign("capped", "carry within a limit, and overflow past it",
                  {{"cap", "2", "the most lines that a value passes", {}, 0, 1000000}}),
  };
}

}  // namespace lb
