#include "matrix/planning/reuse_key.hpp"

#include <fmt/format.h>

#include <set>

#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::matrix {
namespace {

std::string part_digest(const Json& value) { return sha256_hex(dump_json(value)); }

// The order in which a spec lists them means nothing to the job.
Json in_any_order(const Values& values) { return KeyParts(values.begin(), values.end()); }

}  // namespace

Seen seen_for(const PlannedJob& job) {
  return what_to_see(*job.work).empty() ? Seen() : seen_from_json(job.work->reuse.value("seen", Json()));
}

KeyParts key_parts(const KeyedJob& keyed, const KeyParts& seen) {
  const Work& work = *keyed.job.work;
  const PoolConfig& pool = keyed.pool;
  Json scripts = Json::array();
  for (const Step& step : work.steps) scripts.push_back(step.run);
  const Json whole = work_to_json(work);
  const auto of_work = [&](const char* name) { return part_digest(whole.value(name, Json())); };
  KeyParts parts{
      {"the task's name", part_digest(Json::array({keyed.spec, keyed.job.task}))},
      {"the script", part_digest(scripts)},
      {"`setup`", part_digest(work.setup)},
      {"the shell", part_digest(work.shell)},
      {"the variables", part_digest(Json::array({in_any_order(work.env), work.secrets}))},
      {"the matrix's values", part_digest(in_any_order(keyed.job.matrix))},
      {"the parameters", part_digest(in_any_order(keyed.params))},
      {"the container's options", part_digest(work.container.options)},
      {"the kind of runner",
       part_digest(Json::array({pool.name, to_string(pool.kind), pool.settings, keyed.job.rules->resources.gpus}))},
      {"`checkout`", of_work("checkout")},
      {"`artifacts`", of_work("artifacts")},
      {"`check`", of_work("check")},
      {"`key`", part_digest(work.reuse.at("key"))}};
  // A file may have any name, and must not pass for another part.
  for (const auto& [name, digest] : seen) parts["/" + name] = digest;
  return parts;
}

std::string input_part(const std::string& need) { return "the artifacts of " + need; }

void add_input(KeyParts& parts, const std::string& need, const std::vector<Artifact>& artifacts) {
  Json listed = Json::array();
  for (const Artifact& artifact : artifacts) listed.push_back(artifact_to_json(artifact));
  if (!listed.empty()) parts[input_part(need)] = part_digest(listed);
}

std::string key_of(const KeyParts& parts) { return part_digest(parts); }

std::string describe_difference(const KeyParts& before, const KeyParts& after) {
  constexpr size_t kMostNamed = 4;
  std::vector<std::string> named;
  const auto name = [&](const std::string& part, const char* how) {
    named.push_back(display_text(part.substr(part.starts_with('/') ? 1 : 0)) + how);
  };
  for (const auto& [part, digest] : after) {
    const auto earlier = before.find(part);
    if (earlier == before.end() || earlier->second != digest) name(part, earlier == before.end() ? " (added)" : "");
  }
  for (const auto& [part, digest] : before) {
    if (!after.contains(part)) name(part, " (removed)");
  }
  if (named.size() <= kMostNamed) return join(named, ", ");
  const size_t others = named.size() - kMostNamed;
  named.resize(kMostNamed);
  return fmt::format("{} and {} more", join(named, ", "), others);
}

std::vector<std::string> reuse_warnings(const Plan& plan) {
  constexpr size_t kMostWarnings = 20;
  std::set<const Work*> works;
  std::set<std::string> warnings;
  for (const PlannedJob& job : plan.jobs) {
    if (job.work->reuse.is_null() || !works.insert(job.work.get()).second || warnings.size() >= kMostWarnings) continue;
    const Seen seen = seen_for(job);
    if (!seen.problem.empty())
      warnings.insert(fmt::format("the task {} cannot be reused: {}", quote(job.task), display_text(seen.problem)));
    for (const std::string& glob : seen.unmatched)
      warnings.insert(fmt::format("in the `reuse` of the task {}, {} matches no file", quote(job.task), quote(glob)));
  }
  return {warnings.begin(), warnings.end()};
}

}  // namespace weft::matrix
