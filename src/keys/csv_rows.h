// The rows of a CSV text, by libcsv.
#pragma once

#include <csv.h>

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "keys/key_file.h"

namespace lb {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct CsvRow {
  std::vector<std::string> cells;  // without their quotes, or the spaces around those that have none
  size_t line = 0;                 // where the row starts, from 1
  size_t last_line = 0;
  std::string_view text;  // those lines

  // The cells up to the last that is not empty.
  size_t Extent() const;
  std::string_view Cell(size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};

class CsvRows {
 public:
  // `separator` is one character or kBlanks. `spec` says what quotes and comments are, and must outlive this.
  CsvRows(std::string_view text, std::string separator, const KeyFileSpec& spec, size_t lines_before = 0);
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;
  ~CsvRows() { csv_free(&parser_); }

  // Moves to the next row that is not empty. False at the end, or at a row whose quotes are broken.
  bool Next();
  const CsvRow& Row() const { return row_; }
  bool Broken() const { return broken_; }

 private:
  void ParseLine();
  size_t FindSeparator(std::string_view line) const;
  size_t SeparatorBytes() const { return separator_ == kBlanks ? 1 : separator_.size(); }
  std::string_view BeforeComment(std::string_view line) const;
  void SplitUnquoted(std::string_view line);
  std::string MarkSeparators(std::string_view line);
  void AddCell(const char* data, size_t size);

  std::string separator_;
  const KeyFileSpec& spec_;
  std::deque<std::string_view> marked_;  // the separators that NULs stand for in the row
  csv_parser parser_{};
  std::string_view rest_;
  CsvRow row_;
  size_t lines_;
  bool row_ended_ = false;
  bool broken_ = false;
};

}  // namespace lb
