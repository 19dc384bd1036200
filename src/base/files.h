// Whole files, in and out.
#pragma once

#include <string>
#include <string_view>

namespace lb {

// Reads a file or a pipe. Throws BadInput if it cannot, or if there is more than `most_bytes`.
std::string ReadFile(const std::string& path, size_t most_bytes);

// Replaces the file all at once, or throws Failure and leaves it as it was.
void WriteFile(const std::string& path, std::string_view bytes);

}  // namespace lb
