#pragma once

#include <deque>

#include "daemon/import/orders.hpp"
#include "daemon/logs/log_store.hpp"

namespace weft::daemon {

struct ImportPeers {
  ImportOrders& orders;
  Store& store;
  LogStore& logs;
};

/// One walk back through a provider's runs. Each step makes about one request and stores what it brought, so a step
/// that throws can be repeated and a crash loses one step at most.
class ImportPass {
 public:
  ImportPass(const ImportPeers& peers, int64_t id);

  /// Returns false when the pass is over. Throws pools::PoolError.
  bool step();
  /// How long to wait, so that pools which share the rate limit keep a part of it.
  std::optional<Duration> courtesy_pause();
  /// Whether a newer order has started a pass of its own.
  bool was_replaced() const;
  const ImportRecord& order() const { return order_; }

 private:
  bool list_more();
  void take(const ListedRun& listed);
  void diagnose(const UnreadLog& log);
  void update(const std::function<void(Database&)>& change);

  ImportPeers peers_;
  ImportRecord order_;
  std::unique_ptr<PastRuns> provider_;
  Time reached_;
  size_t page_size_;
  bool listed_all_ = false;
  std::deque<ListedRun> listed_;
  std::deque<UnreadLog> logs_;
};

}  // namespace weft::daemon
