#include "dashboards/reports/standing/shared_values.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "common/text.hpp"

namespace weft::reports {
namespace {

// Pairs grow with the square of this.
constexpr size_t kMostSharedValues = 32;

bool has_values(const Values& row, const Values& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& value) { return std::ranges::count(row, value) > 0; });
}

Values shared_by(const std::vector<const Values*>& failed, const std::vector<const Values*>& passed) {
  Values shared = *failed.front();
  std::erase_if(shared, [&](const auto& value) {
    // An axis that no passed row has tells tasks apart, and not its values.
    const auto has_axis = [&](const Values* row) { return find_value(*row, value.first) != nullptr; };
    return std::ranges::none_of(passed, has_axis) ||
           !std::ranges::all_of(failed, [&](const Values* row) { return has_values(*row, {value}); });
  });
  shared.resize(std::min(shared.size(), kMostSharedValues));
  return shared;
}

// The values that the failed rows have on one axis, where no passed row has any of them.
Values telling_axis(const std::vector<const Values*>& failed, const std::vector<const Values*>& passed) {
  const auto values_on = [](const std::string& axis, const std::vector<const Values*>& rows) {
    std::set<std::string> values;
    for (const Values* row : rows) values.insert(find_value(*row, axis) != nullptr ? *find_value(*row, axis) : "");
    return values;
  };
  for (const auto& first : *failed.front()) {
    const std::string& axis = first.first;
    const std::set<std::string> bad = values_on(axis, failed);
    const std::set<std::string> good = values_on(axis, passed);
    if (bad.contains("") || good.contains("") || std::ranges::find_first_of(bad, good) != bad.end()) continue;
    Values values;
    for (const std::string& value : bad) values.emplace_back(axis, value);
    return values;
  }
  return {};
}

}  // namespace

Values telling_values(const std::vector<const Values*>& failed, const std::vector<const Values*>& passed) {
  if (failed.empty() || passed.empty()) return {};
  const Values shared = shared_by(failed, passed);
  std::vector<Values> choices;
  for (const auto& value : shared) choices.push_back({value});
  for (size_t first = 0; first < shared.size(); ++first) {
    for (size_t second = first + 1; second < shared.size(); ++second)
      choices.push_back({shared[first], shared[second]});
  }
  const auto found = std::ranges::find_if(choices, [&](const Values& choice) {
    return std::ranges::none_of(passed, [&](const Values* row) { return has_values(*row, choice); });
  });
  return found == choices.end() ? Values() : *found;
}

Values telling_choice(const std::vector<const Values*>& failed, const std::vector<const Values*>& passed) {
  if (failed.empty() || passed.empty()) return {};
  if (Values values = telling_values(failed, passed); !values.empty()) return values;
  if (Values values = telling_axis(failed, passed); !values.empty()) return values;
  for (const auto& shared : shared_by(failed, passed)) {
    std::vector<const Values*> alike = passed;
    std::erase_if(alike, [&](const Values* row) { return !has_values(*row, {shared}); });
    Values values = telling_axis(failed, alike);
    if (values.empty()) continue;
    values.insert(values.begin(), shared);
    return values;
  }
  return {};
}

std::string shared_values_text(const std::vector<const Json*>& jobs) {
  const auto part = [](const Json* job, const char* key) { return job->contains(key) ? job->at(key) : Json(); };
  std::set<Json> failed_tasks;
  for (const Json* job : jobs) {
    if (part(job, "state") == "failed") failed_tasks.insert(part(job, "task"));
  }
  std::deque<Values> rows;
  std::vector<const Values*> failed;
  std::vector<const Values*> passed;
  for (const Json* job : jobs) {
    if (!failed_tasks.contains(part(job, "task"))) continue;
    Values& row = rows.emplace_back();
    const Json matrix = part(job, "matrix");
    for (const auto& [axis, value] : matrix.items())
      row.emplace_back(axis, value.is_string() ? value.get<std::string>() : dump_json(value));
    if (part(job, "state") == "failed") failed.push_back(&row);
    if (part(job, "state") == "passed") passed.push_back(&row);
  }
  if (failed.size() < 2) return "";
  std::vector<std::string> texts;
  for (const auto& [axis, value] : telling_values(failed, passed)) texts.push_back(axis + "=" + value);
  return join(texts, " and ");
}

}  // namespace weft::reports
