// Every design by name.
#pragma once

#include <deque>

#include "filters/design.h"

namespace lb {

// Ours, in the order in which `list` shows them, then those added.
const std::deque<Design>& Designs();

// For plug-ins. Throws BadInput if the name is taken.
const Design& AddDesign(Design design);

// Parses NAME[:key=value,...]. Throws BadInput, naming what would be allowed.
FilterSpec ParseFilter(std::string_view text);

}  // namespace lb
