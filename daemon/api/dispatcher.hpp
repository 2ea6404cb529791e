#pragma once

#include "daemon/access/authenticator.hpp"
#include "daemon/api/router.hpp"
#include "daemon/operation/metrics.hpp"

namespace weft::daemon {

struct DispatcherPeers {
  const Config& config;
  Authenticator& authenticator;
  Changes& changes;
  Metrics& metrics;
  Post post;
};

/// Takes a request to its route: checks where it comes from and who sent it, runs the handler, and parks long polls.
class Dispatcher {
 public:
  Dispatcher(Routes routes, DispatcherPeers peers);

  size_t body_limit(const Request& request) const;
  Crew crew(const Request& request) const;
  void handle(Request request, Reply reply);

 private:
  struct Pending;
  struct Parked;
  struct Entry {
    Route route;
    std::vector<std::string> pattern;
  };

  const Entry* find(const Request& request, Values& parts, bool any_method = false) const;
  void admit(Pending& pending);
  void run(const std::shared_ptr<Pending>& pending);
  void park(const std::shared_ptr<Pending>& pending, uint64_t mark);

  DispatcherPeers peers_;
  std::vector<Entry> entries_;
};

}  // namespace weft::daemon
