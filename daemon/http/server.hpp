#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/files.hpp"
#include "common/units.hpp"
#include "daemon/http/message.hpp"

namespace weft::daemon {

struct ServerOptions {
  std::string host = "127.0.0.1";
  uint16_t port = 0;
  fs::path certificate;  ///< with `key`, turns TLS on
  fs::path key;
  /// For a request's head to arrive, and for a body or a reply to make any progress.
  Duration patience = std::chrono::seconds(30);
  /// The largest body to accept, from the head alone; a larger one gets 413 unread. Must not block.
  std::function<size_t(const Request&)> body_limit;
  /// Who runs `handle`; without it, Crew::quick. Must not block.
  std::function<Crew(const Request&)> crew;
  /// Runs on a thread of that crew. HEAD arrives as GET.
  std::function<void(Request, Reply)> handle;
};

/// Throws InputError for a pair that a Server would refuse.
void check_tls(const fs::path& certificate, const fs::path& key);

/// HTTP/1.1 on its own threads. Beast and Asio stay behind this header.
class Server {
 public:
  /// Binds at once, and throws InputError where the address or the certificate cannot be used.
  explicit Server(ServerOptions options);
  ~Server();

  uint16_t port() const;
  void start();
  /// Closes every connection and waits for running handlers.
  void stop();

  /// Runs `work` on a thread of the crew, after `delay`. Work that is still waiting at `stop` is dropped.
  void post(Crew crew, std::function<void()> work, Duration delay = Duration(0));

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace weft::daemon
