// The saved form of a filter. Not installed. Every number is 64 bits, little-endian.
//
//   "LBFILTER"  version  hashed  D  S  R  | design, D bytes | S shape numbers | R region sizes | checksum
//   | the regions' bytes | checksum
//
// `hashed` is 1 if the keys are hashes. `design` spells out every parameter, so that a later default
// cannot change its meaning. Each checksum is the XXH3 of all the bytes before it.
#pragma once

#include <filesystem>

#include "filters/design.h"

namespace lb {

struct SavedFilter {
  FilterSpec spec;
  KeyForm form = KeyForm::kRaw;
  std::unique_ptr<Filter> filter;
};

void SaveFilter(const SavedFilter& saved, const std::filesystem::path& path);

// Throws BadInput, naming the file and what is wrong with it.
SavedFilter LoadFilter(const std::filesystem::path& path);

}  // namespace lb
