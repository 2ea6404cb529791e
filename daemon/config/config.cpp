#include "daemon/config/config.hpp"

#include <arpa/inet.h>

#include "common/text.hpp"
#include "common/yaml.hpp"
#include "runners/settings/pool_reader.hpp"

namespace weft::daemon {
namespace {

Duration duration_at(const Yaml& node, std::string_view what) { return parse_duration(node.as_text(what), node.place); }
int64_t size_at(const Yaml& node, std::string_view what) { return parse_size(node.as_text(what), node.place); }

std::string read_public_url(const Yaml& node) {
  std::string url = node.as_text("`url`");
  while (url.ends_with('/')) url.pop_back();
  if (url.find('@') != std::string::npos) throw InputError(node.place, "`url` has a user or password; leave them out");
  if ((!url.starts_with("https://") && !url.starts_with("http://")) ||
      url.find_first_of(" \t\r\n?#") != std::string::npos) {
    throw InputError(node.place, "`url` is " + quote(url) + "; write it like https://weft.example.org");
  }
  return url;
}

std::vector<std::string> read_hosts(const Yaml& node) {
  std::vector<std::string> hosts = node.as_texts("`hosts`");
  for (const std::string& host : hosts) {
    if (!host.empty() && host.find_first_of(":/*@ ") == std::string::npos) continue;
    throw InputError(node.place, "`hosts` takes whole names with no scheme or port, such as weft.example.org");
  }
  return hosts;
}

void read_limits(const Yaml& node, Limits& limits) {
  node.check_keys("`limits`", {"request", "log", "artifacts"});
  for (const auto& [key, place, value] : node.as_map("`limits`")) {
    const int64_t size = size_at(value, "`" + key + "`");
    if (size < 1024)
      throw InputError(value.place, "the limit " + quote(value.text) + " is too small; the least is 1KiB");
    (key == "request" ? limits.request : key == "log" ? limits.log : limits.artifacts) = size;
  }
}

void read_retention(const Yaml& node, Retention& retention) {
  node.check_keys("`retention`", {"age", "size"});
  if (const Yaml* age = node.find("age")) {
    retention.age = age->text == "forever" ? std::nullopt : std::optional(duration_at(*age, "`age`"));
  }
  if (const Yaml* size = node.find("size")) retention.size = size_at(*size, "`size`");
}

void read_retries(const Yaml& node, RetryPolicy& retries) {
  node.check_keys("`retries`", {"backoff", "budget"});
  if (const Yaml* backoff = node.find("backoff")) retries.backoff = duration_at(*backoff, "`backoff`");
  if (const Yaml* budget = node.find("budget")) retries.budget = budget->as_integer("`budget`", 0, 1'000'000);
}

void read_settings(const Yaml& root, const fs::path& folder, Config& config) {
  root.check_keys("weftd.yml", {"pools", "listen", "data", "url", "hosts", "tls", "behind-proxy", "public-read",
                                "agent", "retries", "limits", "retention", "cache", "github"});
  if (const Yaml* pools = root.find("pools")) config.pools = parse_pools(*pools);
  if (const Yaml* listen = root.find("listen"))
    config.listen = parse_address(listen->as_text("`listen`"), listen->place);
  if (const Yaml* data = root.find("data")) config.data = folder / data->as_text("`data`");
  if (const Yaml* url = root.find("url")) config.url = read_public_url(*url);
  if (const Yaml* hosts = root.find("hosts")) config.hosts = read_hosts(*hosts);
  if (const Yaml* proxy = root.find("behind-proxy")) config.behind_proxy = proxy->as_boolean("`behind-proxy`");
  if (const Yaml* open = root.find("public-read")) config.public_read = open->as_boolean("`public-read`");
  if (const Yaml* agent = root.find("agent")) config.agent = folder / agent->as_text("`agent`");
  if (const Yaml* retries = root.find("retries")) read_retries(*retries, config.retries);
  if (const Yaml* limits = root.find("limits")) read_limits(*limits, config.limits);
  if (const Yaml* retention = root.find("retention")) read_retention(*retention, config.retention);
  if (const Yaml* cache = root.find("cache")) {
    cache->check_keys("`cache`", {"size"});
    if (const Yaml* size = cache->find("size")) config.cache_size = size_at(*size, "`size`");
  }
  if (const Yaml* tls = root.find("tls")) {
    tls->check_keys("`tls`", {"certificate", "key"});
    if (tls->find("certificate") == nullptr || tls->find("key") == nullptr) {
      throw InputError(tls->place, "`tls` needs both `certificate` and `key`, as PEM files");
    }
    config.certificate = folder / tls->find("certificate")->as_text("`certificate`");
    config.key = folder / tls->find("key")->as_text("`key`");
  }
}

}  // namespace

bool Address::is_loopback() const {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
  return host == "localhost" || host == "::1";
}

Address parse_address(const std::string& text, const Place& place) {
  const size_t colon = text.rfind(':');
  const auto port = colon == std::string::npos ? std::nullopt : parse_integer(text.substr(colon + 1));
  if (!port || *port < 0 || *port > 65535 || colon == 0) {
    throw InputError(place, quote(text) + " is no address to listen on; write HOST:PORT, like 127.0.0.1:7420");
  }
  std::string host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host == "localhost" ? "127.0.0.1" : host, static_cast<uint16_t>(*port)};
}

const PoolConfig* Config::find_pool(const std::string& name) const {
  const auto found = std::ranges::find(pools, name, &PoolConfig::name);
  return found == pools.end() ? nullptr : &*found;
}

std::vector<std::string> Config::pool_names() const {
  std::vector<std::string> names;
  names.reserve(pools.size());
  for (const auto& pool : pools) names.push_back(pool.name);
  return names;
}

Config load_config(const std::optional<fs::path>& file) {
  Config config;
  const Yaml root = file ? parse_yaml(read_file(*file), file->string()) : Yaml();
  if (file) read_settings(root, fs::absolute(*file).parent_path(), config);
  if (config.pools.empty()) config.pools = parse_pools(parse_yaml("local: {kind: local}", "the default pools"));
  if (const Yaml* github = root.find("github")) config.github = read_github_config(*github, config.pool_names());
  return config;
}

}  // namespace weft::daemon
