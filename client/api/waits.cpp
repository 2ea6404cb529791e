#include "client/api/waits.hpp"

#include <map>

#include "common/states.hpp"

namespace weft::client {

Json ask_waits(Api& api, int64_t run) {
  // A daemon of version 0.1.0 has no such route.
  const http::Response reply = api.send({"GET", run == 0 ? "/waits" : "/waits?run=" + std::to_string(run)}, 404);
  return reply.ok() ? api.decode(reply).at("waits") : Json::array();
}

void add_waits(Api& api, int64_t run, Json& jobs) {
  std::map<int64_t, Json*> unfinished;
  for (Json& job : jobs) {
    if (!has_ended(parse_state(job.at("state").get<std::string>()))) unfinished[job.at("id").get<int64_t>()] = &job;
  }
  if (unfinished.empty()) return;
  for (const Json& wait : ask_waits(api, run)) {
    for (const Json& id : wait.at("jobs")) {
      const auto job = unfinished.find(id.get<int64_t>());
      if (job != unfinished.end())
        (*job->second)["waiting"] = {{"reason", wait.at("reason")}, {"detail", wait.at("detail")}};
    }
  }
}

}  // namespace weft::client
