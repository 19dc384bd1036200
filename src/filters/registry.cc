#include "filters/registry.h"

#include <fmt/format.h>

#include <algorithm>

namespace lb {

// Each is defined beside its filter.
Design BloomDesign();
Design BlockedDesign();
Design SectoredDesign();
Design SplitBlockDesign();
std::vector<Design> ThresholdDesigns();
Design ThresholdInlineDesign();
Design ThresholdSolvedDesign();
Design TwoChoiceDesign();
Design CuckooDesign();
Design PrefixDesign();
Design VectorQuotientDesign();
Design FuseDesign();
Design RibbonDesign();
Design QuotientDesign();
Design AgedQuotientDesign();
Design BloomStackDesign();
std::vector<Design> EngineDesigns();
std::vector<Design> RangeDesigns();
Design FloorDesign();

namespace {

std::deque<Design>& Registry() {
  static std::deque<Design> designs = [] {
    std::deque<Design> all = {BloomDesign(), BlockedDesign(), SectoredDesign(), SplitBlockDesign()};
    std::ranges::move(ThresholdDesigns(), std::back_inserter(all));
    all.insert(all.end(), {ThresholdInlineDesign(), ThresholdSolvedDesign(), TwoChoiceDesign(),
                           CuckooDesign(), PrefixDesign(), VectorQuotientDesign(), FuseDesign(),
                           RibbonDesign(), QuotientDesign(), AgedQuotientDesign(), BloomStackDesign()});
    std::ranges::move(EngineDesigns(), std::back_inserter(all));
    std::ranges::move(RangeDesigns(), std::back_inserter(all));
    all.push_back(FloorDesign());
    return all;
  }();
  return designs;
}

}  // namespace

const std::deque<Design>& Designs() { return Registry(); }

const Design& AddDesign(Design design) {
  if (std::ranges::count(Registry(), design.name, &Design::name) != 0) {
    throw BadInput(fmt::format("there is already a filter named '{}'", design.name));
  }
  return Registry().emplace_back(std::move(design));
}

std::vector<std::string> Contenders(const std::function<bool(const Design&)>& able) {
  std::vector<std::string> names;
  for (const Design& design : Designs()) {
    if (!design.tests_keys || design.answers_ranges || design.for_study || (able && !able(design))) continue;
    names.push_back(design.name);
    for (const std::string& variant : design.variants) names.push_back(design.name + ":" + variant);
  }
  return names;
}

FilterSpec ParseFilter(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const std::string_view settings = text.substr(std::min(text.size(), name.size() + 1));
  for (const Design& design : Designs()) {
    if (design.name == name) return {&design, ParseSettings(design, settings), std::string(text)};
  }
  throw BadInput(fmt::format("unknown filter '{}'; `linebench list` names them", name));
}

}  // namespace lb
