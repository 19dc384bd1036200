#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/progress.h"
#include "base/units.h"
#include "tools/cli/command.h"

namespace lb {
namespace {

std::vector<std::string> Items(const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    for (size_t first = 0, end = 0; first <= list.size(); first = end + 1) {
      end = std::min(list.find(',', first), list.size());
      const size_t start = std::min(list.find_first_not_of(' ', first), end);
      const std::string item = list.substr(start, end - start);
      if (std::ranges::count(items, item) == 0) items.push_back(item);
    }
  }
  return items;
}

// Whether a list such as 1,500 or 2,048KiB may be one number with its thousands marked.
bool HasThousands(std::string_view list) {
  constexpr const char* kDigits = "0123456789";
  size_t end = list.find_first_not_of(kDigits);
  if (end == 0 || end > 3 || list[0] == '0' || list[end] != ',') return false;
  for (; end < list.size() && list[end] == ','; end += 4) {
    if (std::min(list.find_first_not_of(kDigits, end + 1), list.size()) != end + 4) return false;
  }
  return list.find(',', end) == std::string_view::npos;
}

std::optional<double> ParsePercent(std::string_view text) {
  if (text.ends_with('%')) text.remove_suffix(text.ends_with(" %") ? 2 : 1);
  return ParseReal(text);
}

std::optional<double> ParseShare(std::string_view text) {
  if (!text.ends_with('%')) return ParseReal(text);
  const std::optional<double> percent = ParsePercent(text);
  // The quotient is rounded to the digits that can have been typed, or 0.7% would not be 0.007.
  return percent ? ParseReal(fmt::format("{:.15g}", *percent / 100)) : std::nullopt;
}

template <class T>
std::vector<T> InRange(const std::string& name, const std::vector<std::string>& texts,
                       std::optional<T> (*parse)(std::string_view), T least, T most) {
  std::vector<T> values;
  for (const std::string& text : texts) {
    const std::optional<T> value = parse(text);
    if (!value || *value < least || *value > most) {
      const bool share = !std::is_integral_v<T> && most <= 1;
      throw BadInput(fmt::format("{} '{}': use a {} from {} to {}{}", name, text,
                                 std::is_integral_v<T> ? "whole number"
                                 : share               ? "fraction"
                                                       : "number",
                                 least, most, share ? ", or a percentage such as 0.1%" : ""));
    }
    if (std::ranges::count(values, *value) == 0) values.push_back(*value);
  }
  return values;
}

}  // namespace

Arguments::Arguments(const std::vector<Flag>& flags, Call call, std::string command_line)
    : call_(std::move(call)), command_line_(std::move(command_line)) {
  for (const Flag& flag : flags) {
    flags_[flag.name] = flag;
    if (!flag.value.empty()) Check(flag);
  }
}

void Arguments::Check(const Flag& flag) const {
  const std::vector<std::string> values = Values(flag);
  if (values.size() > 1 && !flag.repeatable && flag.value != "LIST") {
    throw BadInput(flag.name + " is given more than once");
  }
  for (const std::string& value : values) {
    if (value.empty()) throw BadInput(flag.name + " has an empty value");
    if (flag.choices.empty() || std::ranges::count(flag.choices, value) != 0) continue;
    throw BadInput(fmt::format("unknown {} '{}'; use {}", flag.name, value, fmt::join(flag.choices, ", ")));
  }
  if (flag.value != "LIST" || !Given(flag.name)) return;
  for (const std::string& list : call_.given.at(flag.name)) {
    if (!HasThousands(list)) continue;
    std::string joined = list;
    std::erase(joined, ',');
    const std::string reading = fmt::format("{} {} is read as a list, {}; for one number, write {}",
                                            flag.name, list, fmt::join(Items({list}), " and "), joined);
    if (list.find(",000") != std::string::npos) throw BadInput(reading);
    use_->notes.push_back(reading);
  }
}

bool Arguments::Given(const std::string& name) const {
  if (!call_.given.contains(name)) return false;
  if (flags_.at(name).value.empty()) use_->read.insert(name);
  return true;
}

void Arguments::Refuse(std::initializer_list<const char*> names, const char* why) const {
  for (const char* name : names) {
    if (Given(name)) throw BadInput(fmt::format("{} {}", name, why));
  }
}

void Arguments::Unused(std::initializer_list<const char*> names, const std::string& where) const {
  for (const char* name : names) {
    if (!Given(name)) continue;
    use_->read.insert(name);
    use_->warnings.push_back(fmt::format("{} does not apply {}", name, where));
  }
}

std::vector<std::string> Arguments::Values(const Flag& flag) const {
  std::vector<std::string> values;
  if (!flag.fallback.empty()) values = {flag.fallback};
  if (call_.defaults.contains(flag.name)) values = call_.defaults.at(flag.name);
  if (call_.given.contains(flag.name)) values = call_.given.at(flag.name);
  if (flag.value == "LIST") values = Items(values);
  for (const std::string& choice : flag.choices) {
    std::ranges::replace_if(
        values, [&](const std::string& value) { return SameLetters(value, choice); }, choice);
  }
  return flag.value == "LIST" ? Items(values) : values;
}

std::vector<std::string> Arguments::All(const std::string& name) const {
  use_->read.insert(name);
  const auto flag = flags_.find(name);
  if (flag == flags_.end() || (!Given(name) && flag->second.fallback.empty())) return {};
  return Values(flag->second);
}

std::vector<std::string> Arguments::AllOr(const std::string& name,
                                          const std::vector<std::string>& computed) const {
  if (std::vector<std::string> values = All(name); !values.empty()) return values;
  // Only the first is kept: the default suite's later part has defaults of its own.
  const bool first = use_->computed.try_emplace(name, computed).first->second == computed;
  return first && call_.defaults.contains(name) ? Values(flags_.at(name)) : computed;
}

std::string Arguments::Text(const std::string& name) const {
  const std::vector<std::string> values = All(name);
  if (values.size() > 1) throw BadInput(name + " takes one value here");
  return values.empty() ? "" : values.front();
}

uint64_t Arguments::Count(const std::string& name, uint64_t least, uint64_t most) const {
  return InRange(name, {Text(name)}, ParseCount, least, most).front();
}

std::vector<uint64_t> Arguments::Counts(const std::string& name, uint64_t least, uint64_t most) const {
  return InRange(name, All(name), ParseCount, least, most);
}

double Arguments::Number(const std::string& name, double least, double most) const {
  return ParseNumbers(name, {Text(name)}, least, most).front();
}

std::vector<double> Arguments::Numbers(const std::string& name, double least, double most) const {
  return ParseNumbers(name, All(name), least, most);
}

std::vector<double> Arguments::ParseNumbers(const std::string& name, const std::vector<std::string>& texts,
                                            double least, double most) const {
  const bool percent = flags_.contains(name) && flags_.at(name).value == "PERCENT";
  return InRange(name, texts, percent ? ParsePercent : most <= 1 ? ParseShare : ParseReal, least, most);
}

void Arguments::AddInput(const FileSummary& file) const {
  use_->inputs.push_back(file);
  use_->notes.push_back(fmt::format("read '{}' as {}: {} rows, {} distinct, the first '{}'", file.path,
                                    file.format, file.rows, file.distinct, file.first));
  use_->warnings.insert(use_->warnings.end(), file.doubts.begin(), file.doubts.end());
  const auto earlier = call_.checksums.find(file.flag);
  if (earlier == call_.checksums.end() || earlier->second == std::vector{"xxh3:" + file.checksum}) return;
  use_->warnings.push_back(fmt::format(
      "{} '{}' has changed since the experiment file was written: its checksum is xxh3:{}, not {}", file.flag,
      file.path, file.checksum, fmt::join(earlier->second, "")));
}

void Arguments::Explain() const {
  std::ranges::for_each(use_->notes, Note);
  std::ranges::for_each(use_->warnings, Warn);
}

void Arguments::ExplainUnread() const {
  for (const auto& [name, values] : call_.given) {
    if (!use_->read.contains(name)) Unused({name.c_str()}, "with these flags");
  }
  for (const auto& [name, values] : call_.defaults) {
    if (call_.given.contains(name) || !flags_.at(name).fallback.empty() || use_->computed.contains(name))
      continue;
    use_->warnings.push_back(fmt::format("the experiment file's default for {} is not used", name));
  }
  Explain();
}

Call Arguments::Resolved() const {
  Call call = {call_.command};
  for (const auto& [name, flag] : flags_) {
    if (call_.given.contains(name)) {
      call.given[name] = flag.value.empty() ? std::vector<std::string>{"true"} : Values(flag);
    } else if (!flag.fallback.empty()) {
      call.defaults[name] = Values(flag);
    } else if (use_->computed.contains(name)) {
      call.defaults[name] = AllOr(name, use_->computed.at(name));
    }
  }
  for (const FileSummary& file : use_->inputs) call.checksums[file.flag] = {"xxh3:" + file.checksum};
  return call;
}

}  // namespace lb
