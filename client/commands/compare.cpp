#include <fmt/format.h>

#include <algorithm>

#include "client/api/api.hpp"
#include "client/api/named_run.hpp"
#include "client/costs/cost_text.hpp"
#include "client/costs/local_builds.hpp"
#include "client/costs/report_options.hpp"
#include "client/display/test_text.hpp"
#include "client/results/history_reports.hpp"
#include "common/text.hpp"
#include "dashboards/reports/comparison.hpp"

namespace weft::client {
namespace {

bool is_run_word(const std::string& word) { return word == "last" || parse_integer(word); }

bool names_two_runs(const std::vector<std::string>& words) {
  return words.size() == 2 && (words[0] + words[1]).find('=') == std::string::npos;
}

// Takes KEY, KEY=A,B or KEY=A KEY=B.
Values contrast_query(const std::vector<std::string>& words) {
  const std::string key = words[0].substr(0, words[0].find('='));
  std::vector<std::string> values;
  for (const auto& word : words) {
    if (word == key && words.size() == 1) return {{"by", key}};
    if (!word.starts_with(key + "=")) break;
    const std::string text = word.substr(key.size() + 1);
    for (auto& value : words.size() == 1 ? split(text, ',') : std::vector{text}) values.push_back(std::move(value));
  }
  if (values.size() != 2) {
    throw InputError(
        fmt::format("cannot compare {}; give two runs, two folders, KEY or KEY=A,B", quote(join(words, " "))));
  }
  return {{"by", key}, {"a", values[0]}, {"b", values[1]}};
}

Json compare_folders(const std::vector<std::string>& folders) {
  Json comparison = reports::compare(observe_by_folder(folders), {"folder", folders[0], folders[1]});
  if (comparison.at("groups").empty()) comparison["summary"] = "These folders have no like build that passed in both.";
  return comparison;
}

Json compare_in_history(const Arguments& arguments, const std::vector<std::string>& words) {
  return names_two_runs(words) ? results::compare_runs_in_history(arguments, words[0], words[1])
                               : results::compare_values_in_history(arguments, contrast_query(words));
}

void print_verdicts_and_times(const Console& console, const Json& comparison) {
  print_verdicts(console, comparison);
  print_comparison(console, comparison);
}

Json compare_in_daemon(const Arguments& arguments, const std::vector<std::string>& words) {
  const Values scope = given_options(arguments, {"repository", "name"});
  Values query = names_two_runs(words) ? Values() : contrast_query(words);
  Api api = Api::connect();
  if (query.empty()) {
    const auto [before, after] = named_runs(api, words[0], words[1], scope);
    query = {{"runs", fmt::format("{},{}", before, after)}};
  }
  std::ranges::move(given_options(arguments, {"group", "repository", "name"}), std::back_inserter(query));
  return api.get("/compare" + query_string(query));
}

int run_compare(const Arguments& arguments) {
  const auto words = arguments.values("WHAT");
  const auto exists = [](const std::string& word) {
    std::error_code error;
    return fs::exists(word, error);
  };
  const bool of_folders =
      words.size() == 2 && !std::ranges::all_of(words, is_run_word) && std::ranges::all_of(words, exists);
  if (of_folders && !arguments.has("history")) return show_report(arguments, compare_folders(words), print_comparison);
  const auto compare = arguments.has("history") ? compare_in_history : compare_in_daemon;
  return show_report(arguments, compare(arguments, words), print_verdicts_and_times);
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Compare two runs, or two values of an axis or parameter",
          {{"WHAT", "", "Two runs or branches; KEY=A,B; KEY, for its two newest values; or two folders of costs", true,
            true},
           {"--group", "KEY", "Give a verdict for each value of this (default: the platform, else the pool)"},
           {"--history", "DIR", "Read this folder of `weft gate`, and ask no daemon"},
           {"--name", "SPEC", "Only runs of the spec with this name"},
           {"--repository", "OWNER/NAME", "Only runs of this repository"},
           {"--json", "", "Print the comparison as JSON"}},
          {"weft compare 41 42", "weft compare main last", "weft compare cuda=12.9,13.0 --name onnxruntime"},
          run_compare};
}

}  // namespace weft::client
