#include "common/work.hpp"

#include <cctype>

namespace weft {

const std::string* find_value(const Values& values, std::string_view name) {
  for (const auto& [key, value] : values) {
    if (key == name) return &value;
  }
  return nullptr;
}

Json values_to_json(const Values& values) {
  Json object = Json::object();
  for (const auto& [name, value] : values) object[name] = value;
  return object;
}

Values values_from_json(const Json& object) {
  Values values;
  for (const auto& [name, value] : object.items()) {
    values.emplace_back(name, value.is_string() ? value.get<std::string>() : dump_json(value));
  }
  return values;
}

std::string variable_name(std::string_view prefix, std::string_view name) {
  std::string variable = std::string(prefix) + "_";
  for (const unsigned char c : name) variable += std::isalnum(c) != 0 ? static_cast<char>(std::toupper(c)) : '_';
  return variable;
}

Json work_to_json(const Work& work) {
  Json object{{"steps", Json::array()}};
  for (const auto& step : work.steps) object["steps"].push_back({{"name", step.name}, {"run", step.run}});
  if (!work.setup.empty()) object["setup"] = work.setup;
  if (!work.shell.empty()) object["shell"] = work.shell;
  if (!work.env.empty()) object["env"] = values_to_json(work.env);
  if (!work.secrets.empty()) object["secrets"] = work.secrets;
  if (!work.artifacts.empty()) object["artifacts"] = work.artifacts;
  if (work.timeout) object["timeout_ms"] = work.timeout->count();
  if (work.stall) object["stall_ms"] = work.stall->count();
  if (!work.rescue.empty()) object["rescue"] = work.rescue;
  if (work.kill_after) object["kill_after_ms"] = work.kill_after->count();
  if (work.cache != CacheUse::off) object["cache"] = work.cache == CacheUse::cold ? Json("cold") : Json(true);
  if (work.resume > 1) object["resume"] = work.resume;
  if (work.spread > 1) object["spread"] = work.spread;
  if (work.helped_steps) object["helped_steps"] = *work.helped_steps;
  if (const Checkout& wanted = work.checkout; wanted != Checkout()) {
    object["checkout"] = {{"submodules", wanted.submodules}, {"history", wanted.history}, {"lfs", wanted.lfs}};
  }
  if (!work.container.image.empty()) {
    object["container"] = {{"image", work.container.image}, {"options", work.container.options}};
  }
  if (!work.keep.empty()) object["keep"] = work.keep;
  if (!work.check.is_null()) object["check"] = work.check;
  if (!work.reuse.is_null()) object["reuse"] = work.reuse;
  return object;
}

Work work_from_json(const Json& object) {
  using Names = std::vector<std::string>;
  Work work;
  for (const auto& step : object.at("steps")) work.steps.push_back({step.at("name"), step.at("run")});
  work.setup = member_or<std::string>(object, "setup", "");
  work.shell = member_or<std::string>(object, "shell", "");
  if (object.contains("env")) work.env = values_from_json(object["env"]);
  work.secrets = member_or<Names>(object, "secrets", {});
  work.artifacts = member_or<Names>(object, "artifacts", {});
  if (object.contains("timeout_ms")) work.timeout = Duration(object["timeout_ms"].get<int64_t>());
  if (object.contains("stall_ms")) work.stall = Duration(object["stall_ms"].get<int64_t>());
  work.rescue = member_or<Names>(object, "rescue", {});
  if (object.contains("kill_after_ms")) work.kill_after = Duration(object["kill_after_ms"].get<int64_t>());
  if (object.contains("cache")) work.cache = object["cache"] == "cold" ? CacheUse::cold : CacheUse::on;
  work.resume = member_or(object, "resume", 1);
  work.spread = member_or(object, "spread", 1);
  if (object.contains("helped_steps")) work.helped_steps = object["helped_steps"].get<size_t>();
  const Json checkout = member_or(object, "checkout", Json::object());
  work.checkout = {.submodules = member_or(checkout, "submodules", false),
                   .history = member_or(checkout, "history", false),
                   .lfs = member_or(checkout, "lfs", false)};
  const Json container = member_or(object, "container", Json::object());
  work.container = {member_or<std::string>(container, "image", ""), member_or<Names>(container, "options", {})};
  work.keep = member_or<Names>(object, "keep", {});
  work.check = member_or(object, "check", Json());
  work.reuse = member_or(object, "reuse", Json());
  return work;
}

Json resources_to_json(const Resources& resources) {
  return {{"cpus", resources.cpus}, {"memory_bytes", resources.memory}, {"gpus", resources.gpus}};
}

Resources resources_from_json(const Json& object) {
  return {member_or(object, "cpus", 0), member_or<int64_t>(object, "memory_bytes", 0), member_or(object, "gpus", 0)};
}

Json source_to_json(const Source& source) {
  Json object = Json::object();
  if (!source.repository.empty()) object["repository"] = source.repository;
  if (!source.commit.empty()) object["commit"] = source.commit;
  if (!source.directory.empty()) object["directory"] = source.directory;
  return object;
}

Source source_from_json(const Json& object) {
  return {member_or<std::string>(object, "repository", ""), member_or<std::string>(object, "commit", ""),
          member_or<std::string>(object, "directory", "")};
}

}  // namespace weft
