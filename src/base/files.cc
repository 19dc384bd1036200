#include "base/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <tuple>

#include "base/error.h"
#include "base/units.h"

namespace lb {
namespace {

// The file that a chain of symbolic links ends at, which need not exist yet.
std::filesystem::path LinkTarget(std::filesystem::path path) {
  if (std::filesystem::exists(path)) return std::filesystem::canonical(path);
  while (std::filesystem::is_symlink(path)) path = path.parent_path() / std::filesystem::read_symlink(path);
  return path;
}

void CopyPermissions(const std::string& from, const struct stat& status, int to) {
  // Only root may give a file away, and only a group's members may give it to that group.
  std::ignore = fchown(to, -1, status.st_gid);
  std::ignore = fchown(to, status.st_uid, -1);
  // With an access list the mode's group bits are its mask, and alone they could let more people in.
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(from.c_str(), kAccessList, list.data(), list.size());
  if (size > 0) CheckCall(fsetxattr(to, kAccessList, list.data(), size, 0) == 0);
  CheckCall(fchmod(to, status.st_mode & ALLPERMS) == 0);
}

}  // namespace

void CheckCall(bool succeeded) {
  if (!succeeded) throw Failure(std::strerror(errno));
}

std::string ReadFile(const std::string& path, size_t most_bytes) {
  const auto unreadable = [&] {
    return BadInput(fmt::format("cannot read '{}': {}", path, std::strerror(errno)));
  };
  const auto check_size = [&](size_t size) {
    if (size <= most_bytes) return;
    throw BadInput(fmt::format("'{}' is larger than the limit of {}", path, BytesText(most_bytes)));
  };
  const OwnedFile file(std::fopen(path.c_str(), "rb"));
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
  WriteFileInPieces(path, [&](const PutBytes& put) { put(bytes.data(), bytes.size()); });
}

void WriteFileInPieces(const std::string& path, const std::function<void(const PutBytes&)>& write) {
  std::string draft;
  try {
    struct stat old {};
    const bool exists = stat(path.c_str(), &old) == 0;
    CheckCall(exists || errno == ENOENT);
    if (exists && !S_ISREG(old.st_mode))
      throw Failure(S_ISDIR(old.st_mode) ? std::strerror(EISDIR) : "it is not a regular file");
    const std::string target = LinkTarget(path);
    draft = fmt::format("{}.{}.tmp", target, gettid());
    std::remove(draft.c_str());  // of a process that was killed
    // Private until it has the old file's permissions, or somebody could open it in between.
    const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    CheckCall(descriptor >= 0);
    const OwnedFile file(fdopen(descriptor, "wb"));
    CheckCall(file != nullptr);
    write([&](const void* data, size_t bytes) {
      CheckCall(bytes == 0 || std::fwrite(data, 1, bytes, file.get()) == bytes);
    });
    CheckCall(std::fflush(file.get()) == 0);
    if (exists) CopyPermissions(target, old, descriptor);
    CheckCall(fsync(descriptor) == 0 && std::rename(draft.c_str(), target.c_str()) == 0);
  } catch (const std::runtime_error& error) {
    std::remove(draft.c_str());
    throw Failure(fmt::format("cannot write '{}': {}", path, error.what()));
  }
}

}  // namespace lb
