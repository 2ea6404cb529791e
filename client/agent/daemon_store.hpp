#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "client/agent/session.hpp"
#include "runners/cache/store.hpp"

namespace weft::client::agent {

/// The daemon's compile store, over a few connections of its own, which give up soon.
class DaemonStore final : public cache::Store {
 public:
  DaemonStore(const Session& session, std::string attempt_target);

  Answer fetch(const std::string& key, Holder holder) override;
  bool put(const std::string& key, std::string_view bytes, bool is_result) override;
  void renew(const std::string& key, Holder holder) override;
  void release(const std::string& key, Holder holder) override;
  void interrupt() override;

 private:
  /// Uploads have connections apart, so that no lookup waits behind them.
  struct Lane {
    size_t most = 0;
    std::list<Channel> channels;
    std::vector<Channel*> idle;
  };

  http::Response call(Lane& lane, http::Request request);

  const Session& session_;
  const std::string target_;
  std::mutex mutex_;
  std::condition_variable freed_;
  Lane lookups_{8};
  Lane uploads_{2};
  uint64_t failures_ = 0;
  bool interrupted_ = false;
};

}  // namespace weft::client::agent
