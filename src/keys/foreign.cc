#include "keys/foreign.h"

#include <algorithm>

namespace lb {
namespace {

using std::string_view_literals::operator""sv;

// Each is too long for an array of integers to have by chance.
struct Signature {
  const char* advice;
  std::string_view head;
  std::string_view tail;
  size_t head_offset = 0;
};

constexpr const char* kTarAdvice =
    "is a tar archive; unpack it, or pipe in one member with tar -xOf ARCHIVE MEMBER";
constexpr const char* kPickleAdvice = "is a Python pickle; load it, and write one key per line";

constexpr Signature kSignatures[] = {
    {"is a NumPy file; numpy.load(FILE).astype('<u8').tofile(NEW) makes an array of u64", "\x93NUMPY"},
    {kTarAdvice, "ustar\0"sv, "", 257},
    {kTarAdvice, "ustar  \0"sv, "", 257},
    {"is a zip archive, a workbook or NumPy's .npz; unpack it, or save it as CSV", "PK\x03\x04"},
    {"is a 7z archive; unpack it with 7z x", "7z\xBC\xAF\x27\x1C"},
    {"is a RAR archive; unpack it with unrar x", "Rar!\x1A\x07"},
    {"is compressed with LZ4; pipe it in with lz4 -dc", "\x04\x22\x4D\x18"},
    {"is compressed with lzip; pipe it in with lzip -dc", "LZIP\x01"},
    {"is compressed with Snappy; decompress it", "\xFF\x06\0\0sNaPpY"sv},
    {"is an Excel workbook; save it as CSV", "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"},
    {"is Parquet; export the column as CSV", "PAR1", "PAR1"},
    {"is Arrow or Feather; export the column as CSV", "ARROW1\0\0"sv},
    {"is Avro; export the column as CSV", "Obj\x01"},
    {"is HDF5; export the data set as CSV", "\x89HDF\r\n\x1A\n"},
    {"is a MATLAB file; export the array with writematrix", "MATLAB 5.0 MAT-file"},
    {"is an SQLite database; export the column with sqlite3 FILE 'select ...'", "SQLite format 3\0"sv},
    {"is PostgreSQL's binary COPY; copy it as csv", "PGCOPY\n\xFF\r\n\0"sv},
    {kPickleAdvice, "\x80\x04\x95", "."},
    {kPickleAdvice, "\x80\x05\x95", "."}};

}  // namespace

const char* ForeignFormat(std::string_view bytes) {
  for (const Signature& signature : kSignatures) {
    const std::string_view head = bytes.substr(std::min(bytes.size(), signature.head_offset));
    if (head.starts_with(signature.head) && bytes.ends_with(signature.tail)) return signature.advice;
  }
  return nullptr;
}

}  // namespace lb
