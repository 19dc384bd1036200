#include "filters/registry.h"

#include <fmt/format.h>

#include <algorithm>

namespace lb {

// Each is defined beside its filter.
[[gnu::weak]] Design BloomDesign();
[[gnu::weak]] Design BlockedDesign();
[[gnu::weak]] Design SectoredDesign();
[[gnu::weak]] Design SplitBlockDesign();
[[gnu::weak]] std::vector<Design> ThresholdDesigns();
[[gnu::weak]] Design ThresholdInlineDesign();
[[gnu::weak]] Design TwoChoiceDesign();
[[gnu::weak]] Design CuckooDesign();
[[gnu::weak]] Design FuseDesign();
[[gnu::weak]] Design RibbonDesign();
[[gnu::weak]] Design QuotientDesign();
[[gnu::weak]] Design BloomStackDesign();
[[gnu::weak]] Design FloorDesign();

namespace {

std::deque<Design>& Registry() {
  static std::deque<Design> designs = [] {
    std::deque<Design> all;
    for (auto* make : {BloomDesign, BlockedDesign, SectoredDesign, SplitBlockDesign}) {
      if (make) all.push_back(make());
    }
    if (ThresholdDesigns)
      for (Design& design : ThresholdDesigns()) all.push_back(std::move(design));
    for (auto* make : {ThresholdInlineDesign, TwoChoiceDesign, CuckooDesign, FuseDesign, RibbonDesign,
                       QuotientDesign, BloomStackDesign, FloorDesign}) {
      if (make) all.push_back(make());
    }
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

FilterSpec ParseFilter(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const std::string_view settings = text.substr(std::min(text.size(), name.size() + 1));
  for (const Design& design : Designs()) {
    if (design.name == name) return {&design, ParseSettings(design, settings), std::string(text)};
  }
  throw BadInput(fmt::format("unknown filter '{}'; `linebench list` names them", name));
}

}  // namespace lb
