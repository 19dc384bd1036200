// A user's text file, as its lines.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace lb {

// Lines are bytes. CRLF, a UTF-8 byte-order mark, empty rows and a missing last newline change nothing.
// Copies share the text, and the lines stay valid while any of them lives.
class TextFile {
 public:
  static constexpr size_t kMostBytes = size_t{16} << 30;

  // Throws BadInput if the file is unreadable, too large, without a line, UTF-16, UTF-32 or compressed.
  explicit TextFile(std::string path);

  const std::string& Path() const { return path_; }
  const std::vector<std::string_view>& Lines() const { return lines_; }
  // "keys.txt:12" for one of Lines(), or a part of one. Takes time linear in the file: for messages.
  std::string Where(std::string_view line) const;

 private:
  std::string path_;
  std::shared_ptr<const std::string> text_;
  std::vector<std::string_view> lines_;
};

}  // namespace lb
