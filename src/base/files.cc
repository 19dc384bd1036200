#include "base/files.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/error.h"
#include "base/units.h"

namespace lb {
namespace {

struct CloseFile {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, CloseFile>;

}  // namespace

std::string ReadFile(const std::string& path, size_t most_bytes) {
  const auto unreadable = [&] {
    return BadInput(fmt::format("cannot read '{}': {}", path, std::strerror(errno)));
  };
  const auto check_size = [&](size_t size) {
    if (size <= most_bytes) return;
    throw BadInput(fmt::format("'{}' is larger than the limit of {}", path, BytesText(most_bytes)));
  };
  const File file(std::fopen(path.c_str(), "rb"));
  struct stat status {};
  if (!file || fstat(fileno(file.get()), &status) != 0) throw unreadable();
  check_size(status.st_size);
  std::string bytes;
  bytes.reserve(status.st_size);
  char chunk[1 << 16];
  while (const size_t count = std::fread(chunk, 1, sizeof chunk, file.get())) {
    check_size(bytes.size() + count);
    bytes.append(chunk, count);
  }
  if (std::ferror(file.get()) != 0) throw unreadable();
  return bytes;
}

void WriteFile(const std::string& path, std::string_view bytes) {
  const std::string draft = fmt::format("{}.{}.tmp", path, getpid());
  const File file(std::fopen(draft.c_str(), "wb"));
  if (file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
      std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
      std::rename(draft.c_str(), path.c_str()) == 0) {
    return;
  }
  const std::string cause = std::strerror(errno);
  std::remove(draft.c_str());
  throw Failure(fmt::format("cannot write '{}': {}", path, cause));
}

}  // namespace lb
