#pragma once

// Only for this folder: each file that includes Asio costs seconds to compile.
// g++ 12 miscompiles braces and lambdas inside a co_await expression: name such values first.
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "daemon/http/body_budget.hpp"
#include "daemon/http/server.hpp"
#include "daemon/http/workers.hpp"

namespace weft::daemon::net {

namespace asio = boost::asio;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

/// The way onto the network thread. Replies hold it, since they may outlive the server.
class Mailbox {
 public:
  explicit Mailbox(asio::io_context& io) : io_(&io) {}

  void post(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    if (io_ != nullptr) asio::post(*io_, std::move(work));
  }

  void close() {
    const std::lock_guard lock(mutex_);
    io_ = nullptr;
  }

 private:
  std::mutex mutex_;
  asio::io_context* io_;
};

/// The sockets, and all that only the network thread touches.
struct Network {
  BodyBudget budget;
  BodyBudget cache_budget;  ///< apart, so that no log waits behind a compile
  bool budget_ticks = false;
  int replies_unsent = 0;
  std::optional<asio::ssl::context> tls;
  asio::io_context io{1};
  tcp::acceptor acceptor{io};
  asio::steady_timer budget_timer{io};
  std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>(io);

  // Shares are given up on other threads without a signal, so look again for as long as anyone waits.
  void tick_budget() {
    if (budget_ticks || (!budget.has_waiters() && !cache_budget.has_waiters())) return;
    budget_ticks = true;
    budget_timer.expires_after(2ms);
    budget_timer.async_wait([this](error_code) {
      budget_ticks = false;
      budget.advance();
      cache_budget.advance();
      tick_budget();
    });
  }
};

/// Answers the client's requests until either side closes.
void serve_client(Network& network, Crews& crews, const ServerOptions& options, tcp::socket socket);

}  // namespace weft::daemon::net
