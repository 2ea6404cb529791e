#include "client/container/messages.hpp"

#include "runners/supervisor/diagnosis/rules.hpp"

namespace weft::client::container {
namespace {

using supervisor::Clock;

// Each list of members stands once, for both directions.
auto limits_of(auto& settings) {
  return std::tie(settings.secrets, settings.timeout, settings.stall, settings.default_stall, settings.deadline,
                  settings.patience, settings.kill_by, settings.rescue, settings.usual, settings.keep_background,
                  settings.job_directory, settings.sample_interval, settings.passed_fingerprint,
                  settings.makes_fingerprint);
}

auto compiles_of(auto& compiles) {
  auto& desk = compiles.desk;
  return std::tie(compiles.cap, desk.session_folder, desk.source_folder, desk.job_name, desk.secrets, desk.cores,
                  desk.memory, desk.renew_claims_every, desk.patience, desk.runners, desk.deadline, desk.has_next_leg,
                  desk.idle_limit);
}

auto scripts_of(auto& stage) { return std::tie(stage.shell, stage.script_stem, stage.variables, stage.directory); }

Json wire(const auto& value) { return value; }
Json wire(const fs::path& path) { return path.string(); }
Json wire(const Duration& duration) { return duration.count(); }
// A container may have a clock of its own.
Json wire(const Clock::time_point& moment) { return std::chrono::ceil<Duration>(moment - Clock::now()).count(); }
template <typename T>
Json wire(const std::optional<T>& value) {
  return value ? wire(*value) : Json();
}

void unwire(const Json& from, auto& value) { from.get_to(value); }
void unwire(const Json& from, fs::path& path) { path = from.get<std::string>(); }
void unwire(const Json& from, Duration& duration) { duration = Duration(from.get<int64_t>()); }
void unwire(const Json& from, Clock::time_point& moment) { moment = Clock::now() + Duration(from.get<int64_t>()); }
template <typename T>
void unwire(const Json& from, std::optional<T>& value) {
  if (!from.is_null()) unwire(from, value.emplace());
}

Json wire_all(const auto& members) {
  Json list = Json::array();
  std::apply([&](const auto&... member) { (list.push_back(wire(member)), ...); }, members);
  return list;
}

void unwire_all(const Json& list, auto members) {
  size_t at = 0;
  std::apply([&](auto&... member) { (unwire(list.at(at++), member), ...); }, members);
}

}  // namespace

Json stage_to_json(const agent::Stage& stage) {
  Json object{{"scripts", wire_all(scripts_of(stage))}, {"limits", wire_all(limits_of(stage.settings))}};
  for (const auto& command : stage.commands)
    object["commands"].push_back(wire_all(std::tie(command.name, command.script, command.arguments)));
  if (stage.settings.rules) {
    for (const auto& file : stage.settings.rules->files())
      object["rules"].push_back(wire_all(std::tie(file.name, file.bytes)));
  }
  if (stage.compiles) object["compiles"] = wire_all(compiles_of(*stage.compiles));
  object["has_store"] = stage.compiles && stage.compiles->open_store;
  return object;
}

agent::Stage stage_from_json(const Json& object, const agent::OpenStore& open_store) {
  agent::Stage stage;
  unwire_all(object.at("scripts"), scripts_of(stage));
  unwire_all(object.at("limits"), limits_of(stage.settings));
  for (const Json& listed : member_or(object, "commands", Json::array())) {
    auto& command = stage.commands.emplace_back();
    unwire_all(listed, std::tie(command.name, command.script, command.arguments));
  }
  std::vector<supervisor::RuleFile> rules;
  for (const Json& file : member_or(object, "rules", Json::array())) rules.push_back({file.at(0), file.at(1)});
  if (!rules.empty()) stage.settings.rules = std::make_shared<const supervisor::Rules>(rules);
  if (object.contains("compiles")) {
    stage.compiles = agent::JobCompiles::Settings{object.at("has_store").get<bool>() ? open_store : nullptr};
    unwire_all(object.at("compiles"), compiles_of(*stage.compiles));
  }
  return stage;
}

Json result_to_json(const agent::StageResult& result) {
  return {{"report", protocol::encode(result.report)},
          {"nothing_left", result.nothing_left},
          {"unfinished", result.unfinished}};
}

agent::StageResult result_from_json(const Json& object) {
  return {protocol::decode_report(object.at("report")), object.at("nothing_left"), object.at("unfinished")};
}

}  // namespace weft::client::container
