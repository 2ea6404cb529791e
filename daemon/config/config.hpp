#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/files.hpp"
#include "common/pool_config.hpp"
#include "daemon/config/github_config.hpp"
#include "daemon/scheduler/scheduler.hpp"

namespace weft::daemon {

struct Address {
  std::string host = "127.0.0.1";
  uint16_t port = 7420;

  bool is_loopback() const;
};

/// Reads HOST:PORT or [IPV6]:PORT.
Address parse_address(const std::string& text, const Place& place);

struct Limits {
  int64_t request = 32 << 20;  ///< a submission, with its files
  int64_t log = int64_t{4} << 30;
  int64_t artifacts = int64_t{32} << 30;  ///< of one attempt
};

/// Logs and artifacts go by these; timings stay.
struct Retention {
  std::optional<Duration> age = std::chrono::days(90);
  std::optional<int64_t> size;
};

/// weftd.yml.
struct Config {
  Address listen;
  std::optional<fs::path> data;
  std::string url;                 ///< where others reach the daemon, without a final slash; may be empty
  std::vector<std::string> hosts;  ///< further names that a Host header may have
  fs::path certificate;
  fs::path key;
  bool behind_proxy = false;
  bool public_read = false;
  fs::path agent;  ///< empty: the weft beside weftd
  std::vector<PoolConfig> pools;
  RetryPolicy retries;
  Limits limits;
  Retention retention;
  int64_t cache_size = int64_t{10} << 30;
  GithubConfig github;

  const PoolConfig* find_pool(const std::string& name) const;
  std::vector<std::string> pool_names() const;
};

/// Without a file, the defaults. Throws InputError with the place.
Config load_config(const std::optional<fs::path>& file);

}  // namespace weft::daemon
