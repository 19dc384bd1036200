#include "keys/row_stream.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/files.h"
#include "keys/expand.h"
#include "keys/foreign.h"
#include "keys/table_layout.h"

namespace lb {
namespace {

// Small enough that a piece, its keys and its answers stay in L2.
constexpr size_t kPieceBytes = 128 << 10;

class RowSplitter {
 public:
  explicit RowSplitter(const KeyFileSpec& spec) : spec_(spec) {}

  // Finds the whole rows at the start of `text`, and returns their length.
  size_t Split(std::string_view text, bool last) {
    rows_.clear();
    if (end_ == 0) {
      // A carriage return that ends the text may be the first half of a line end.
      const size_t first_end = text.find_first_of("\r\n");
      if (!last && (first_end == std::string_view::npos || text.substr(first_end) == "\r")) return 0;
      RequireText(text);
      end_ = first_end != std::string_view::npos && text.find('\n') == std::string_view::npos ? '\r' : '\n';
    }
    if (!last) text = text.substr(0, text.rfind(end_) + 1);
    return spec_.IsTable() ? SplitTable(text, last) : SplitLines(text);
  }

  std::span<const StreamedRow> Rows() const { return rows_; }

 private:
  void RequireText(std::string_view head) const {
    const char* fault = IsCompressed(head) ? "is compressed; pipe it through zcat or the like"
                        : IsWide(head.substr(0, head.size() / 4 * 4))
                            ? "is UTF-16 or UTF-32; convert it with iconv"
                            : ForeignFormat(head);
    if (fault != nullptr) throw BadInput(fmt::format("'{}' {}", spec_.path, fault));
  }

  size_t SplitLines(std::string_view text) {
    for (std::string_view rest = text; !rest.empty();) {
      std::string_view key = rest.substr(0, rest.find(end_));
      const std::string_view line = rest.substr(0, key.size() + 1);
      rest.remove_prefix(line.size());
      if (key.starts_with(kByteOrderMark)) key.remove_prefix(kByteOrderMark.size());
      while (key.ends_with('\r')) key.remove_suffix(1);
      if (!spec_.IsComment(key)) rows_.push_back({line, key});
    }
    return text.size();
  }

  size_t SplitTable(std::string_view text, bool last) {
    if (!layout_) {
      const TableLayout layout = FindLayout(text, spec_);
      if (layout.columns.empty() && !last) return 0;
      layout_ = layout;
    }
    cells_.clear();
    CsvRows rows(text, layout_->separator, spec_, lines_);
    while (rows.Next()) {
      if (IsDataRow(rows.Row(), *layout_, spec_))
        rows_.push_back({rows.Row().text, cells_.emplace_back(rows.Row().Cell(layout_->columns[0]))});
    }
    const CsvRow& row = rows.Row();
    lines_ = rows.Broken() ? row.line - 1 : row.last_line;
    if (!rows.Broken()) return text.size();
    // A quoted cell that is open at the end of the text may close in the next piece.
    if (last || row.text.end() != text.end()) throw BrokenQuotes(row, spec_);
    return text.size() - row.text.size();
  }

  const KeyFileSpec& spec_;
  char end_ = 0;
  std::optional<TableLayout> layout_;
  size_t lines_ = 0;
  std::deque<std::string> cells_;
  std::vector<StreamedRow> rows_;
};

}  // namespace

void StreamRows(const KeyFileSpec& spec, const std::function<bool(std::span<const StreamedRow>)>& use) {
  const OwnedFile file(spec.path == "-" ? nullptr : std::fopen(spec.path.c_str(), "rbe"));
  const auto require = [&](bool succeeded) {
    if (!succeeded) throw BadInput(fmt::format("cannot read '{}': {}", spec.path, std::strerror(errno)));
  };
  require(spec.path == "-" || file != nullptr);
  RowSplitter splitter(spec);
  std::string buffer(kPieceBytes, 0);
  size_t held = 0;
  for (bool last = false; !last;) {
    if (held > kLongestRow)
      throw BadInput(
          fmt::format("'{}' has a line or a quoted cell of over {}", spec.path, BytesText(kLongestRow)));
    if (held > buffer.size() / 2) buffer.resize(2 * buffer.size());
    // Unlike fread, this returns what a pipe holds now.
    const ssize_t got = read(file ? fileno(file.get()) : STDIN_FILENO, &buffer[held], buffer.size() - held);
    require(got >= 0);
    last = got == 0;
    held += got;
    const size_t whole = splitter.Split({buffer.data(), held}, last);
    if (!splitter.Rows().empty() && !use(splitter.Rows())) return;
    std::memmove(buffer.data(), &buffer[whole], held -= whole);
  }
}

}  // namespace lb
