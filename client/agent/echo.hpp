#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "common/protocol.hpp"

namespace weft::client::agent {

/// Copies jobs' output to standard output, where the workflow's own log shows it, with workflow commands disarmed.
/// There each job's output is folded, and a recap of the failures comes last.
/// No job or report waits for that reader: what it cannot take in time is left out, and the copy says so.
class Echo {
 public:
  Echo();
  Echo(const Echo&) = delete;
  /// Waits until the rest is written.
  ~Echo();

  /// What follows is folded, up to the job's result.
  void begin(const std::string& job_name);
  void write(std::string_view bytes);
  /// A line of weft's own on standard error, in its place among the output.
  void say(std::string words);
  /// Says how a job ended, and why.
  void announce(const std::string& job_name, const protocol::Report& report);

 private:
  /// Written in this order.
  struct Stretch {
    std::string output;
    int64_t left_out = 0;
    std::string commands;  ///< weft's own, for the provider
    std::string words;
  };

  Stretch& open_stretch();
  void end_fold();
  void copy_out();

  std::mutex mutex_;
  std::condition_variable written_;
  std::vector<Stretch> waiting_;
  size_t waiting_bytes_ = 0;
  bool folding_ = false;
  std::map<std::string, Json> last_results_;  ///< by the job's name
  bool ended_ = false;
  std::thread thread_;
};

}  // namespace weft::client::agent
