// A plug-in's filter behind the Filter contract.
#pragma once

#include "filters/design.h"
#include "linebench/plugin.h"

namespace lb {

struct PluginDesign : linebench_design {
  Isa isa = Isa::kScalar;
  std::string title;  // NAME, or LABEL/NAME
  std::string who;    // for a crash: "plug-in FILE: TITLE"

  bool Has(uint32_t flag) const { return (flags & flag) != 0; }
};

// The filter answers only keys of the form that it was built from. Memory that the plug-in got
// elsewhere than from the request's allocator is a region without an address. Throws OverBudget if it is too
// large.
std::unique_ptr<Filter> BuildPluginFilter(const PluginDesign& design, const Settings& settings,
                                          const BuildRequest& request);

}  // namespace lb
