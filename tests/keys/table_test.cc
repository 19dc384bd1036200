#include "tests/keys/key_files.h"

namespace lb {

TEST_CASE_FIXTURE(KeyFiles, "a table gives the same column however it was saved, by name or by number") {
  for (const char* text : {
           "id,url,size\n1,a.org,5\n2,b.org,6\n3,c.org,7\n",
           "id;url;size\r\n1;a.org;5,5\r\n2;b.org;6,5\r\n3;c.org;7,5",
           "id\turl\tsize\r1\ta.org\t5\" disk\r2\tb.org\t\r3\tc.org\ta,b;c\r",
           "\xEF\xBB\xBF\"ID\",\"URL\",\"Size\"\n\"1\",\"a.org\",\"x\ny,z\"\n2,b.org,\"\"\"\"\n3,c.org,7\n",
           "Blocked hosts, May 2024\n\nid,Url,size\n,,\n1,a.org,5\n\n2,b.org,6\n3,c.org,7\n,,\n",
           "URL;;\nExported;2024-05-01;\n;;\nid;url;size\n1;a.org;5\n2;b.org;6\n3;c.org;7\n",
           "sep=;\nid; url ; size;\n1; a.org ; 5;\n2; \"b.org\" ; 6;\n3; c.org ; 7;\n",
           "Site,,Details\nid,url,size\n1,a.org,5\n2,b.org,6\n3,c.org,7\n",
           ",url,size\n0,a.org,5\n1,b.org,6\n2,c.org,7\n",
           "\xEF\xBB\xBFid,url\n1,a.org\n\xEF\xBB\xBFid,url\n2,b.org\n3,c.org\n",
       }) {
    for (const char* column : {"url", "URL", "2"}) {
      INFO(std::string(text), " ", std::string(column));
      CHECK(Values(Table(text, column)) == Texts{"a.org", "b.org", "c.org"});
      CHECK(Doubts(Table(text, column)).empty());
    }
  }
}

TEST_CASE_FIXTURE(KeyFiles, "a quoted cell keeps its separators, quotes, spaces and line breaks") {
  CHECK(Values(Table("n,key\n1,\"a,b\"\n2,\" \"\"c\"\" \"\n3,\"d\r\n\ne\"", "key")) ==
        Texts{"a,b", " \"c\" ", "d\r\n\ne"});
}

TEST_CASE_FIXTURE(KeyFiles, "a table of one column needs no column's name, and keeps its commas") {
  CHECK(Values(Spec("Our ids\nid\n1\r2\r3\n", KeyFormat::kCsv)) == Texts{"1", "2", "3"});
  CHECK(Values(Table("name\nSmith, J\nJones, K\n", "name")) == Texts{"Smith, J", "Jones, K"});
}

TEST_CASE_FIXTURE(KeyFiles, "a table without a header loses no row") {
  CHECK(Values(Table("1,N/A\n2,5\n3,6\n", "1")) == Texts{"1", "2", "3"});
  CHECK(Values(Table("1;2,5\n2;3,5\n", "2")) == Texts{"2,5", "3,5"});
  CHECK(Values(Table("a.org,\nb.org,x\nc.org,y\n", "1")) == Texts{"a.org", "b.org", "c.org"});
  // Nothing tells these words from a header.
  const KeyFileSpec words = Table("fruit,colour\npear,green\n", "1");
  CHECK(Values(words) == Texts{"fruit", "pear"});
  CHECK(Doubts(words).at(0).find("if it is a header") != std::string::npos);
}

TEST_CASE_FIXTURE(KeyFiles, "a spreadsheet's total is no key") {
  for (const char* column : {"id", "n"}) {
    const KeyFileSpec spec = Table("id,n\n5,5\n6,6\nTotal:,11\n", column);
    CHECK(Values(spec) == Texts{"5", "6"});
    CHECK(Doubts(spec).at(0).ends_with("keys:4: the last row is a total, and is left out"));
  }
  CHECK(Values(Table("word,n\nsum,5\ntotal,6\n", "word")) == Texts{"sum", "total"});
  CHECK(Values(Table("word\nr2\nsum\nr3\n", "word")) == Texts{"r2", "sum", "r3"});
}

TEST_CASE_FIXTURE(KeyFiles, "rows that may be misread are named") {
  const KeyFileSpec spec = Table("id,n\n1,1\n,2\n3\n4,4\n5,5\n,6\nN/A,7\n", "id");
  CHECK(Values(spec) == Texts{"1", "3", "4", "5", "N/A"});
  const Texts doubts = Doubts(spec);
  REQUIRE(doubts.size() == 3);
  CHECK(doubts[0].ends_with("keys:3: a row has no value in the column, and is left out (2 in all)"));
  CHECK(doubts[1].find("keys:4: a row has fewer cells") != std::string::npos);
  CHECK(doubts[2].find("keys:8: a value is no integer") != std::string::npos);
}

TEST_CASE_FIXTURE(KeyFiles, "a table that cannot be read is refused with the line or the columns") {
  const char* const table = "Title\nid;url\n1;a.org\n2;b.org\n";
  CheckRefuses(Table(table, "host"), "no column 'host'; --column takes a name or number of: 1 'id', 2 'url'");
  for (const char* number : {"0", "3", "99999999999999999999"}) CheckRefuses(Table(table, number), "2 'url'");
  CheckRefuses(Spec(table, KeyFormat::kCsv), "has several columns; --column");
  CheckRefuses(Table("Id,ID\n1,2\n", "id"), "several columns named 'id'");
  CHECK(Values(Table("Id,ID\n1,2\n", "ID")) == Texts{"2"});
  CheckRefuses(Table("a,b\n1,2\n3,4\n5,6,7\n", "b"), "keys:4: the row has 3 cells");
  CheckRefuses(Table("a,b\n1,\"x\ny\"\n3,\"4\n5,6\n", "b"), "keys:4: a quoted cell");
  CheckRefuses(Table("a,b\n1,2\n3,\"4\"x\n5,\"6\"\n", "b"), "keys:3: a quoted cell");
  CheckRefuses(Table("\"a\n", "a"), "keys:1: a quoted cell");
  CheckRefuses(Table("a,b\n", "b"), "empty");
  CheckRefuses(Table("a,b\n1,\n", "b"), "no value in that column");
  CheckRefuses(Table("", "b"), "empty");
}

TEST_CASE_FIXTURE(KeyFiles, "quotes that run over whole rows are refused, until a flag says what they are") {
  KeyFileSpec spec = Table("id\ttitle\n1\t\"Heavy\n2\tb\n3\tc\n4\tSingle 12\"\n5\te\n", "id");
  CheckRefuses(spec,
               "keys:2: a quoted cell runs over 4 lines that look like rows; --quotes none reads them as "
               "rows, and --quotes csv");
  spec.quotes = false;
  CHECK(Values(spec) == Texts{"1", "2", "3", "4", "5"});
  spec.quotes = true;
  CHECK(Values(spec) == Texts{"1", "5"});
  for (const char* text : {"a,b\r\nx,\"y\r\n\r\nz,w\"\r\n", "a\n\"x\ny\"\nz\n",
                           "a,b,c\n1,\"x,2\n3,y,4\"\n5,z,6\n", "a,b,c\n1,\"x,\n2,y,\nshort\n3,z\",\n"}) {
    CheckRefuses(Table(text, "a"), "keys:2: a quoted cell runs over");
  }
  CHECK(Values(Table("id,address\n1,\"12 Main St\nSpringfield, IL\"\n2,none\n", "id")) == Texts{"1", "2"});
  spec = Table("id\ttitle\n1\t\"Weird\" Al\n2\t\"b\n", "title");
  CheckRefuses(spec, "--quotes none");
  spec.quotes = false;
  CHECK(Values(spec) == Texts{"\"Weird\" Al", "\"b"});
}

TEST_CASE_FIXTURE(KeyFiles, "a value is not a column's name, since a full row is not a title") {
  for (const char* text : {"kind,value\nemail,a@b.c\nphone,555\n", "kind,value\n\nemail,none\n\nphone,555\n",
                           "Title\nkind;value\nphone;555\nemail;a@b.c\nfax;556\n",
                           ",kind\n0,email\n1,phone\n", "kind\nphone\nemail\nfax\n", "1\n2\nemail\n3\n"}) {
    INFO(std::string(text));
    CheckRefuses(Table(text, "email"), "has no column 'email' (line ");
  }
  for (const char* title : {"Hosts, May 2024\n", "Exported,2024-05-01\n\n", "Hosts,\n"})
    CHECK(Values(Table(title + std::string("id,host\n1,a\n2,b\n"), "host")) == Texts{"a", "b"});
  for (const char* title : {"Our hosts\n", "Export\n\n"})
    CHECK(Values(Table(title + std::string("host\na\nb\n"), "host")) == Texts{"a", "b"});
  CHECK(Values(Table("Export\nid\n1\n2\n", "id")) == Texts{"1", "2"});
  CHECK(Values(Table("a.org\nb.org,x\nc.org,y\n", "1")) == Texts{"a.org", "b.org", "c.org"});
}

TEST_CASE_FIXTURE(KeyFiles, "in one column the header's word is a key, unless it stands among integers") {
  CHECK(Values(Table("word\napple\nword\npear\n", "word")) == Texts{"apple", "word", "pear"});
  CHECK(Values(Table("id\n1\nid\n2\n", "id")) == Texts{"1", "2"});
}

TEST_CASE_FIXTURE(KeyFiles, "cells are split at any character or at blanks, and comments are left out") {
  const auto values = [&](const char* text, std::string_view separator, const char* column) {
    KeyFileSpec spec = Table(text, column);
    spec.separator = separator;
    spec.comment = "#";
    return Values(spec);
  };
  CHECK(values("AAAA:3\r\n0A1B:5\r\n", ":", "1") == Texts{"AAAA", "0A1B"});
  CHECK(values("# a|\"b\nid|url\n1|a#b\n#2|c\n3|\"d\n#|\"\n", "|", "url") == Texts{"a#b", "d\n#|"});
  CHECK(values("n§key\n1§\"a§b§\"\n§c\n", "§", "key") == Texts{"a§b§", "c"});
  CHECK(values("# Hosts\n127.0.0.1 localhost\n  # \"more\n0.0.0.0 \t a.org # an ad\r\n0.0.0.0\tb.org ",
               kBlanks, "2") == Texts{"localhost", "a.org", "b.org"});
  CHECK(values("n  name\n 1  \"a \t#b\"\n10  c\n", kBlanks, "name") == Texts{"a \t#b", "c"});
  CHECK(values("  9\n 17\n100\n", kBlanks, "1") == Texts{"9", "17", "100"});
  CheckRefuses(Table("id|url\n1|a\n", "url"), "--separator");

  KeyFileSpec lines = Spec("// ids\na\n  // b\nc//\n");
  lines.comment = "//";
  CHECK(Values(lines) == Texts{"a", "c//"});
}

}  // namespace lb
