#include "base/counts.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace lb {

bool IsCounterColumn(std::string_view column) {
  if (column.starts_with("dry_")) column.remove_prefix(4);
  return std::ranges::count(kCounterColumns, column) != 0 || column.starts_with("event:") ||
         column == kGathersCountOnce;
}

CountValues& CountValues::Set(std::string_view column, std::optional<double> count) {
  if (count && !std::isfinite(*count)) count.reset();
  const auto found = std::ranges::find(fields, column, &decltype(fields)::value_type::first);
  (found != fields.end() ? *found : fields.emplace_back(column, count)).second = count;
  return *this;
}

std::optional<double> CountValues::Number(std::string_view column) const {
  const auto found = std::ranges::find(fields, column, &decltype(fields)::value_type::first);
  return found != fields.end() ? found->second : std::nullopt;
}

std::optional<double> Counts::operator[](std::string_view column) const {
  if (!IsCounterColumn(column)) throw std::logic_error("no counter column is called " + std::string(column));
  return values.Number(column);
}

Counts Counts::Less(const Counts& dry_run) const {
  Counts rest = *this;
  for (const auto& [column, count] : dry_run.values.fields) {
    if (count && column != "ghz" && (*this)[column]) rest.values.Set("dry_" + column, count);
  }
  if (const std::optional<double> fills = (*this)["l1_fills"]) {
    rest.values.Set("l1_fills", std::max(*fills - dry_run["l1_fills"].value_or(NAN), 0.0));
  }
  return rest;
}

Counts MeanCounts(std::span<const Counts> threads) {
  Counts mean = threads.front();
  for (const auto& field : threads.front().values.fields) {
    double sum = 0;
    for (const Counts& thread : threads) sum += thread[field.first].value_or(NAN);
    mean.values.Set(field.first, sum / threads.size());
  }
  for (const Counts& thread : threads) {
    if (thread.status != "pmu") mean.status = thread.status;
  }
  return mean;
}

}  // namespace lb
