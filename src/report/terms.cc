#include <algorithm>
#include <cctype>

#include "report/page.h"

namespace lb {
namespace {

constexpr std::pair<const char*, const char*> kTerms[] = {
    {"lines per lookup", "Lines per lookup: the distinct cache lines that one lookup reads, hit or miss."},
    {"traced", "Traced lines: those that the timed kernel's own code loads or prefetches."},
    {"floor",
     "Floor: a loop that hashes and loads as a filter does but tests nothing, so the memory's own cost."},
    {"a/a", "A/A noise: how far two copies of one filter, timed side by side, differed."},
    {"trials",
     "Trials: short timings of all candidates, spread over the run, each with its own pages and tuning. "
     "Intervals are taken across them."},
    {"unstable",
     "Unstable (?): a time whose 95% interval is wider than ±5%. Quieten the machine, or raise "
     "--trials."},
    {"pmu", "PMU: the CPU's performance monitoring unit, whose counters count cycles and cache misses."},
    {"probe", "Probe: flushing lines, making one lookup, and timing their reloads to see which arrived."},
    {"control",
     "Control: a loop that only reads as many lines, to show what the prefetchers add to any such read."},
    {"wasted reads", "Wasted reads: files whose filter passed a key that they do not hold, for each read."}};

std::string WordsOf(const Section& section) {
  std::string words = section.heading;
  const auto add = [&](const std::string& text) { words += ' ' + text; };
  for (const Sentences* texts : {&section.sentences, &section.doubts, &section.remarks})
    std::ranges::for_each(*texts, add);
  for (const Chart& chart : section.charts) add(chart.title + ' ' + chart.note + ' ' + chart.y.label);
  for (const Table& table : section.tables) {
    add(table.title + ' ' + table.note);
    for (const TextColumn& column : TextColumns(table.rows, table.units)) {
      add(column.heading);
      std::ranges::for_each(column.cells, add);
    }
  }
  for (char& c : words)
    c = std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '/' ? std::tolower(c) : ' ';
  return words + ' ';
}

}  // namespace

void DefineTerms(std::span<Section> sections) {
  std::vector undefined(std::begin(kTerms), std::end(kTerms));
  for (Section& section : sections) {
    const std::string words = WordsOf(section);
    std::erase_if(undefined, [&](const auto& term) {
      if (words.find(' ' + std::string(term.first) + ' ') == std::string::npos) return false;
      section.definitions.emplace_back(term.second);
      return true;
    });
  }
}

}  // namespace lb
