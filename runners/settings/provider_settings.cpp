#include "runners/settings/provider_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <limits>

#include "common/files.hpp"
#include "common/text.hpp"

namespace weft::provider_settings {
namespace {

bool made_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || punctuation.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

const std::string& one_line(const Yaml& node, const std::string& key) {
  const std::string& text = node.as_text("`" + key + "`");
  if (text.empty() || std::ranges::any_of(text, [](unsigned char c) { return c < ' '; })) {
    throw InputError(node.place, fmt::format("`{}` is {}; write one line of text", key, quote(text)));
  }
  return text;
}

void copy_texts(const Yaml& node, const std::vector<std::string>& keys, Json& settings) {
  for (const std::string& key : keys) {
    if (const Yaml* value = node.find(key)) settings[key] = one_line(*value, key);
  }
}

const Yaml& required_key(const Yaml& node, const PoolConfig& pool, const std::string& key, std::string_view example) {
  if (const Yaml* value = node.find(key)) return *value;
  throw InputError(pool.place, fmt::format("the {} pool {} has no `{}`; add one, as in `{}: {}`", to_string(pool.kind),
                                           quote(pool.name), key, key, example));
}

std::string path_beside(const Yaml& value, const std::string& key) {
  fs::path path = one_line(value, key);
  if (const auto home = environment("HOME"); home && value.text.starts_with("~/")) {
    path = fs::path(*home) / value.text.substr(2);
  }
  return fs::absolute(fs::path(value.place.file).parent_path() / path).lexically_normal().string();
}

bool names_loopback(std::string_view rest) {
  const std::string_view authority = rest.substr(0, rest.find('/'));
  const std::string_view host = authority.substr(0, authority.find(':'));
  const bool numeric = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return authority.starts_with("[::1]") || host == "localhost" || (numeric && host.starts_with("127."));
}

void read_url(const Yaml& node, const std::string& key, Json& settings) {
  const Yaml* value = node.find(key);
  if (value == nullptr) return;
  std::string url = one_line(*value, key);
  while (url.ends_with('/')) url.pop_back();
  if (url.find_first_of("@?# ") != std::string::npos) {
    throw InputError(value->place, fmt::format("`{}` must be a plain address, without a user, query or space", key));
  }
  if (!url.starts_with("https://") && !(url.starts_with("http://") && names_loopback(url.substr(7)))) {
    throw InputError(value->place, fmt::format("`{}` is {}; start it with https:// (plain HTTP is for loopback only)",
                                               key, quote(url)));
  }
  settings[key] = url;
}

void refuse_both(const Yaml& node, const std::string& first, const std::string& second) {
  if (node.find(first) != nullptr && node.find(second) != nullptr) {
    throw InputError(node.find(second)->place, fmt::format("`{}` and `{}` are both set; keep one", first, second));
  }
}

}  // namespace

bool is_github_repository(std::string_view text) {
  const std::vector<std::string> parts = split(text, '/');
  return parts.size() == 2 && made_of(parts[0], "-_") && made_of(parts[1], "-_.") && parts[1] != "." &&
         parts[1] != "..";
}

bool is_variable_name(std::string_view text) {
  return made_of(text, "_") && std::isdigit(static_cast<unsigned char>(text[0])) == 0;
}

void read_credential(const Yaml& node, const std::string& name, Json& settings) {
  refuse_both(node, name + "-file", name + "-env");
  if (const Yaml* file = node.find(name + "-file")) settings[name] = {{"file", path_beside(*file, name + "-file")}};
  if (const Yaml* variable = node.find(name + "-env")) {
    const std::string& text = variable->as_text("`" + name + "-env`");
    // The value is not repeated here: the usual mistake is to paste the credential itself.
    if (!is_variable_name(text) || text.starts_with("ghp_") || text.starts_with("ghs_") ||
        text.starts_with("github_pat_")) {
      throw InputError(variable->place, fmt::format("`{}-env` takes a variable's name, such as WEFT_{}, not its value",
                                                    name, variable_name("POOL", name)));
    }
    settings[name] = {{"env", text}};
  }
}

std::vector<std::string> github_access_keys() {
  return {"api-url", "oidc-issuer",  "oidc-audience", "token-file",    "token-env",
          "app-id",  "app-key-file", "app-key-env",   "write-interval"};
}

Json read_github_access(const Yaml& node) {
  Json settings = Json::object();
  read_url(node, "api-url", settings);
  read_url(node, "oidc-issuer", settings);
  read_credential(node, "token", settings);
  read_credential(node, "app-key", settings);
  copy_texts(node, {"app-id", "oidc-audience"}, settings);
  if (const Yaml* interval = node.find("write-interval")) {
    settings["write-interval"] = parse_duration(interval->as_text("`write-interval`"), interval->place).count();
  }
  refuse_both(node, "token-file", "app-id");
  refuse_both(node, "token-env", "app-id");
  if (settings.contains("app-id") != settings.contains("app-key")) {
    throw InputError(node.place,
                     "a GitHub App needs both `app-id` and its private key, as `app-key-file` or `app-key-env`");
  }
  return settings;
}

void read_github(const Yaml& node, PoolConfig& pool) {
  pool.settings = read_github_access(node);
  Json& settings = pool.settings;
  const Yaml& repository = required_key(node, pool, "repository", "OWNER/NAME");
  if (!is_github_repository(repository.as_text("`repository`"))) {
    throw InputError(repository.place, fmt::format("`repository` is {}; write OWNER/NAME", quote(repository.text)));
  }
  settings["repository"] = repository.text;
  settings["workflow"] = pool.agentless ? "weft-agentless.yml" : "weft-worker.yml";
  copy_texts(node, {"workflow", "ref"}, settings);
  if (const Yaml* workflow = node.find("workflow"); workflow != nullptr && !made_of(workflow->text, "-_.")) {
    throw InputError(
        workflow->place,
        fmt::format("`workflow` is {}; write only the file's name, such as weft-worker.yml", quote(workflow->text)));
  }
  read_credential(node, "secret", settings);

  if (pool.kind == PoolKind::namespace_cloud) required_key(node, pool, "labels", "[nscloud-ubuntu-24.04-amd64-8x16]");
  settings["labels"] = Json::array({"ubuntu-latest"});
  if (const Yaml* labels = node.find("labels")) {
    const std::vector<std::string> texts = labels->as_texts("`labels`");
    if (texts.empty() || std::ranges::any_of(texts, [](const std::string& text) { return trim(text).empty(); })) {
      throw InputError(labels->place, "`labels` has nothing to pick a runner by; write what `runs-on` would have");
    }
    settings["labels"] = texts;
  }
}

void read_azure(const Yaml& node, PoolConfig& pool) {
  Json& settings = pool.settings;
  required_key(node, pool, "organization", "my-org");
  required_key(node, pool, "project", "my-project");
  const Yaml& pipeline = required_key(node, pool, "pipeline", "12");
  copy_texts(node, {"organization", "project", "ref", "repository", "vm-image", "agent-pool", "auth"}, settings);
  settings["pipeline"] =
      pipeline.as_integer("`pipeline` (the definitionId in its address)", 1, std::numeric_limits<int32_t>::max());
  if (const Yaml* organization = node.find("organization"); !made_of(organization->text, "-_.")) {
    throw InputError(organization->place, fmt::format("`organization` is {}; write only the name after dev.azure.com/",
                                                      quote(organization->text)));
  }
  if (const Yaml* auth = node.find("auth"); auth != nullptr && auth->text != "pat" && auth->text != "bearer") {
    throw InputError(auth->place,
                     fmt::format("`auth` is {}; {}", quote(auth->text), suggest(auth->text, {"pat", "bearer"})));
  }
  refuse_both(node, "vm-image", "agent-pool");
  read_url(node, "api-url", settings);
  read_credential(node, "token", settings);
  read_credential(node, "secret", settings);
}

void read_slurm(const Yaml& node, PoolConfig& pool) {
  Json& settings = pool.settings;
  copy_texts(node, {"partition", "account", "qos", "constraint", "gpu-type", "work-dir"}, settings);
  for (const char* key : {"agent", "slurm-bin", "output-dir"}) {
    if (const Yaml* value = node.find(key)) settings[key] = path_beside(*value, key);
  }
  const Yaml* options = node.find("sbatch-options");
  if (options == nullptr) return;
  const std::vector<std::string> texts = options->as_texts("`sbatch-options`");
  static const std::vector<std::string> ours = {"--job-name", "--time", "--wrap", "--wait", "--array", "--requeue"};
  for (const std::string& option : texts) {
    if (!option.starts_with("--")) {
      throw InputError(options->place,
                       fmt::format("`sbatch-options` has {}; write each as --name=value", quote(option)));
    }
    if (std::ranges::count(ours, option.substr(0, option.find('='))) != 0) {
      throw InputError(options->place, fmt::format("`sbatch-options` has {}, but weft names, times and repeats its "
                                                   "sessions itself; remove it (`cap` is the time limit)",
                                                   quote(option)));
    }
  }
  settings["sbatch-options"] = texts;
}

}  // namespace weft::provider_settings
