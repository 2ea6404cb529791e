#include "runners/settings/pool_reader.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cstdlib>

#include "common/text.hpp"
#include "runners/settings/namespace_labels.hpp"
#include "runners/settings/provider_settings.hpp"

namespace weft {
namespace {

using namespace std::chrono_literals;
using KeyList = std::vector<std::string>;

struct KindDefaults {
  PoolKind kind;
  int sessions;
  std::optional<Duration> cap;
  Duration poll;
  Duration start_timeout;
  KeyList keys;  ///< beside those of every pool
};

KeyList concatenated(KeyList first, const KeyList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const std::vector<KindDefaults>& pool_kinds() {
  static const KeyList github =
      concatenated({"repository", "workflow", "ref", "labels", "secret-file", "secret-env", "agentless"},
                   provider_settings::github_access_keys());
  // The caps are the providers' own: GitHub's hosted runners, Namespace as reported, Azure's free private projects.
  static const std::vector<KindDefaults> kinds = {
      {PoolKind::local, 2, std::nullopt, 1s, 1min, {}},
      {PoolKind::github, 4, 6h, 15s, 30min, github},
      {PoolKind::namespace_cloud, 4, 8h, 15s, 15min, github},
      {PoolKind::azure,
       1,
       1h,
       15s,
       1h,
       {"organization", "project", "pipeline", "ref", "repository", "vm-image", "agent-pool", "api-url", "auth",
        "token-file", "token-env", "secret-file", "secret-env", "agentless"}},
      {PoolKind::slurm,
       4,
       std::nullopt,
       10s,
       24h,
       {"partition", "account", "qos", "constraint", "gpu-type", "sbatch-options", "agent", "work-dir", "output-dir",
        "slurm-bin"}},
      {PoolKind::external, 256, 6h, 15s, 24h, {}},
  };
  return kinds;
}

const KindDefaults& kind_of_pool(const Yaml& node) {
  const Yaml* kind = node.find("kind");
  if (kind == nullptr) return pool_kinds().front();
  KeyList names;
  for (const KindDefaults& known : pool_kinds()) {
    if (to_string(known.kind) == kind->as_text("`kind`")) return known;
    names.push_back(to_string(known.kind));
  }
  throw InputError(kind->place,
                   fmt::format("unknown kind of pool {}; {}", quote(kind->text), suggest(kind->text, names)));
}

void check_pool_keys(const YamlEntry& pool, const KindDefaults& kind) {
  const KeyList valid = concatenated({"kind", "sessions", "cap", "grace", "margin", "cpus", "memory", "gpus",
                                      "capacity", "price-per-minute", "secrets", "start-timeout", "lease", "poll"},
                                     kind.keys);
  for (const YamlEntry& entry : pool.value.entries) {
    if (std::ranges::count(valid, entry.key) != 0) continue;
    if (std::ranges::count(valid, entry.key + "-file") != 0) {
      throw InputError(entry.place,
                       fmt::format("credentials stay out of this file; use `{0}-file` or `{0}-env`", entry.key));
    }
    KeyList others;
    for (const KindDefaults& other : pool_kinds()) {
      if (std::ranges::count(other.keys, entry.key) != 0) others.push_back(to_string(other.kind));
    }
    if (!others.empty()) {
      throw InputError(entry.place,
                       fmt::format("`{}` is for a pool of kind {}, and {} is {}; remove it or set `kind`", entry.key,
                                   join(others, " or "), quote(pool.key), to_string(kind.kind)));
    }
  }
  pool.value.check_keys("the pool " + quote(pool.key), valid);
}

/// Digits with at most one point, so never negative, infinite or hexadecimal.
std::optional<double> plain_decimal(const std::string& text) {
  if (text.empty() || text.size() > 20 || text.find_first_not_of("0123456789.") != std::string::npos) return {};
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  return *end == '\0' ? std::optional(value) : std::nullopt;
}

Duration positive_duration(const Yaml& node, const std::string& key) {
  const Duration duration = parse_duration(node.as_text("`" + key + "`"), node.place);
  if (duration <= 0ms) {
    throw InputError(node.place,
                     fmt::format("`{}` is {}; write a time above zero, such as 90s", key, quote(node.text)));
  }
  return duration;
}

double read_margin(const Yaml& node) {
  const std::string& text = node.as_text("`margin`");
  const bool percent = text.ends_with('%');
  const auto number = plain_decimal(percent ? std::string(trim(text.substr(0, text.size() - 1))) : text);
  const double share = number.value_or(1e9) / (percent ? 100 : 1);
  if (share >= 1) {
    throw InputError(node.place,
                     fmt::format("`margin` is {}; write a share of the cap below 100%, such as 10%", quote(text)));
  }
  return share;
}

void read_pool_resources(const Yaml& node, Resources& resources) {
  if (const Yaml* cpus = node.find("cpus")) resources.cpus = static_cast<int>(cpus->as_integer("`cpus`", 1, 1'000'000));
  if (const Yaml* gpus = node.find("gpus")) resources.gpus = static_cast<int>(gpus->as_integer("`gpus`", 0, 100'000));
  if (const Yaml* memory = node.find("memory"))
    resources.memory = parse_size(memory->as_text("`memory`"), memory->place);
}

/// Takes the shape and the cap from the labels, where the file does not state them.
void apply_namespace_machine(const Yaml& node, PoolConfig& pool) {
  const Yaml& labels = *node.find("labels");
  const NamespaceMachine machine = read_namespace_labels(labels.as_texts("`labels`"), labels.place);
  for (const std::string& doubt : machine.doubts) {
    pool.warnings.emplace_back(InputError(labels.place, "Namespace may never schedule these labels: " + doubt).what());
  }
  pool.capacity_group = "namespace-" + machine.system;
  if (machine.system == "macos") pool.cap = 2h + 45min;
  if (machine.cpus == 0) return;
  if (pool.runner.cpus > machine.cpus || pool.runner.memory > (int64_t{machine.gigabytes} << 30)) {
    const std::string key = pool.runner.cpus > machine.cpus ? "cpus" : "memory";
    throw InputError(node.find(key)->place, fmt::format("`{}` is {}, more than the label's shape {}x{} has; remove it",
                                                        key, node.find(key)->text, machine.cpus, machine.gigabytes));
  }
  if (pool.runner.cpus == 0) pool.runner.cpus = machine.cpus;
  if (pool.runner.memory == 0) pool.runner.memory = machine.gigabytes * int64_t{1'000'000'000};
}

void read_pool_times(const Yaml& node, PoolConfig& pool) {
  if (const Yaml* cap = node.find("cap")) {
    pool.cap = cap->as_text("`cap`") == "none" ? std::nullopt : std::optional(positive_duration(*cap, "cap"));
  }
  if (const Yaml* grace = node.find("grace")) pool.grace = parse_duration(grace->as_text("`grace`"), grace->place);
  if (const Yaml* margin = node.find("margin")) pool.margin = read_margin(*margin);
  if (const Yaml* timeout = node.find("start-timeout"))
    pool.start_timeout = positive_duration(*timeout, "start-timeout");
  if (const Yaml* lease = node.find("lease")) pool.lease = positive_duration(*lease, "lease");
  if (const Yaml* poll = node.find("poll")) pool.poll = positive_duration(*poll, "poll");
}

void read_pool_secrets(const Yaml& secrets, PoolConfig& pool) {
  pool.secrets = secrets.as_texts("`secrets`");
  if (!std::ranges::all_of(pool.secrets, provider_settings::is_variable_name)) {
    throw InputError(secrets.place,
                     "`secrets` lists the names of variables on the runner, such as UPLOAD_TOKEN, "
                     "and never their values");
  }
}

void read_pool_capacity(const Yaml& capacity, PoolConfig& pool) {
  capacity.check_keys("`capacity`", {"group", "cpus", "memory", "gpus"});
  read_pool_resources(capacity, pool.capacity);
  if (const Yaml* group = capacity.find("group")) pool.capacity_group = group->as_text("`group`");
  if (pool.capacity_group.empty()) pool.capacity_group = pool.name;
}

PoolConfig parse_pool(const YamlEntry& entry) {
  const auto fits_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  if (entry.key.empty() || entry.key.size() > 100 || !std::ranges::all_of(entry.key, fits_name)) {
    throw InputError(entry.place, fmt::format("{} cannot name a pool; use up to 100 letters, digits, '-', '_' and '.'",
                                              quote(entry.key)));
  }
  const Yaml& node = entry.value;
  node.as_map("the pool " + quote(entry.key));
  const KindDefaults& kind = kind_of_pool(node);
  check_pool_keys(entry, kind);

  PoolConfig pool{.name = entry.key,
                  .kind = kind.kind,
                  .place = entry.place,
                  .sessions = kind.sessions,
                  .cap = kind.cap,
                  .start_timeout = kind.start_timeout,
                  .poll = kind.poll};
  if (const Yaml* sessions = node.find("sessions")) {
    pool.sessions = static_cast<int>(sessions->as_integer("`sessions`", 1, 100'000));
  }
  if (const Yaml* agentless = node.find("agentless")) pool.agentless = agentless->as_boolean("`agentless`");
  if (const Yaml* secrets = node.find("secrets")) read_pool_secrets(*secrets, pool);
  if (const Yaml* price = node.find("price-per-minute")) {
    const auto number = plain_decimal(price->as_text("`price-per-minute`"));
    if (!number) {
      throw InputError(price->place, fmt::format("`price-per-minute` is {}; write a number without a currency, such as "
                                                 "0.016",
                                                 quote(price->text)));
    }
    pool.price_per_minute = *number;
  }
  read_pool_resources(node, pool.runner);

  if (pool.kind == PoolKind::github || pool.kind == PoolKind::namespace_cloud)
    provider_settings::read_github(node, pool);
  if (pool.kind == PoolKind::namespace_cloud) apply_namespace_machine(node, pool);
  if (pool.kind == PoolKind::azure) provider_settings::read_azure(node, pool);
  if (pool.kind == PoolKind::slurm) provider_settings::read_slurm(node, pool);
  read_pool_times(node, pool);
  if (const Yaml* capacity = node.find("capacity")) read_pool_capacity(*capacity, pool);
  return pool;
}

bool states_capacity(const PoolConfig& pool) {
  return pool.capacity.cpus != 0 || pool.capacity.memory != 0 || pool.capacity.gpus != 0;
}

void check_runner_fits_capacity(const PoolConfig& pool) {
  const auto check = [&](std::string_view key, int64_t runner, int64_t capacity) {
    if (capacity == 0) return;
    if (runner == 0 && key != "gpus") {
      throw InputError(pool.place,
                       fmt::format("the pool {} counts towards the capacity of {}, so it must state its `{}`",
                                   quote(pool.name), quote(pool.capacity_group), key));
    }
    if (runner > capacity) {
      throw InputError(pool.place, fmt::format("one runner of the pool {} has more `{}` than the whole capacity of {}, "
                                               "so none could start; raise `capacity` or pick a smaller runner",
                                               quote(pool.name), key, quote(pool.capacity_group)));
    }
  };
  check("cpus", pool.runner.cpus, pool.capacity.cpus);
  check("memory", pool.runner.memory, pool.capacity.memory);
  check("gpus", pool.runner.gpus, pool.capacity.gpus);
}

/// A group's capacity may be stated by any one of its pools.
void share_pool_capacities(std::vector<PoolConfig>& pools) {
  for (PoolConfig& pool : pools) {
    const auto stated = std::ranges::find_if(pools, [&](const PoolConfig& other) {
      return other.capacity_group == pool.capacity_group && states_capacity(other);
    });
    if (stated == pools.end()) {
      pool.capacity_group.clear();
      continue;
    }
    if (states_capacity(pool) && resources_to_json(pool.capacity) != resources_to_json(stated->capacity)) {
      throw InputError(pool.place, fmt::format("the pools {} and {} give {} different capacities; state it once, or "
                                               "give each its own `group`",
                                               quote(stated->name), quote(pool.name), quote(pool.capacity_group)));
    }
    pool.capacity = stated->capacity;
    check_runner_fits_capacity(pool);
  }
}

}  // namespace

std::vector<PoolConfig> parse_pools(const Yaml& pools) {
  const std::vector<YamlEntry>& entries = pools.as_map("`pools`");
  if (entries.size() > 1000) throw InputError(pools.place, "`pools` has more than 1,000 entries, which is the limit");
  std::vector<PoolConfig> parsed;
  parsed.reserve(entries.size());
  for (const YamlEntry& entry : entries) parsed.push_back(parse_pool(entry));
  share_pool_capacities(parsed);
  return parsed;
}

}  // namespace weft
