#include "keys/text_file.h"

#include <doctest/doctest.h>

#include "base/error.h"
#include "tests/support/command.h"

namespace lb {

using std::string_literals::operator""s;

TEST_CASE("a file gives the same lines however it was saved") {
  const TempDir dir;
  const std::vector<std::string_view> expected = {"a b", " ", "caf\xE9", "z"};
  for (const char* text :
       {"a b\n \ncaf\xE9\nz\n", "a b\r\n \r\ncaf\xE9\r\nz\r\n", "a b\r \rcaf\xE9\rz",
        "\357\273\277a b\n\n \r\n\r\ncaf\xE9\nz", "\n\na b\n \ncaf\xE9\n\xEF\xBB\xBFz\r"}) {
    CHECK(TextFile(dir.Write("keys", text)).Lines() == expected);
  }
}

TEST_CASE("a line may hold any bytes, and knows its number") {
  const TempDir dir;
  const TextFile file(dir.Write("keys", "one\n\nt\0o\nth\ree\n"s));
  REQUIRE(file.Lines().size() == 3);
  CHECK(file.Lines()[1] == "t\0o"s);
  CHECK(file.Lines()[2] == "th\ree");
  CHECK(file.Where(file.Lines()[2]) == dir.Path("keys:4"));
}

TEST_CASE("a file that is not lines of text is refused with the cause") {
  const TempDir dir;
  const std::pair<std::string, const char*> cases[] = {{"", "empty"},
                                                       {"\xEF\xBB\xBF\r\n\n", "empty"},
                                                       {"\xFF\xFEk\0\n\0"s, "UTF-16"},
                                                       {"\xFE\xFF\0k\0\n"s, "UTF-16"},
                                                       {"k\0\n\0y\0"s, "UTF-16"},
                                                       {"\0k\0\r\0\n"s, "UTF-16"},
                                                       {"k\0e\0y\0"s, "UTF-16"},
                                                       {"\x1F\x8B\x08rest", "compressed"}};
  for (const auto& each : cases) {
    CHECK_THROWS_WITH_AS(TextFile(dir.Write("keys", each.first)), doctest::Contains(each.second), BadInput);
  }
  CHECK_THROWS_WITH_AS(TextFile(dir.Path("none")), doctest::Contains("No such file"), BadInput);
  CHECK_THROWS_WITH_AS(TextFile(dir.Path()), doctest::Contains("directory"), BadInput);
}

}  // namespace lb
