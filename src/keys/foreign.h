// Files that hold keys in a form that linebench does not read. As an array, their headers would be keys.
#pragma once

#include <string_view>

namespace lb {

// What the file is and how to convert it, as in "is Parquet; export the column as CSV"; or null.
const char* ForeignFormat(std::string_view bytes);

}  // namespace lb
