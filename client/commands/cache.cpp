#include <fmt/format.h>

#include "client/api/api.hpp"
#include "client/command.hpp"
#include "client/display/run_text.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

const std::vector<std::string> kCacheActions{"show", "clear"};

std::string entries_and_size(const Json& usage) {
  const auto entries = member_or<size_t>(usage, "entries", 0);
  return fmt::format("{} {} in {}", entries, entries == 1 ? "entry" : "entries", shown_size(usage, "bytes"));
}

void print_cache(const Console& console, const Json& cache) {
  console.line(fmt::format("{}, of at most {}", entries_and_size(cache), shown_size(cache, "limit_bytes")));
  console.line(
      fmt::format("Since the daemon started: {} found, {} missing, {} stored, {} dropped, {} evicted, {} damaged",
                  shown(cache, "found"), shown(cache, "missing"), shown(cache, "stored"), shown(cache, "dropped"),
                  shown(cache, "evicted"), shown(cache, "damaged")));
  Table table({">ENTRIES", ">SIZE", "REPOSITORY"});
  for (const Json& one : cache.at("repositories"))
    table.add({shown(one, "entries"), shown_size(one, "bytes"), shown(one, "repository")});
  if (!table.empty()) console.line("");
  console.table(table);
}

int run_cache(const Arguments& arguments) {
  const std::string action = arguments.value("ACTION").value_or("show");
  if (action != "show" && action != "clear")
    throw InputError(fmt::format("cache has no action {}; {}", quote(action), suggest(action, kCacheActions)));
  const auto repository = arguments.value("repository");
  if (repository && action != "clear") throw InputError("--repository goes with `weft cache clear`");
  Api api = Api::connect();
  const Json reply = action == "show"
                         ? api.get("/cache")
                         : api.post("/cache/clear", repository ? Json{{"repository", *repository}} : Json::object());
  if (arguments.has("json")) {
    print_json(reply);
  } else if (action == "show") {
    print_cache(Console(), reply);
  } else {
    Console().line("Removed " + entries_and_size(reply));
  }
  return kExitPassed;
}

}  // namespace

Command cache_command() {
  return {"cache",
          "Show the compile store, or clear it",
          {{"ACTION", "", "show (the default), or clear, which needs an admin token", false, false, kCacheActions},
           {"--repository", "REPO", "Clear only this one's entries, as `weft cache` names it"},
           {"--json", "", "Print JSON"}},
          {"weft cache", "weft cache clear --repository me/proj"},
          run_cache};
}

}  // namespace weft::client
