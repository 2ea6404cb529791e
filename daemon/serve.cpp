#include "daemon/serve.hpp"

#include <malloc.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>

#include "common/text.hpp"
#include "daemon/api/dispatcher.hpp"
#include "daemon/api/route_list.hpp"
#include "daemon/api/views/runs.hpp"
#include "daemon/github/commit_status.hpp"
#include "daemon/github/pull_request_comment.hpp"
#include "daemon/http/server.hpp"
#include "daemon/import/importer.hpp"
#include "daemon/operation/data_folder.hpp"
#include "daemon/operation/retention.hpp"
#include "daemon/runs/reuse.hpp"
#include "daemon/services.hpp"
#include "runners/pools/pool.hpp"
#include "runners/pools/provider/http.hpp"

namespace weft::daemon {
namespace {

void refuse_plain_http(const Config& config) {
  if (config.listen.is_loopback() || !config.certificate.empty() || config.behind_proxy) return;
  throw InputError(
      fmt::format("listening on {} without TLS would send tokens in the clear; set `tls` in weftd.yml, or "
                  "`behind-proxy: true` (--behind-proxy) if a proxy in front does TLS",
                  config.listen.host));
}

std::string listening_url(const Config& config, uint16_t port) {
  std::string host = config.listen.host;
  if (host == "0.0.0.0") host = "127.0.0.1";
  if (host == "::") host = "::1";
  if (host.find(':') != std::string::npos) host = "[" + host + "]";
  return fmt::format("{}://{}:{}", config.certificate.empty() ? "http" : "https", host, port);
}

// Returns the signals that stop the daemon, which every thread then leaves to `sigwait`.
sigset_t prepare_process() {
  // Every agent and every watcher holds a connection.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max<rlim_t>(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65536));
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // With an arena for each thread, every thread would keep its own peak.
  mallopt(M_ARENA_MAX, 2);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  spdlog::set_default_logger(spdlog::stderr_logger_mt("weftd"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  return signals;
}

}  // namespace

std::vector<std::string> obstacles(const Config& config) {
  std::vector<std::string> found;
  const auto attempt = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const InputError& error) {
      found.emplace_back(error.what());
    }
  };
  attempt([&] { refuse_plain_http(config); });
  for (const fs::path& file : {config.certificate, config.key, config.agent}) {
    if (std::error_code error; !file.empty() && !fs::is_regular_file(file, error)) {
      found.push_back("there is no file " + display_text(file.string()));
    }
  }
  if (std::error_code error; fs::is_regular_file(config.certificate, error) && fs::is_regular_file(config.key, error))
    attempt([&] { check_tls(config.certificate, config.key); });
  for (const PoolConfig& pool : config.pools) {
    if (pool.abilities().on_daemon_machine || !pool.abilities().starts_runners) continue;
    attempt([&] {
      const std::string missing = pools::make_pool(pool, {.data = "."})->unfinished();
      if (!missing.empty()) throw InputError(pool.place, fmt::format("the pool {}: {}", quote(pool.name), missing));
    });
  }
  return found;
}

void serve(Config config, const fs::path& data) {
  refuse_plain_http(config);
  const sigset_t signals = prepare_process();
  DataFolder folder(data);
  // The server goes first at the end, since its open replies point into the other two.
  std::optional<Services> services;
  std::optional<Dispatcher> dispatcher;
  Server server(
      {.host = config.listen.host,
       .port = config.listen.port,
       .certificate = config.certificate,
       .key = config.key,
       .body_limit = [&](const Request& request) { return dispatcher->body_limit(request); },
       .crew = [&](const Request& request) { return dispatcher->crew(request); },
       .handle = [&](Request request, Reply reply) { dispatcher->handle(std::move(request), std::move(reply)); }});
  const std::string url = listening_url(config, server.port());
  services.emplace(std::move(config), folder.path(), url, [&](Crew crew, std::function<void()> work, Duration delay) {
    server.post(crew, std::move(work), delay);
  });
  dispatcher.emplace(all_routes(*services), DispatcherPeers{services->config, services->authenticator,
                                                            services->changes, services->metrics, services->post});
  Sweeper sweeper(services->config.retention, services->data, services->store, services->logs,
                  services->artifacts.files());
  Reuser reuser(services->config, services->store, services->engine, services->artifacts.files());
  const GithubConfig& github = services->config.github;
  RunPublisher statuses(github, &GithubRepository::status, "commit status", services->store, services->engine,
                        commit_status_writer(services->store, services->url));
  const auto whole_run = [&](RunId id) { return whole_run_view(*services->store.read(), id, services->url); };
  RunPublisher comments(github, &GithubRepository::comment, "comment", services->store, services->engine,
                        comment_writer(services->store, whole_run));
  const ImportPeers importing{services->imports, services->store, services->logs};
  folder.publish(url, services->config.certificate);

  services->pools.start();
  services->engine.start();
  std::vector<std::jthread> chores;
  chores.emplace_back([&](const std::stop_token& stop) { sweeper.sweep(stop); });
  chores.emplace_back([&](const std::stop_token& stop) { run_imports(importing, services->changes, stop); });
  chores.emplace_back([&](const std::stop_token& stop) { reuser.run(stop); });
  chores.emplace_back([&](const std::stop_token& stop) { statuses.run(stop); });
  chores.emplace_back([&](const std::stop_token& stop) { comments.run(stop); });
  chores.emplace_back([&](const std::stop_token& stop) { services->approvals.poll(stop); });
  chores.emplace_back([&](const std::stop_token& stop) { services->health.watch(stop); });
  chores.emplace_back([&](const std::stop_token& stop) { services->cache.entries().take_stock(stop); });
  server.start();
  spdlog::info("weftd {} listens on {}; its token is in {}", WEFT_VERSION, url, (folder.path() / "token").string());
  int received = 0;
  sigwait(&signals, &received);
  pools::stop_http();
  server.stop();
  for (auto& chore : chores) chore.request_stop();
  chores.clear();
  services->pools.stop();
  services->engine.stop();
  services->changes.clear();
  spdlog::info("stopped");
}

}  // namespace weft::daemon
