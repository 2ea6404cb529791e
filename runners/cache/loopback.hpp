#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace weft::cache {

/// One client of a LoopbackServer. Each call throws where the connection has ended.
class Connection {
 public:
  struct Native;
  explicit Connection(Native& native) : native_(native) {}

  /// A launcher's messages.
  std::string receive();
  void send(std::string_view message);

  /// One HTTP request, and its answer.
  struct Head {
    std::string method;
    std::string target;
  };
  Head read_head();
  std::string read_body();
  /// Tells the client that the answer is still to come.
  void keep_waiting();
  void respond(int status, std::string_view body = {});

 private:
  Native& native_;
};

/// Listens on a free port of this machine, and gives each connection a thread, since most of them wait.
class LoopbackServer {
 public:
  /// An exception from `serve` ends its connection.
  explicit LoopbackServer(std::function<void(Connection&)> serve);
  /// Breaks the connections, and waits for their threads.
  ~LoopbackServer();

  int port() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace weft::cache
