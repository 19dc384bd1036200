#include "keys/csv_rows.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace lb {

size_t CsvRow::Extent() const {
  return cells.rend() - std::find_if_not(cells.rbegin(), cells.rend(), std::mem_fn(&std::string::empty));
}

namespace {
constexpr unsigned char kLenientCsv = CSV_REPALL_NL | CSV_EMPTY_IS_NULL;
constexpr unsigned char kStrictCsv = kLenientCsv | CSV_STRICT | CSV_STRICT_FINI;
}  // namespace

CsvRows::CsvRows(std::string_view text, std::string separator, const KeyFileSpec& spec, size_t lines_before)
    : separator_(std::move(separator)), spec_(spec), rest_(text), lines_(lines_before) {
  csv_init(&parser_, kStrictCsv);
  csv_set_delim(&parser_, separator_.size() == 1 ? separator_[0] : 0);
  // Its buffer grows by this much at a time, and a stray quote can make one cell of a whole file.
  csv_set_blk_size(&parser_, 128 + text.size() / 64);
}

bool CsvRows::Next() {
  do {
    const std::string_view start = rest_;
    row_.cells.clear();
    marked_.clear();
    row_.line = lines_ + 1;
    row_ended_ = false;
    while (!row_ended_ && !broken_ && !rest_.empty()) ParseLine();
    row_.last_line = lines_;
    row_.text = start.substr(0, start.size() - rest_.size());
  } while (row_.Extent() == 0 && !broken_ && !rest_.empty());
  return row_.Extent() != 0 && !broken_;
}

size_t CsvRows::FindSeparator(std::string_view line) const {
  return separator_ == kBlanks ? line.find_first_of(kBlanks) : line.find(separator_);
}

// Between blanks, as in a hosts file, a comment may also follow the cells.
std::string_view CsvRows::BeforeComment(std::string_view line) const {
  bool quoted = false;
  for (size_t at = 0; at < line.size() && separator_ == kBlanks && !spec_.comment.empty(); ++at) {
    quoted ^= line[at] == '"' && spec_.quotes != false;
    const bool blank = kBlanks.find(line[at]) != std::string_view::npos;
    if (blank && !quoted && line.substr(at + 1).starts_with(spec_.comment)) return line.substr(0, at);
  }
  return line;
}

// libcsv cannot be told that there are no quotes.
void CsvRows::SplitUnquoted(std::string_view line) {
  for (size_t end = 0; end != std::string_view::npos;
       line.remove_prefix(std::min(line.size(), end + SeparatorBytes()))) {
    end = FindSeparator(line);
    const std::string_view cell = Trimmed(line.substr(0, end), " \t\r\n");
    if (!cell.empty() || separator_ != kBlanks) row_.cells.emplace_back(cell);
  }
  row_ended_ = true;
}

// libcsv splits at a single byte, so NUL, which no table holds, stands in for any other separator.
std::string CsvRows::MarkSeparators(std::string_view line) {
  std::string marked;
  for (size_t at = 0; (at = FindSeparator(line)) != std::string_view::npos;
       line.remove_prefix(at + SeparatorBytes())) {
    marked.append(line.substr(0, at)) += '\0';
    marked_.push_back(line.substr(at, SeparatorBytes()));
  }
  return marked.append(line);
}

// `data` is null for an empty cell without quotes.
void CsvRows::AddCell(const char* data, size_t size) {
  if (data != nullptr || separator_ != kBlanks) row_.cells.emplace_back(std::string_view(data, size));
  // Those inside quotes come back, and the next one has ended the cell.
  for (size_t at = 0;
       size != 0 && !marked_.empty() && (at = row_.cells.back().find('\0', at)) != std::string::npos;
       marked_.pop_front()) {
    row_.cells.back().replace(at, 1, marked_.front());
  }
  if (!marked_.empty()) marked_.pop_front();
}

// A line at a time, so that rows know their line and at most one ends in a call.
void CsvRows::ParseLine() {
  const auto on_cell = [](void* data, size_t size, void* self) {
    static_cast<CsvRows*>(self)->AddCell(static_cast<char*>(data), size);
  };
  const auto on_row = [](int /*end*/, void* self) { static_cast<CsvRows*>(self)->row_ended_ = true; };
  size_t length = std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }) - rest_.begin();
  length += rest_.substr(length).starts_with("\r\n") ? 2 : 1;
  std::string_view line = rest_.substr(0, length);
  rest_.remove_prefix(line.size());
  ++lines_;
  // Files that were joined with cat have marks in the middle.
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (lines_ == row_.line && spec_.IsComment(line)) line = "\n";
  const std::string_view cells = lines_ == row_.line ? BeforeComment(line) : line;
  if (spec_.quotes == false) return SplitUnquoted(cells);
  std::string marked;
  if (separator_.size() != 1)
    line = marked = MarkSeparators(cells) + (cells.size() < line.size() ? "\n" : "");
  while (!broken_) {
    line.remove_prefix(csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this));
    if (line.empty()) break;
    // A quote inside a cell that has none around it is text, as in 5" disk. In a quoted cell it would
    // swallow the rows that follow.
    csv_set_opts(&parser_, kLenientCsv);
    broken_ = parser_.quoted != 0 || csv_parse(&parser_, line.data(), 1, on_cell, on_row, this) != 1;
    csv_set_opts(&parser_, kStrictCsv);
    line.remove_prefix(1);
  }
  if (rest_.empty() && !broken_) broken_ = csv_fini(&parser_, on_cell, on_row, this) != 0;
}

}  // namespace lb
