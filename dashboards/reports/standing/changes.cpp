#include "dashboards/reports/standing/changes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "common/text.hpp"

namespace weft::reports {
namespace {

constexpr size_t kMostChanges = 200;

/// A log may list a package in several environments.
using Versions = std::set<std::string>;

struct Stock {
  Versions versions;
  size_t position = 0;
};

/// By kind and name.
using Stocks = std::map<std::pair<std::string, std::string>, Stock>;

Stocks stocks_of(const Json& inventory) {
  Stocks stocks;
  for (const Json& item : inventory) {
    if (!item.is_array() || item.size() != 3 || !std::ranges::all_of(item, &Json::is_string)) continue;
    const auto [found, added] = stocks.try_emplace({item[0], item[1]}, Stock{{}, stocks.size()});
    found->second.versions.insert(item[2].get<std::string>());
  }
  return stocks;
}

Versions without_builds(const Versions& versions) {
  Versions plain;
  for (const std::string& version : versions) plain.insert(version.substr(0, version.find(' ')));
  return plain;
}

Versions only_in(const Versions& these, const Versions& others) {
  Versions rest;
  std::ranges::set_difference(these, others, std::inserter(rest, rest.end()));
  return rest;
}

Json listed(const Versions& versions) {
  return versions.empty() ? Json() : Json(join({versions.begin(), versions.end()}, ", "));
}

enum class Weight { tool, version, presence, build };

struct Change {
  Weight weight;
  std::string what;
  std::string kind;
  Versions before;
  Versions after;
};

std::optional<Change> change_of(const std::string& kind, const std::string& name, Versions before, Versions after) {
  if (only_in(after, before).empty()) return std::nullopt;
  const bool is_tool = kind == "image" || kind == "compiler";
  Weight weight = is_tool ? Weight::tool : Weight::build;
  if (!is_tool && !only_in(without_builds(after), without_builds(before)).empty()) {
    weight = before.empty() ? Weight::presence : Weight::version;
    before = without_builds(before);
    after = without_builds(after);
  }
  const Versions gone = only_in(before, after);
  return Change{weight, name, kind, gone.empty() ? before : gone, only_in(after, before)};
}

std::vector<Change> all_changes(const Stocks& passed, const Stocks& failed) {
  // For each kind that the pass lists, how far along its list the failure got.
  std::map<std::string, size_t> reached;
  for (const auto& [key, stock] : passed) {
    size_t& furthest = reached[key.first];
    if (failed.contains(key)) furthest = std::max(furthest, stock.position);
  }
  std::vector<Change> changes;
  for (const auto& [key, stock] : failed) {
    // A pass that lists nothing of a kind may have found it all installed.
    if (!reached.contains(key.first)) continue;
    const auto before = passed.find(key);
    const Versions had = before == passed.end() ? Versions() : before->second.versions;
    if (auto change = change_of(key.first, key.second, had, stock.versions)) changes.push_back(std::move(*change));
  }
  for (const auto& [key, stock] : passed) {
    if (!failed.contains(key) && stock.position < reached[key.first])
      changes.push_back({Weight::presence, key.second, key.first, without_builds(stock.versions), {}});
  }
  return changes;
}

}  // namespace

Json changes_between(const Json& passed, const Json& failed) {
  std::vector<Change> changes = all_changes(stocks_of(passed), stocks_of(failed));
  std::ranges::sort(changes, {}, [](const Change& one) { return std::tie(one.weight, one.what, one.kind); });
  changes.resize(std::min(changes.size(), kMostChanges));
  Json list = Json::array();
  for (const Change& one : changes) {
    list.push_back(
        {{"what", one.what}, {"before", listed(one.before)}, {"after", listed(one.after)}, {"kind", one.kind}});
  }
  return list;
}

bool differ(const Json& failed, const Json& passed) {
  return !all_changes(stocks_of(passed), stocks_of(failed)).empty();
}

}  // namespace weft::reports
