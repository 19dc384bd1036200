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

// Every point filter that can be the best for some request, as --filter names it, if its design is `able`.
std::vector<std::string> Contenders(const std::function<bool(const Design&)>& able = nullptr);

}  // namespace lb
