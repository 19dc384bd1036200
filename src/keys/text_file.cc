#include "keys/text_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"

namespace lb {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Without a mark, UTF-16 and UTF-32 show as zero bytes beside every line end, or in every other place.
bool IsWide(std::string_view text) {
  using std::string_view_literals::operator""sv;
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.starts_with("\0\0\xFE\xFF"sv)) {
    return true;
  }
  const std::string_view head = text.substr(0, 4096);
  size_t zeros[2] = {};
  size_t ends = 0;
  size_t padded_ends = 0;
  for (size_t i = 0; i < head.size(); ++i) {
    zeros[i % 2] += head[i] == 0;
    ends += head[i] == '\n';
    padded_ends += head[i] == '\n' && (i ^ 1) < head.size() && head[i ^ 1] == 0;
  }
  return text.size() % 2 == 0 &&
         (ends > 0 ? padded_ends == ends : 4 * std::max(zeros[0], zeros[1]) > head.size());
}

bool IsCompressed(std::string_view text) {
  constexpr std::string_view kMarks[] = {"\x1F\x8B\x08", "\x28\xB5\x2F\xFD", "\xFD\x37zXZ", "PK\x03\x04"};
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return text.starts_with(mark); });
}

// A file without any line feed may have the bare carriage returns of older Mac programs.
char LineEnd(std::string_view text) { return text.find('\n') == std::string_view::npos ? '\r' : '\n'; }

}  // namespace

TextFile::TextFile(std::string path)
    : path_(std::move(path)), text_(std::make_shared<std::string>(ReadFile(path_, kMostBytes))) {
  std::string_view rest = *text_;
  if (IsCompressed(rest)) throw BadInput(fmt::format("'{}' is compressed; unpack it first", path_));
  if (IsWide(rest)) {
    throw BadInput(
        fmt::format("'{}' is UTF-16 or UTF-32; save it as UTF-8, or convert it with iconv", path_));
  }
  const char end = LineEnd(rest);
  lines_.reserve(std::ranges::count(rest, end) + 1);
  while (!rest.empty()) {
    std::string_view line = rest.substr(0, rest.find(end));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    // Files that were joined with cat have marks in the middle.
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    while (line.ends_with('\r')) line.remove_suffix(1);
    if (!line.empty()) lines_.push_back(line);
  }
  if (lines_.empty()) throw BadInput(fmt::format("'{}' is empty", path_));
}

std::string TextFile::Where(std::string_view line) const {
  return fmt::format("{}:{}", path_, 1 + std::count(text_->data(), line.data(), LineEnd(*text_)));
}

}  // namespace lb
