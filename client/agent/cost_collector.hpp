#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "client/agent/channel.hpp"
#include "client/costs/build_watch.hpp"
#include "common/protocol.hpp"
#include "dashboards/reports/eta.hpp"
#include "runners/supervisor/masker.hpp"

namespace weft::client::agent {

/// Uploads an attempt's costs as they are written, and predicts its end. A job that records nothing costs no request.
/// The job's thread calls `begin` and `finish`, and the heartbeat's calls `progress`.
class CostCollector {
 public:
  struct Settings {
    std::string target;
    BuildWatch::Folders folders;
    std::vector<std::string> secrets;
    bool helper = false;  ///< only the compiles that it stores are the job's
    Duration usual{0};
    Duration spent{0};  ///< by earlier legs
    std::optional<Clock::time_point> deadline;
    std::function<void(const std::string&)> warn;
  };

  /// When the steps start.
  void begin(Settings settings);

  /// Uploads what is new. Gives {fraction, eta_seconds, misses_cap} where the job has history, else {}.
  Json progress(Channel& channel);

  /// Uploads the rest, with the test times.
  void finish(Channel& channel);
  /// After `finish`.
  void name_failed_tests(protocol::Report& report) const;

  /// After `finish`: how much of what the build tool meant to compile was done, if that is known.
  std::optional<double> share_compiled() const { return share_compiled_; }

 private:
  void queue(std::vector<Edge> edges);
  void upload(Channel& channel, bool end);
  void recall_previous_build(Channel& channel);
  Json prediction();
  void guarded(const std::function<void()>& work);

  std::mutex mutex_;
  Settings settings_;
  std::optional<double> share_compiled_;
  Time began_{};
  std::optional<BuildWatch> watch_;
  std::optional<supervisor::Secrets> secrets_;
  std::deque<Json> unsent_edges_;
  std::deque<Json> unsent_tests_;
  std::set<std::string> failed_tests_;
  std::optional<reports::EtaModel> eta_;
  bool asked_for_previous_ = false;
  bool warned_of_cap_ = false;
};

}  // namespace weft::client::agent
