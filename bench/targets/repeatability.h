// Whether verdicts survive a second run, measured by running this very command again and again.
#pragma once

#include "results/results.h"

namespace lb {

// From separate runs of one command: how often a speed-up's interval holds the runs' median, how far it
// reaches, and how often `compare` calls one run slower or faster than another.
Records AgreementTargets(const std::vector<Results>& runs);

// Makes so many runs, and tries the gate two and a half times as often on each of two plug-ins. `flags` are
// further ones for `run`, as a shell takes them.
Records RepeatabilityTargets(int runs, const std::string& flags);

}  // namespace lb
