#include "keys/expand.h"

#define ZLIB_CONST

#include <archive.h>
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>
#include <new>

#include "base/error.h"
#include "base/units.h"

namespace lb {
namespace {

// A download may be compressed again on its way, but a file can also expand to itself.
constexpr int kMostLayers = 8;
constexpr size_t kChunkBytes = 1 << 16;

// What has been decompressed so far.
struct Expansion {
  const std::string& path;
  size_t most_bytes;
  std::string bytes;

  void Append(const char* data, size_t size) {
    if (bytes.size() + size > most_bytes)
      throw BadInput(fmt::format("'{}' expands to more than the limit of {}", path, BytesText(most_bytes)));
    bytes.append(data, size);
  }

  [[noreturn]] void Damaged(const char* cause = nullptr) const {
    throw BadInput(fmt::format("'{}' is compressed, but cut short or damaged ({})", path,
                               cause != nullptr ? cause : "its end is missing"));
  }
};

// Not by libarchive, which checks no member's CRC.
void ExpandGzip(std::string_view stored, Expansion& out) {
  z_stream stream{};
  if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  char chunk[kChunkBytes];
  for (int status = Z_OK; status != Z_STREAM_END || !stored.empty();) {
    if (status == Z_STREAM_END) inflateReset(&stream);
    stream.next_in = reinterpret_cast<const Bytef*>(stored.data());
    stream.avail_in = std::min<size_t>(stored.size(), 1 << 30);
    stream.next_out = reinterpret_cast<Bytef*>(chunk);
    stream.avail_out = sizeof chunk;
    status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END) out.Damaged(stream.msg);
    stored.remove_prefix(reinterpret_cast<const char*>(stream.next_in) - stored.data());
    out.Append(chunk, sizeof chunk - stream.avail_out);
  }
}

// Not by libarchive, which refuses the windows of zstd --long=28 and above.
void ExpandZstd(std::string_view stored, Expansion& out) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax,
                         ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  ZSTD_inBuffer input = {stored.data(), stored.size(), 0};
  char chunk[kChunkBytes];
  for (size_t wanted = 1; wanted != 0 || input.pos < input.size;) {
    ZSTD_outBuffer output = {chunk, sizeof chunk, 0};
    wanted = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(wanted) != 0) out.Damaged(ZSTD_getErrorName(wanted));
    if (wanted != 0 && input.pos == input.size && output.pos < output.size) out.Damaged();
    out.Append(chunk, output.pos);
  }
}

template <int (*kSupportFilter)(archive*)>
void ExpandByLibarchive(std::string_view stored, Expansion& out) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> owner(archive_read_new(), archive_read_free);
  archive* const reader = owner.get();
  for (const auto support :
       {kSupportFilter, archive_read_support_format_raw, archive_read_support_format_empty})
    support(reader);
  archive_entry* entry = nullptr;
  int status = archive_read_open_memory(reader, stored.data(), stored.size());
  if (status == ARCHIVE_OK) status = archive_read_next_header(reader, &entry);
  if (status < ARCHIVE_OK) out.Damaged(archive_error_string(reader));
  if (archive_filter_code(reader, 0) == ARCHIVE_FILTER_NONE) out.Damaged();
  char chunk[kChunkBytes];
  while (const la_ssize_t count =
             status == ARCHIVE_EOF ? 0 : archive_read_data(reader, chunk, sizeof chunk)) {
    if (count < 0) out.Damaged(archive_error_string(reader));
    out.Append(chunk, count);
  }
  // libarchive stops in silence at what it cannot recognise, such as a further stream cut in its header.
  if (static_cast<size_t>(archive_filter_bytes(reader, -1)) != stored.size())
    out.Damaged("other bytes follow its last whole stream");
}

using Expander = void (*)(std::string_view stored, Expansion& out);

Expander ExpanderOf(std::string_view bytes) {
  if (bytes.starts_with("\x1F\x8B\x08")) return ExpandGzip;
  // pzstd starts with one of the sixteen kinds of frame that are skipped.
  const bool skippable =
      bytes.size() >= 4 && (bytes[0] & 0xF0) == 0x50 && bytes.substr(1, 3) == "\x2A\x4D\x18";
  if (skippable || bytes.starts_with("\x28\xB5\x2F\xFD")) return ExpandZstd;
  if (bytes.starts_with("\xFD\x37zXZ")) return ExpandByLibarchive<archive_read_support_filter_xz>;
  // After the block size comes the mark of a block, or that of the end.
  const bool bzip2 = bytes.size() >= 7 && bytes.starts_with("BZh") &&
                     (bytes.substr(4, 3) == "1AY" || bytes.substr(4, 3) == "\x17\x72\x45");
  return bzip2 ? ExpandByLibarchive<archive_read_support_filter_bzip2> : nullptr;
}

}  // namespace

bool IsCompressed(std::string_view head) { return ExpanderOf(head) != nullptr; }

std::string Expand(std::string bytes, const std::string& path, size_t most_bytes) {
  for (int layers = 0; const Expander expand = ExpanderOf(bytes); ++layers) {
    if (layers == kMostLayers)
      throw BadInput(fmt::format("'{}' is compressed more than {} times over", path, kMostLayers));
    Expansion out = {path, most_bytes};
    expand(bytes, out);
    bytes = std::move(out.bytes);
  }
  return bytes;
}

}  // namespace lb
