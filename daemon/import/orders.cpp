#include "daemon/import/orders.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/api/router.hpp"
#include "daemon/runs/columns.hpp"
#include "runners/settings/provider_settings.hpp"

namespace weft::daemon {
namespace {

const Columns kImportColumns{{"id", "id"},
                             {"provider", "provider"},
                             {"subject", "subject"},
                             {"options", "options", Columns::As::json},
                             {"state", "state"},
                             {"message", "message", Columns::As::text_or_null},
                             {"reached", "reached", Columns::As::time},
                             {"runs", "runs"},
                             {"jobs", "jobs"},
                             {"logs", "logs"}};

fs::path token_file(const Services& services, int64_t id) { return services.data / fmt::format("import-{}.token", id); }

Time read_since(const std::string& text) {
  if (text == "all") return {};
  if (const auto time = parse_time(text.size() == 10 ? text + "T00:00:00Z" : text)) return std::max(*time, Time());
  try {
    return std::max(wall_clock() - parse_duration(text), Time());
  } catch (const InputError&) {
    throw InputError("`since` is " + quote(text) + "; write a duration such as 90d, a date such as 2026-01-31, or all");
  }
}

Json read_options(const Json& body) {
  Json options{{"since", member_or<std::string>(body, "since", "90d")},
               {"workflow", member_or<std::string>(body, "workflow", "")},
               {"axes", member_or(body, "axes", std::vector<std::string>())},
               {"logs", member_or(body, "logs", false)},
               {"follow", member_or(body, "follow", false)},
               {"api_url", ""},
               {"repository", member_or<std::string>(body, "repository", "")}};
  const std::vector<std::string> axes = options["axes"];
  if (std::set(axes.begin(), axes.end()).size() != axes.size() || std::ranges::count(axes, "") > 0) {
    throw InputError("`axes` is " + quote(join(axes, ",")) + "; name each position once, as in platform,python");
  }
  if (const auto url = member_or<std::string>(body, "api_url", ""); !url.empty()) {
    const Yaml node{.kind = Yaml::Kind::map, .entries = {{.key = "api-url", .value = {Yaml::Kind::scalar, url}}}};
    options["api_url"] = provider_settings::read_github_access(node).at("api-url");
  }
  return options;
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
Json configured_access(const Config& config, const ImportOrder& order) {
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

void add_findings(Database& database, const ImportOrder& order, Json& view) {
  const std::string from =
      "FROM runs r JOIN jobs j ON run = r.id JOIN attempts a ON job = j.id WHERE unique_key > ?1 AND unique_key < ?1 "
      "|| '~' ";
  view["causes"] = view["slowest"] = Json::array();
  Rows cause = database.query(
      "SELECT cause, count(*), sum(seconds) " + from + "AND cause IS NOT NULL GROUP BY 1 ORDER BY 3 DESC",
      key_prefix(order));
  while (cause.next())
    view["causes"].push_back({{"cause", cause.value(0)}, {"attempts", cause.value(1)}, {"seconds", cause.value(2)}});
  Rows job = database.query(
      "SELECT r.name, j.name, count(*), avg(seconds) " + from + "AND clean GROUP BY 1, 2 ORDER BY 4 DESC LIMIT 10",
      key_prefix(order));
  while (job.next()) {
    view["slowest"].push_back({{"workflow", job.value(0)},
                               {"name", job.value(1)},
                               {"attempts", job.value(2)},
                               {"mean_seconds", job.value(3)}});
  }
}

}  // namespace

int64_t place_order(Services& services, const Json& body) {
  const auto provider = member_or<std::string>(body, "provider", "");
  const auto subject = member_or<std::string>(body, "subject", "");
  check_subject(provider, subject);
  const Json options = read_options(body);
  const Time floor = read_since(options["since"]);
  const auto token = member_or<std::string>(body, "token", "");
  int64_t id = 0;
  services.store.write([&](Database& database) {
    const Time now = wall_clock();
    database.run(
        "INSERT INTO imports (provider, subject, options, state, began_at, reached, floor, next_floor) "
        "VALUES (?, ?, '', 'done', 0, 0, 0, 0) ON CONFLICT DO NOTHING",
        provider, subject);
    id = database.integer("SELECT id FROM imports WHERE provider = ? AND subject = ?", provider, subject);
    database.run(
        "UPDATE imports SET options = ?2, began_at = ?3, reached = ?3, next_floor = ?3, floor = ?4 "
        "WHERE id = ?1 AND (options <> ?2 OR state IN ('done', 'following'))",
        id, dump_json(options), now, floor);
    database.run("UPDATE imports SET state = 'running', message = '' WHERE id = ?", id);
    // An earlier token must not follow the order to another address.
    if (token.empty()) {
      fs::remove(token_file(services, id));
    } else {
      write_file(token_file(services, id), token, true);
    }
  });
  services.changes.notify(kImportsTopic);
  return id;
}

void set_import_state(Services& services, int64_t id, const std::string& state, const std::string& message) {
  services.store.write([&](Database& database) {
    database.run("UPDATE imports SET state = ?, message = ? WHERE id = ? AND state IN ('running', 'following')", state,
                 message, id);
    if (state != "running" && state != "following") fs::remove(token_file(services, id));
  });
}

void stop_import(Services& services, int64_t id) {
  set_import_state(services, id, "stopped", "");
  services.changes.notify(kImportsTopic);
}

ImportOrder load_order(Database& database, int64_t id) {
  Rows row = database.query("SELECT provider, subject, options FROM imports WHERE id = ?", id);
  if (!row.next()) throw ApiError(404, fmt::format("there is no import {}; `weft import` lists them", id));
  const Json options = row.json(2);
  return {row.text(0),     row.text(1),       read_since(options["since"]), options["workflow"],  options["axes"],
          options["logs"], options["follow"], options["api_url"],           options["repository"]};
}

Json import_access(Services& services, int64_t id, const ImportOrder& order) {
  Json access = configured_access(services.config, order);
  // The daemon's own credential never goes to an address that a caller names.
  if (!order.api_url.empty()) access = {{"api-url", order.api_url}};
  if (const fs::path file = token_file(services, id); fs::exists(file)) {
    for (const char* key : {"app-id", "app-key", "auth"}) access.erase(key);
    access["token"] = {{"file", file.string()}};
  }
  if (order.provider == "azure")
    access.update({{"organization", split(order.subject, '/')[0]}, {"project", split(order.subject, '/')[1]}});
  return access;
}

std::string key_prefix(const ImportOrder& order) { return fmt::format("{} {}/", order.provider, lower(order.subject)); }

Json import_view(Services& services, int64_t id) {
  const auto database = services.store.read();
  const ImportOrder order = load_order(*database, id);
  Rows row = database->query(kImportColumns.select("FROM imports WHERE id = ?"), id);
  row.next();
  Json view = kImportColumns.read(row);
  if (view["state"] != "running") add_findings(*database, order, view);
  return view;
}

}  // namespace weft::daemon
