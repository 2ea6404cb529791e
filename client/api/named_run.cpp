#include "client/api/named_run.hpp"

#include <fmt/format.h>

#include "common/text.hpp"

namespace weft::client {
namespace {

bool names_a_branch(const std::string& word) { return word != "last" && !parse_integer(word); }

std::optional<int64_t> newest_run(Api& api, Values filters) {
  filters.emplace_back("limit", "1");
  const Json runs = api.list("/runs" + query_string(filters), "runs", 1);
  return runs.empty() ? std::nullopt : std::optional(runs[0].at("id").get<int64_t>());
}

Values like_run(Api& api, int64_t id, Values filters) {
  const Json run = api.get(fmt::format("/runs/{}?limit=0", id));
  for (const char* key : {"repository", "name"}) {
    const auto value = member_or<std::string>(run, key, "");
    if (find_value(filters, key) == nullptr && !value.empty()) filters.emplace_back(key, value);
  }
  return filters;
}

}  // namespace

int64_t named_run(Api& api, const std::string& word, Values filters) {
  if (word.empty() || parse_integer(word) || (word == "last" && filters.empty())) return api.run_id(word);
  const std::string among = filters.empty() ? "" : " of that spec and repository";
  if (names_a_branch(word)) {
    filters.emplace_back("branch", word);
    // A fork's pull request may come from a branch of the same name.
    Values pushed = filters;
    pushed.emplace_back("pull_request", "0");
    if (const auto id = newest_run(api, pushed)) return *id;
  }
  if (const auto id = newest_run(api, filters)) return *id;
  throw InputError(fmt::format("there is no run{}{}; `weft status` lists the runs and their branches", among,
                               names_a_branch(word) ? " on the branch " + quote(word) : ""));
}

std::pair<int64_t, int64_t> named_runs(Api& api, const std::string& first, const std::string& second,
                                       const Values& filters) {
  if (names_a_branch(first)) {
    const int64_t known = named_run(api, second, filters);
    return {named_run(api, first, like_run(api, known, filters)), known};
  }
  const int64_t known = named_run(api, first, filters);
  return {known, named_run(api, second, names_a_branch(second) ? like_run(api, known, filters) : filters)};
}

}  // namespace weft::client
