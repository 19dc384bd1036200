// Whole files, in and out.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace lb {

// Reads a file or a pipe. Throws BadInput if it cannot, or if there is more than `most_bytes`.
std::string ReadFile(const std::string& path, size_t most_bytes);

// Replaces the file all at once, or throws Failure and leaves it as it was. It keeps the file's permissions,
// writes through symbolic links, and refuses anything but a regular file.
void WriteFile(const std::string& path, std::string_view bytes);
// The same for a file that `write` gives in pieces.
using PutBytes = std::function<void(const void* data, size_t bytes)>;
void WriteFileInPieces(const std::string& path, const std::function<void(const PutBytes&)>& write);

struct CloseFile {
  void operator()(FILE* file) const { std::fclose(file); }
};
using OwnedFile = std::unique_ptr<FILE, CloseFile>;

// Throws Failure, with errno's text, unless a call to the system succeeded.
void CheckCall(bool succeeded);

}  // namespace lb
