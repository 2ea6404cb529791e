// Picks rows, as projects otherwise do with a jq program in their workflow.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/text.hpp"
#include "matrix/dialects/reading.hpp"
#include "matrix/dialects/texts.hpp"
#include "matrix/expressions/version.hpp"

namespace weft::dialects {
namespace {

using Records = std::vector<Record>;

std::string value_of(const Record& record, std::string_view name) {
  const Values flat = flatten(record);
  const std::string* value = find_value(flat, name);
  return value == nullptr ? "" : *value;
}

void require_name(const Records& records, const std::string& name, const Place& place) {
  std::set<std::string> names;
  for (const auto& record : records) {
    for (auto& [known, value] : flatten(record)) {
      if (known == name) return;
      names.insert(std::move(known));
    }
  }
  throw InputError(place, fmt::format("no row has {}; {}", quote(name), suggest(name, {names.begin(), names.end()})));
}

bool passes(const Condition& condition, const std::string& value) {
  try {
    if (condition.test == Condition::Test::version) return expressions::version_matches(value, condition.operands[0]);
    const bool listed = std::ranges::any_of(condition.operands, [&](const std::string& operand) {
      return operand == value || operand == short_pin(value) ||
             (operand.ends_with(".*") && (value + ".").starts_with(operand.substr(0, operand.size() - 1)));
    });
    return listed == (condition.test == Condition::Test::any_of);
  } catch (const InputError& error) {
    throw InputError(condition.place, error.what());
  }
}

void keep_where(Records& records, const Condition& condition) {
  std::set<std::string> seen;
  std::erase_if(records, [&](const Record& record) {
    return !passes(condition, *seen.insert(value_of(record, condition.name)).first);
  });
  if (!records.empty()) return;
  std::vector<std::string> values;
  for (const auto& value : seen) {
    if (values.size() < 20) values.push_back(quote(value));
  }
  throw InputError(condition.place, fmt::format("the matrix is empty after the filter on {}; its values were {}",
                                                quote(condition.name), join(values, ", ")));
}

std::string group_name(const std::string& per) {
  return per.ends_with(":major") || per.ends_with(":minor") ? per.substr(0, per.rfind(':')) : per;
}

std::string group_value(const Record& record, const std::string& per) {
  std::vector<std::string> parts = split(value_of(record, group_name(per)), '.');
  if (group_name(per) != per) parts.resize(std::min<size_t>(parts.size(), per.ends_with(":major") ? 1 : 2));
  return join(parts, ".");
}

bool is_older(const std::vector<std::string>& left, const std::vector<std::string>& right) {
  return std::ranges::lexicographical_compare(
      left, right, [](const std::string& a, const std::string& b) { return expressions::compare_versions(a, b) < 0; });
}

// As jq's group_by and max_by: the groups come sorted, and the last of equal rows wins.
void keep_newest(Records& records, const Source& source) {
  struct Newest {
    std::vector<std::string> versions;
    Record* record = nullptr;
  };
  std::map<std::vector<std::string>, Newest> groups;
  for (auto& record : records) {
    std::vector<std::string> group;
    Newest candidate{{}, &record};
    group.reserve(source.per.size());
    for (const auto& per : source.per) group.push_back(group_value(record, per));
    for (const auto& name : source.newest) candidate.versions.push_back(value_of(record, name));
    Newest& newest = groups[group];
    if (!is_older(candidate.versions, newest.versions)) newest = std::move(candidate);
  }
  std::vector<std::pair<std::vector<std::string>, Newest>> sorted(groups.begin(), groups.end());
  std::ranges::sort(sorted, [](const auto& a, const auto& b) {
    return is_older(a.first, b.first) || (!is_older(b.first, a.first) && a.first < b.first);
  });
  Records kept;
  kept.reserve(sorted.size());
  for (const auto& [group, newest] : sorted) kept.push_back(std::move(*newest.record));
  records = std::move(kept);
}

void keep_keys(Reading& reading) {
  const auto& keys = reading.source.keys;
  std::set<std::string> found;
  std::set<std::string> seen;
  Records kept;
  for (auto& record : reading.result.records) {
    Json values = Json::object();
    for (const auto& key : keys) {
      if (record.values.contains(key)) values[key] = record.values[key];
      if (values.contains(key) || find_value(record.heading, key) != nullptr) found.insert(key);
    }
    record.values = std::move(values);
    if (seen.insert(dump_json(values_to_json(record.heading)) + dump_json(record.values)).second) {
      kept.push_back(std::move(record));
    }
  }
  reading.result.records = std::move(kept);
  for (const auto& key : keys) {
    if (!found.contains(key)) reading.warn(reading.source.place, fmt::format("no row has the key {}", quote(key)));
  }
}

}  // namespace

std::vector<std::string> needed_names(const Source& source) {
  std::vector<std::string> names = source.keys;
  if (names.empty()) return names;
  for (const auto& condition : source.where) names.push_back(condition.name);
  for (const auto& name : source.newest) names.push_back(name);
  for (const auto& per : source.per) names.push_back(group_name(per));
  return names;
}

void filter_records(Reading& reading) {
  const Source& source = reading.source;
  Records& records = reading.result.records;
  if (source.where.size() + source.newest.size() + source.per.size() > 64) {
    throw InputError(source.place, "there are more than 64 filters; list several values in one");
  }
  if (source.newest.empty() && !source.per.empty()) {
    throw InputError(source.place, "`per` groups the rows for `newest`; add that");
  }
  for (const auto& condition : source.where) require_name(records, condition.name, condition.place);
  for (const auto& name : source.newest) require_name(records, name, source.place);
  for (const auto& per : source.per) require_name(records, group_name(per), source.place);

  for (const auto& condition : source.where) keep_where(records, condition);
  if (!source.newest.empty()) keep_newest(records, source);
  if (source.first && *source.first < records.size()) records.resize(*source.first);
  if (!source.keys.empty()) keep_keys(reading);
}

}  // namespace weft::dialects
