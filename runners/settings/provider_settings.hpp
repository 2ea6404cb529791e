#pragma once

#include <string>
#include <vector>

#include "common/json.hpp"
#include "common/pool_config.hpp"
#include "common/yaml.hpp"

/// The keys of weftd.yml that belong to one provider. Each reader checks them, throws InputError with the place, and
/// stores them in PoolConfig::settings under their own names. A credential NAME is stored as {"file"} or {"env"}.
namespace weft::provider_settings {

/// OWNER/NAME, as GitHub allows them.
bool is_github_repository(std::string_view text);
bool is_variable_name(std::string_view text);

/// How to reach GitHub and sign in. A pool and the `github` section take the same keys.
std::vector<std::string> github_access_keys();
Json read_github_access(const Yaml& node);

/// Reads NAME-file or NAME-env into settings[NAME].
void read_credential(const Yaml& node, const std::string& name, Json& settings);

void read_github(const Yaml& node, PoolConfig& pool);
void read_azure(const Yaml& node, PoolConfig& pool);
void read_slurm(const Yaml& node, PoolConfig& pool);

}  // namespace weft::provider_settings
