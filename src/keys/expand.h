// Compressed files, by zlib, libzstd and libarchive.
#pragma once

#include <string>

namespace lb {

// What a gzip, bzip2, xz or zstd file holds; any other bytes come back as they are. Throws BadInput, naming
// `path`, if the stream is cut short or damaged, or holds more than `most_bytes`.
std::string Expand(std::string bytes, const std::string& path, size_t most_bytes);

// Whether a file that starts so is one of those.
bool IsCompressed(std::string_view head);

}  // namespace lb
