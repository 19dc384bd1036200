#include "filters/design.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "kernels/hash.h"

namespace lb {
namespace {

std::optional<double> ParseNumber(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

bool Accepts(const Parameter& parameter, const std::string& value) {
  if (std::ranges::count(parameter.choices, value) != 0) return true;
  const std::optional<double> number = ParseNumber(value);
  return parameter.least < parameter.most && number && *number >= parameter.least &&
         *number <= parameter.most && (!parameter.whole || *number == std::floor(*number));
}

const Parameter& FindParameter(const Design& design, const std::string& name) {
  std::vector<std::string> names;
  for (const Parameter& parameter : design.parameters) {
    if (parameter.name == name) return parameter;
    names.push_back(parameter.name);
  }
  throw BadInput(fmt::format("{} has no parameter '{}'; it takes {}", design.name, name,
                             names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "))));
}

}  // namespace

std::string Parameter::Allowed() const {
  std::vector<std::string> parts = choices;
  if (least < most) parts.insert(parts.begin(), fmt::format("{}..{}", least, most));
  return fmt::format("{}", fmt::join(parts, "|"));
}

double Settings::Number(const std::string& name) const { return ParseNumber(Text(name)).value(); }

std::unique_ptr<Filter> FilterSpec::Build(const BuildRequest& request) const {
  if (design->answers_ranges && request.keys.form == KeyForm::kFolded)
    throw BadInput(fmt::format("{} is a range filter, and takes no --hash fold", label));
  return design->build(settings, request);
}

Settings ParseSettings(const Design& design, std::string_view text) {
  Settings settings;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), item.size() + 1));
    const size_t equals = item.find('=');
    const Parameter& parameter = FindParameter(design, std::string(item.substr(0, equals)));
    const std::string value(equals == std::string_view::npos ? "" : item.substr(equals + 1));
    if (settings.Has(parameter.name)) {
      throw BadInput(fmt::format("{}: {} is given twice", design.name, parameter.name));
    }
    if (!Accepts(parameter, value)) {
      throw BadInput(
          fmt::format("{}: {}='{}' is out of range; use {}{}", design.name, parameter.name, value,
                      parameter.whole && parameter.least < parameter.most ? "a whole number, " : "",
                      parameter.Allowed()));
    }
    settings.Set(parameter.name, value);
  }
  for (const Parameter& parameter : design.parameters) {
    if (!settings.Has(parameter.name)) settings.Set(parameter.name, parameter.fallback);
  }
  if (design.check) design.check(settings);
  return settings;
}

Parameter KParameter(int most) {
  return {"k", "best", "bits set a key", {"best"}, 1, static_cast<double>(most)};
}

std::optional<int> ChosenK(const Settings& settings) {
  return settings.Text("k") == "best" ? std::nullopt : std::optional(settings.Integer("k"));
}

uint64_t BlocksInBudget(size_t budget_bytes, size_t block_bytes) {
  const uint64_t blocks = budget_bytes / kLineBytes * kLineBytes / block_bytes;
  if (blocks == 0) throw BadInput(fmt::format("{} bytes hold no filter; the least is 64", budget_bytes));
  if (blocks > kMaxBlocks) {
    throw BadInput(fmt::format("{} bytes are more than 2^30 blocks of {} bits; the most is {} GiB",
                               budget_bytes, block_bytes * 8, (kMaxBlocks * block_bytes) >> 30));
  }
  return blocks;
}

}  // namespace lb
