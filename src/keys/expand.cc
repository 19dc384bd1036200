#include "keys/expand.h"

#include <archive.h>
#include <fmt/format.h>
#include <zlib.h>

#include <cstring>
#include <memory>

#include "base/error.h"
#include "base/units.h"

namespace lb {
namespace {

// libarchive does not verify gzip's trailer: the CRC of what the last stream holds, and its length mod 2^32.
bool GzipTrailerAgrees(std::string_view stored, std::string_view expanded) {
  uint32_t trailer[2];
  std::memcpy(trailer, stored.end() - sizeof trailer, sizeof trailer);
  for (size_t length = trailer[1]; length <= expanded.size(); length += size_t{1} << 32) {
    if (crc32_z(0, reinterpret_cast<const Bytef*>(expanded.end() - length), length) == trailer[0])
      return true;
  }
  return false;
}

}  // namespace

std::string Expand(std::string bytes, const std::string& path, size_t most_bytes) {
  if (bytes.empty()) return bytes;
  const std::unique_ptr<archive, decltype(&archive_read_free)> owner(archive_read_new(), archive_read_free);
  archive* const reader = owner.get();
  const auto damaged = [&](const char* cause) {
    return BadInput(fmt::format("'{}' is compressed, but cut short or damaged ({})", path,
                                cause != nullptr ? cause : "its end is missing"));
  };
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                             archive_read_support_filter_xz, archive_read_support_filter_zstd,
                             archive_read_support_format_raw, archive_read_support_format_empty}) {
    support(reader);
  }
  archive_entry* entry = nullptr;
  int status = archive_read_open_memory(reader, bytes.data(), bytes.size());
  if (status == ARCHIVE_OK) status = archive_read_next_header(reader, &entry);
  if (status < ARCHIVE_OK) throw damaged(archive_error_string(reader));
  if (archive_filter_code(reader, 0) == ARCHIVE_FILTER_NONE) return bytes;

  std::string expanded;
  char chunk[1 << 16];
  while (const la_ssize_t count =
             status == ARCHIVE_EOF ? 0 : archive_read_data(reader, chunk, sizeof chunk)) {
    if (count < 0) throw damaged(archive_error_string(reader));
    if (expanded.size() + count > most_bytes) {
      throw BadInput(fmt::format("'{}' expands to more than the limit of {}", path, BytesText(most_bytes)));
    }
    expanded.append(chunk, count);
  }
  // libarchive stops in silence at what it cannot recognise, such as a further stream cut in its header.
  if (static_cast<size_t>(archive_filter_bytes(reader, -1)) != bytes.size()) {
    throw damaged("other bytes follow its last whole stream");
  }
  const bool gzip_alone =
      archive_filter_count(reader) == 2 && archive_filter_code(reader, 0) == ARCHIVE_FILTER_GZIP;
  if (gzip_alone && !GzipTrailerAgrees(bytes, expanded)) throw damaged("its CRC is wrong");
  return expanded;
}

}  // namespace lb
