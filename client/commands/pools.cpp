#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "client/api/api.hpp"
#include "client/api/waits.hpp"
#include "client/command.hpp"
#include "client/display/run_text.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

Json named_pools(const Json& pools, const std::vector<std::string>& wanted) {
  std::vector<std::string> names;
  for (const Json& pool : pools) names.push_back(pool.at("name").get<std::string>());
  Json chosen = Json::array();
  for (const auto& name : wanted.empty() ? names : wanted) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
      throw InputError(fmt::format("there is no pool {}; {}", quote(name), suggest(name, names)));
    chosen.push_back(pools[found - names.begin()]);
  }
  return chosen;
}

std::string provider_note(const Json& pool) {
  const Json status = member_or(pool, "status", Json::object());
  if (const std::string until = shown(status, "paused_until"); !until.empty()) return "paused until " + until;
  const Json limit = member_or(status, "rate_limit", Json::object());
  return limit.empty() ? "" : fmt::format("{} of {} requests left", shown(limit, "remaining"), shown(limit, "limit"));
}

void print_pools(const Json& pools) {
  Table table({"POOL", "KIND", ">SESSIONS", ">WAITING", ">CAP", ">CPUS", ">MEMORY", ">GPUS", ">PRICE/MIN", ">LOST",
               "PROVIDER"});
  table.drop_if_narrow({"PRICE/MIN", "GPUS", "MEMORY", "CPUS"});
  for (const Json& pool : pools) {
    const auto unless_zero = [&](const char* key) { return member_or(pool, key, 0.0) > 0 ? shown(pool, key) : ""; };
    const std::string lost = unless_zero("lost_sessions");
    table.add({shown(pool, "name"), shown(pool, "kind") + (member_or(pool, "agentless", false) ? ", agentless" : ""),
               shown(pool, "open_sessions") + "/" + shown(pool, "sessions"), shown(pool, "waiting_jobs"),
               shown_seconds(pool, "cap_seconds"), unless_zero("cpus"), shown_size(pool, "memory_bytes"),
               unless_zero("gpus"), unless_zero("price_per_minute"),
               lost.empty() ? "" : lost + "/" + shown(pool, "recent_sessions"), provider_note(pool)});
  }
  Console().table(table);
}

void print_waits(const Json& waits, const Json& pools) {
  std::map<std::string, size_t> jobs;
  for (const Json& wait : waits) {
    const auto is_its_pool = [&](const Json& pool) { return pool.at("name") == wait.at("pool"); };
    const std::string reason = shown(wait, "reason");
    const bool is_about_pool = reason == "sessions" || reason == "capacity" || reason == "provider";
    if (is_about_pool && std::ranges::any_of(pools, is_its_pool)) jobs[shown(wait, "detail")] += wait.at("jobs").size();
  }
  for (const auto& [detail, count] : jobs)
    Console().line(fmt::format("{} {} for {}", counted(count, "job"), count == 1 ? "waits" : "wait", detail));
}

void print_pool_check(const Json& result) {
  const Console console;
  console.line(console.paint(shown(result, "pool"), Colour::bold));
  for (const Json& check : result.at("checks")) {
    const bool passed = check.at("passed").get<bool>();
    console.line(fmt::format("  {} {}",
                             passed ? console.paint("ok    ", Colour::green) : console.paint("failed", Colour::red),
                             shown(check, "text")));
  }
}

int run_pools(const Arguments& arguments) {
  const bool json = arguments.has("json");
  const bool checks = arguments.has("check");
  Api api = Api::connect();
  Json pools = named_pools(api.list("/pools", "pools"), arguments.values("POOL"));
  bool passed = true;
  if (checks) {
    for (Json& pool : pools) {
      const Json result = api.post(fmt::format("/pools/{}/check", url_encode(pool.at("name").get<std::string>())));
      if (!json) print_pool_check(result);
      passed = passed && result.at("passed").get<bool>();
      pool.update(result);
    }
  }
  if (json) print_json({{"pools", pools}});
  if (!json && !checks) {
    print_pools(pools);
    print_waits(ask_waits(api), pools);
  }
  return passed ? kExitPassed : kExitFailed;
}

}  // namespace

Command pools_command() {
  return {"pools",
          "Show the daemon's pools and their load, or test their configuration",
          {{"POOL", "", "Only these pools", true},
           {"--check", "", "Ask each provider whether the pool can work, and exit 1 if not; needs an admin token"},
           {"--json", "", "Print JSON"}},
          {"weft pools", "weft pools --check", "weft pools ns-linux-64 --check"},
          run_pools};
}

}  // namespace weft::client
