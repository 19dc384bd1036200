// A plug-in's filter behind the Filter contract.
#pragma once

#include "filters/design.h"
#include "linebench/plugin.h"

namespace lb {

// The filter answers only keys of the form that it was built from. Memory that the plug-in got
// elsewhere than from the request's allocator is a region without an address.
std::unique_ptr<Filter> BuildPluginFilter(const linebench_design& design, Isa isa, int k,
                                          const BuildRequest& request);

}  // namespace lb
