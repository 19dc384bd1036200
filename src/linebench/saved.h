// The saved form of a filter, format 3. Not installed. Every number is 64 bits, little-endian.
//
//   "LBFILTER"  version  hashed  D  S  R  keys | design, D bytes | S shape numbers | R region sizes |
//   checksum |~ | a region's bytes |~ | the next region's |~ ... | checksum |~
//
// `~` is zeros up to a multiple of 64 bytes, so that regions can be used where they lie. The low byte of
// `hashed` is the keys' place in kSavedForms, the next is 1 if the filter `lacks_copies`, and the third is
// its KeyHash. `keys` is all ones if unknown. `design` spells out every parameter, so that a later default
// cannot change its meaning. Each checksum is the XXH3 of all the bytes before it.
//
// Format 2 has no KeyHash, and is still written for a filter that has none, so that older readers take it.
// Format 1 has neither `keys`, nor the zeros, nor folded keys. It is still loaded, but cannot be viewed.
#pragma once

#include <algorithm>
#include <filesystem>

#include "filters/design.h"
#include "linebench/filter.h"

namespace lb {

using linebench::KeyHash;

// In the order of linebench::KeyKind.
inline constexpr std::array kSavedForms = {KeyForm::kRaw, KeyForm::kHashed, KeyForm::kFolded};
inline uint64_t SavedFormNumber(KeyForm form) {
  return std::ranges::find(kSavedForms, form) - kSavedForms.begin();
}

struct SavedFilter {
  FilterSpec spec;
  KeyForm form = KeyForm::kRaw;
  std::unique_ptr<Filter> filter;
  std::optional<uint64_t> keys;
  bool borrowed = false;      // its memory is someone else's, and not to be written
  bool lacks_copies = false;  // a key was given more often than it is held, so a delete could lose another
  KeyHash hash = KeyHash::kUnknown;
  uint64_t version = 0;  // of the format that it was read from
};

inline constexpr std::string_view kSavedMagic = "LBFILTER";

size_t SavedSize(const SavedFilter& saved);
void SaveFilter(const SavedFilter& saved, const std::filesystem::path& path);
// Returns the bytes written.
size_t SaveFilterBytes(const SavedFilter& saved, std::span<std::byte> buffer);

// These throw BadInput, saying what is wrong. Only a view's bytes may go on past the filter's end.
SavedFilter LoadFilter(const std::filesystem::path& path);
SavedFilter LoadFilterBytes(std::span<const std::byte> bytes);
// Without `verify`, only the first checksum is compared.
SavedFilter ViewFilter(std::span<const std::byte> bytes, bool verify);

}  // namespace lb
