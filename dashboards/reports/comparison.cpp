#include "dashboards/reports/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/text.hpp"
#include "dashboards/reports/group_verdict.hpp"

namespace weft::reports {
namespace {

constexpr size_t kMostLeftOutListed = 200;
constexpr size_t kMostBreachesListed = 20;

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

std::vector<std::string> keys_seen(const std::vector<Observation>& observations) {
  std::vector<std::string> keys;
  for (const auto& one : observations) {
    for (const auto& [key, value] : one.params) add_once(keys, key);
    for (const auto& [key, value] : one.matrix) add_once(keys, key);
  }
  keys.insert(keys.end(), {"pool", "commit"});
  return keys;
}

// Newest first.
std::vector<std::string> values_seen(const std::vector<Observation>& observations, const std::string& key) {
  std::vector<std::string> values;
  for (const auto& one : observations) {
    if (const auto value = value_of(one, key)) add_once(values, *value);
  }
  if (values.empty() && !observations.empty()) {
    throw InputError(
        fmt::format("no job has an axis or parameter {}; {}", quote(key), suggest(key, keys_seen(observations))));
  }
  return values;
}

std::string default_group(const std::vector<Observation>& observations, const std::string& by) {
  const auto keys = keys_seen(observations);
  for (const std::string key : {"platform", "target_platform", "os", "runner"}) {
    if (key != by && std::ranges::count(keys, key) > 0) return key;
  }
  return "pool";
}

Json comparison_head(const Contrast& contrast, const std::string& group, const std::string& summary) {
  return {{"spec", nullptr},     {"by", contrast.by},        {"a", contrast.a},         {"b", contrast.b},
          {"group_by", group},   {"summary", summary},       {"groups", Json::array()}, {"left_out", Json::array()},
          {"left_out_count", 0}, {"warnings", Json::array()}};
}

std::string nothing_to_pair(const Contrast& contrast) {
  if (contrast.by == "run") return "These runs have no like job that passed in both.";
  return fmt::format(
      "No job has passed with both {0}={1} and {0}={2}; `weft run --ab {0}={1},{2} --repeat 3` measures a parameter.",
      contrast.by, contrast.a, contrast.b);
}

bool means_off(const std::string& value) {
  const std::vector<std::string> words{"off", "false", "no", "0", "none", "disabled", ""};
  return std::ranges::count(words, lower(value)) > 0;
}

std::string lto_key(const std::vector<Observation>& observations) {
  std::string found;
  for (const auto& key : keys_seen(observations)) {
    std::string words = lower(key);
    std::ranges::replace(words, '-', '_');
    if (words == "lto") return key;
    for (const auto& word : split(words, '_')) {
      if (found.empty() && (word == "lto" || word == "thinlto" || word == "ipo")) found = key;
    }
  }
  return found;
}

// One daemon holds many projects. The question is about the one that last used the key.
std::vector<Observation> of_newest_spec(std::vector<Observation> observations, const std::string& key) {
  const auto newest =
      std::ranges::find_if(observations, [&](const auto& one) { return value_of(one, key).has_value(); });
  if (key == "run" || newest == observations.end()) return observations;
  std::erase_if(observations, [spec = newest->spec](const Observation& one) { return one.spec != spec; });
  return observations;
}

}  // namespace

Json compare(const std::vector<Observation>& history, Contrast contrast, const std::string& group) {
  const std::vector<Observation> observations = of_newest_spec(history, contrast.by);
  if (observations.empty()) return comparison_head(contrast, group, "No job has ended yet.");
  const auto values = values_seen(observations, contrast.by);
  for (std::string* side : {&contrast.b, &contrast.a}) {
    const auto unused =
        std::ranges::find_if(values, [&](const auto& value) { return value != contrast.a && value != contrast.b; });
    if (side->empty() && unused != values.end()) *side = *unused;
    if (side->empty()) {
      return comparison_head(contrast, group, fmt::format("Every job so far has {}={}.", contrast.by, values[0]));
    }
  }
  if (contrast.a == contrast.b)
    throw InputError(fmt::format("both sides are {}; name two different ones", quote(contrast.a)));
  if (!group.empty()) values_seen(observations, group);
  const std::string group_by = group.empty() ? default_group(observations, contrast.by) : group;

  const Pairing pairing = pair_like_jobs(observations, contrast);
  std::map<std::string, std::vector<const Pair*>> groups;
  for (const auto& pair : pairing.pairs) {
    const auto name = value_of(*pair.sides[0][0], group_by);
    groups[name && name == value_of(*pair.sides[1][0], group_by) ? *name : "all"].push_back(&pair);
  }

  Json result = comparison_head(contrast, group_by, "");
  std::map<std::string, std::vector<Breach>> breaches;
  for (const Breach& breach : pairing.breaches) {
    // A group that is named by what differs, as a pool may be, holds both sides.
    const std::string name = value_of(*breach.observation, group_by).value_or("all");
    breaches[groups.contains(name) ? name : "all"].push_back(breach);
    if (result["warnings"].size() < kMostBreachesListed)
      result["warnings"].push_back(describe_breach(breach, contrast));
  }
  result["spec"] = observations[0].spec;
  // However many groups there are, noise alone should give a verdict in any of them less than once in 25.
  const double confidence = 1 - std::min(0.01, 0.04 / static_cast<double>(std::max<size_t>(groups.size(), 1)));
  std::vector<std::string> sentences;
  for (const auto& [name, pairs] : groups) {
    result["groups"].push_back(judge_group(name, pairs, breaches[name], contrast, confidence));
    sentences.push_back(fmt::format("{}: {}", name, result["groups"].back()["summary"].get<std::string>()));
  }
  if (groups.empty()) sentences.push_back(nothing_to_pair(contrast));
  const auto caveat = [&](const std::string& text) {
    sentences.push_back(text);
    result["warnings"].push_back(text);
  };
  for (size_t side = 0; side < 2; ++side) {
    const std::string& value = side == 0 ? contrast.a : contrast.b;
    if (contrast.by != "run" && std::ranges::count(values, value) == 0) {
      caveat(fmt::format("No job has had {}={}; seen: {}.", contrast.by, value, join(values, ", ")));
    }
    if (pairing.capped[side] == 0) continue;
    caveat(fmt::format("{} with {}={} ran out of time, which no ratio shows.", counted(pairing.capped[side], "attempt"),
                       contrast.by, value));
  }
  result["summary"] = join(sentences, "\n");
  result["left_out_count"] = pairing.left_out.size();
  for (const auto& [one, reason] : pairing.left_out) {
    if (result["left_out"].size() == kMostLeftOutListed) break;
    result["left_out"].push_back(
        {{"job", one->job}, {"run", one->run}, {"name", one->name}, {"attempt", one->attempt}, {"reason", reason}});
  }
  return result;
}

Json advise_lto(const std::vector<Observation>& observations, Contrast contrast, const std::string& group) {
  if (contrast.by.empty()) contrast.by = lto_key(observations);
  if (contrast.by.empty()) {
    return comparison_head(
        {"lto", "off", "on"}, group,
        "No job has a parameter or axis named lto. Add one, then `weft run --ab lto=on,off --repeat 3`.");
  }
  for (const auto& value : values_seen(of_newest_spec(observations, contrast.by), contrast.by)) {
    std::string& side = means_off(value) ? contrast.a : contrast.b;
    if (side.empty() && value != contrast.a && value != contrast.b) side = value;
  }
  if (contrast.a.empty()) contrast.a = contrast.b == "true" ? "false" : "off";
  if (contrast.b.empty()) contrast.b = contrast.a == "false" ? "true" : "on";
  return compare(observations, contrast, group);
}

}  // namespace weft::reports
