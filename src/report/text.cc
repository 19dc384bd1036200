#include "report/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <sstream>

namespace lb {
namespace {

// XML forbids most of these, and a line break would end a Markdown table's row.
bool IsControl(char c) { return static_cast<unsigned char>(c) < ' '; }

// Whether the character would open a list or underline a heading, at the start of a line.
bool OpensBlock(std::string_view text, size_t at) {
  const std::string_view before = text.substr(0, at);
  if (std::string_view("-+=").find(text[at]) != std::string_view::npos) return before.empty();
  return (text[at] == '.' || text[at] == ')') && !before.empty() &&
         before.find_first_not_of("0123456789") == std::string_view::npos &&
         (at + 1 == text.size() || text[at + 1] == ' ');
}

// Underscores inside a word, as in column names, mean nothing to Markdown.
bool InsideWord(std::string_view text, size_t at) {
  const auto alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  return at > 0 && at + 1 < text.size() && alphanumeric(text[at - 1]) && alphanumeric(text[at + 1]);
}

}  // namespace

std::string EscapeXml(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      escaped += IsControl(c) ? ' ' : c;
    }
  }
  return escaped;
}

std::string EscapeMarkdown(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || IsControl(text.front()))) text.remove_prefix(1);
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (std::string_view("\\`*[]<>|&#~$").find(c) != std::string_view::npos || OpensBlock(text, at) ||
        (c == '_' && !InsideWord(text, at))) {
      escaped += '\\';
    }
    escaped += IsControl(c) ? ' ' : c;
  }
  return escaped;
}

std::vector<std::string> BreakLines(std::string_view text, double width, double (*measure)(char)) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    size_t end = 1;
    for (double used = measure(text[0]); end < text.size() && (used += measure(text[end])) <= width + 1e-6;)
      ++end;
    if (const size_t space = text.substr(0, end + 1).rfind(' '); end < text.size() && space <= end)
      end = space;
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(end + text.substr(end).starts_with(' '));
  }
  return lines;
}

std::vector<std::string> Paragraphs(const std::string& note) {
  std::vector<std::string> lines;
  std::istringstream stream(note);
  for (std::string line; std::getline(stream >> std::ws, line);) lines.push_back(line);
  return lines;
}

std::string Slug(std::string_view name) {
  constexpr size_t kLongest = 60;
  std::string slug;
  for (const unsigned char c : name.substr(0, kLongest)) slug += std::isalnum(c) != 0 ? std::tolower(c) : '-';
  return slug;
}

std::string Listed(std::vector<std::string> items, size_t most, const char* conjunction) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  const std::string last =
      items.size() > most ? fmt::format("{} more", items.size() - most + 1) : items.back();
  items.resize(std::min(items.size(), most) - 1);
  return fmt::format("{} {} {}", fmt::join(items, ", "), conjunction, last);
}

}  // namespace lb
