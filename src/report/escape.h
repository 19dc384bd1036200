// Users' text (file names, labels, plug-in names) stays text in every form of the report.
#pragma once

#include <string>
#include <string_view>

namespace lb {

// For element content and quoted attributes, in HTML and SVG.
std::string EscapeXml(std::string_view text);

// For one line of GitHub's Markdown: a paragraph, heading, list item or table cell.
std::string EscapeMarkdown(std::string_view text);

}  // namespace lb
