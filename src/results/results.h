// All that one command measured, and its stored forms. docs/results.md describes them.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "results/record.h"

namespace lb {

inline constexpr uint64_t kSchemaVersion = 2;

struct Results {
  Record machine{"machine"};  // a Machine, as stored
  std::vector<Record> records;
  bool complete = true;  // false if the command was interrupted or failed
  std::string path;      // where it was read from; not stored
};

// For the type "", the rows of all tables, whatever their type.
std::vector<Record> OfType(std::span<const Record> records, std::string_view type);

// Groups rows whose `key` is equal, in the order of first appearance. The key is a member or a function.
template <class Row, class Key>
std::vector<std::vector<Row>> Group(const std::vector<Row>& rows, Key key) {
  std::vector<std::vector<Row>> groups;
  std::map<std::decay_t<std::invoke_result_t<Key, const Row&>>, size_t> places;
  for (const Row& row : rows) {
    const auto [place, fresh] = places.emplace(std::invoke(key, row), groups.size());
    if (fresh) groups.emplace_back();
    groups[place->second].push_back(row);
  }
  return groups;
}

// Every field's name, in the order of first appearance.
std::vector<std::string> Columns(std::span<const Record> records);

std::string ToCsv(std::span<const Record> records);
std::string ToJson(const Results& results);

// Reads a results.json, or the one in a directory. Throws BadInput, naming the file and the cause.
Results ReadResults(const std::string& path);

}  // namespace lb
