#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "client/agent/channel.hpp"
#include "client/agent/spool.hpp"

namespace weft::client::agent {

/// One attempt's log on its way to the daemon. Its thread starts with the first byte: a silent job costs no request.
class LogUpload {
 public:
  /// It goes on from `offset`, where an earlier leg stopped.
  LogUpload(Channel& channel, std::string target, fs::path spool_file, int64_t offset = 0);
  LogUpload(const LogUpload&) = delete;
  ~LogUpload();

  /// Waits for nobody while the spool has room. With the runner's disk full it waits while the daemon takes bytes;
  /// if that does not either, bytes are dropped and the log says how many.
  void write(std::string_view bytes);
  /// A line of weft's own.
  void say(std::string_view words);
  /// Returns once the daemon has the whole log on its disk. Throws what made the upload give up.
  void finish();

  /// From now on nothing is sent.
  void discard();

  int64_t size();
  /// Whether no byte was dropped.
  bool exact();

 private:
  void put(std::unique_lock<std::mutex>& lock, std::string_view bytes);
  bool note_dropped();
  void upload();

  Channel& channel_;
  std::string target_;
  std::mutex mutex_;
  std::condition_variable written_;
  std::condition_variable sent_;
  Spool spool_;
  int64_t stored_ = 0;
  int64_t dropped_ = 0;
  size_t wake_at_ = 0;  // how many unsent bytes are worth waking the thread for
  char last_ = '\n';
  bool exact_ = true;
  bool ended_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace weft::client::agent
