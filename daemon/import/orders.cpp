#include "daemon/import/orders.hpp"

#include <fmt/format.h>

#include <set>

#include "common/text.hpp"
#include "daemon/base/since.hpp"
#include "runners/settings/provider_settings.hpp"

namespace weft::daemon {
namespace {

void check_axes(const std::vector<std::string>& axes) {
  if (std::set(axes.begin(), axes.end()).size() != axes.size() || std::ranges::count(axes, "") > 0) {
    throw InputError("`axes` is " + quote(join(axes, ",")) + "; name each position once, as in platform,python");
  }
}

std::string checked_api_url(const std::string& url) {
  const Yaml node{.kind = Yaml::Kind::map, .entries = {{.key = "api-url", .value = {Yaml::Kind::scalar, url}}}};
  return provider_settings::read_github_access(node).at("api-url");
}

void check_subject(const std::string& provider, const std::string& subject) {
  if (provider != "github" && provider != "azure") {
    throw InputError(
        fmt::format("there is no provider {}; {}", quote(provider), suggest(provider, {"github", "azure"})));
  }
  const auto parts = split(subject, '/');
  const bool is_project = parts.size() == 2 && provider_settings::is_github_repository(parts[0] + "/project") &&
                          !parts[1].empty() && !parts[1].starts_with('.');
  if (provider == "github" ? provider_settings::is_github_repository(subject) : is_project) return;
  throw InputError(
      fmt::format("{} is not {}", quote(subject), provider == "github" ? "OWNER/NAME" : "ORGANIZATION/PROJECT"));
}

// The pool that is nearest to the order: of its repository or organisation, else any of GitHub's.
Json configured_access(const Config& config, const ImportRecord& order) {
  Json other = Json::object();
  for (const PoolConfig& pool : config.pools) {
    if (order.provider == "azure" && pool.kind == PoolKind::azure &&
        lower(order.subject).starts_with(lower(text_at(pool.settings, "/organization")) + "/")) {
      return pool.settings;
    }
    if (order.provider != "github" || (pool.kind != PoolKind::github && pool.kind != PoolKind::namespace_cloud))
      continue;
    if (lower(text_at(pool.settings, "/repository")) == lower(order.subject)) return pool.settings;
    other = pool.settings;
  }
  return order.provider == "github" && (config.github.has_credential() || other.empty()) ? config.github.access : other;
}

}  // namespace

fs::path ImportOrders::token_file(int64_t id) const { return data_ / fmt::format("import-{}.token", id); }

int64_t ImportOrders::place(ImportRecord order, const std::string& token) {
  check_subject(order.provider, order.subject);
  check_axes(order.options.axes);
  if (!order.options.api_url.empty()) order.options.api_url = checked_api_url(order.options.api_url);
  order.floor = read_since(order.options.since);
  int64_t id = 0;
  store_.write([&](Database& database) {
    id = save_import_order(database, order, wall_clock());
    // An earlier token must not follow the order to another address.
    if (token.empty()) {
      fs::remove(token_file(id));
    } else {
      write_file(token_file(id), token, true);
    }
  });
  changes_.notify(kImportsTopic);
  return id;
}

void ImportOrders::set_state(int64_t id, ImportState state, const std::string& message) {
  store_.write([&](Database& database) {
    save_import_state(database, id, state, message);
    if (!goes_on(state)) fs::remove(token_file(id));
  });
}

void ImportOrders::stop(int64_t id) {
  set_state(id, ImportState::stopped, "");
  changes_.notify(kImportsTopic);
}

Json ImportOrders::access_for(const ImportRecord& order) const {
  Json access = configured_access(config_, order);
  // The daemon's own credential never goes to an address that a caller names.
  if (!order.options.api_url.empty()) access = {{"api-url", order.options.api_url}};
  if (const fs::path file = token_file(order.id); fs::exists(file)) {
    for (const char* key : {"app-id", "app-key", "auth"}) access.erase(key);
    access["token"] = {{"file", file.string()}};
  }
  if (order.provider == "azure")
    access.update({{"organization", split(order.subject, '/')[0]}, {"project", split(order.subject, '/')[1]}});
  return access;
}

}  // namespace weft::daemon
