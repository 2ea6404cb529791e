// Listening, accepting and stopping.
#include "daemon/http/server.hpp"

#include <fmt/format.h>
#include <netinet/tcp.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemon/http/network.hpp"

namespace weft::daemon {

using namespace net;

namespace {

void tune_socket(int socket) {
  const auto set = [&](int level, int name, int value) { ::setsockopt(socket, level, name, &value, sizeof value); };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // Finds a peer that vanished while it waited for a quiet log.
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
}

asio::ssl::context load_tls(const fs::path& certificate, const fs::path& key) {
  asio::ssl::context tls(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  const auto refuse = [&](std::string_view why) {
    throw InputError(fmt::format("cannot use the certificate {} with the key {}: {}; give a matching pair of PEM files",
                                 certificate.string(), key.string(), why));
  };
  const std::string chain_text = read_file(certificate);
  const std::string key_text = read_file(key);
  try {
    tls.use_certificate_chain(asio::buffer(chain_text));
  } catch (const boost::system::system_error& error) {
    refuse(fmt::format("the certificate cannot be read ({})", error.code().message()));
  }
  try {
    tls.set_password_callback([](size_t, asio::ssl::context::password_purpose) { return std::string(); });
    tls.use_private_key(asio::buffer(key_text), asio::ssl::context::pem);
  } catch (const boost::system::system_error& error) {
    refuse(
        fmt::format("the key is another certificate's, has a passphrase or is damaged ({})", error.code().message()));
  }
  if (SSL_CTX_check_private_key(tls.native_handle()) != 1) refuse("the key is another certificate's");
  return tls;
}

// Asio opens and accepts sockets without close-on-exec, and another thread may start a child at any moment.
void listen_on(Network& network, const ServerOptions& options) {
  try {
    const tcp::endpoint address =
        *tcp::resolver(network.io).resolve(options.host, std::to_string(options.port)).begin();
    const int socket = ::socket(address.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (socket < 0) throw_errno("cannot open a socket");
    network.acceptor.assign(address.protocol(), socket);
    network.acceptor.set_option(tcp::acceptor::reuse_address(true));
    network.acceptor.bind(address);
    network.acceptor.listen();
  } catch (const boost::system::system_error& error) {
    throw InputError(fmt::format("cannot listen on {}:{}: {}; choose another address with --listen",
                                 display_text(options.host), options.port, error.code().message()));
  }
}

awaitable<void> accept_clients(Network& network, Crews& crews, const ServerOptions& options) {
  const auto protocol = network.acceptor.local_endpoint().protocol();
  asio::steady_timer pause(network.io);
  bool starved = false;
  for (;;) {
    const int accepted = ::accept4(network.acceptor.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
    if (accepted >= 0) {
      tune_socket(accepted);
      tcp::socket socket(network.io);
      error_code error;
      if (socket.assign(protocol, accepted, error)) {
        ::close(accepted);
        continue;
      }
      serve_client(network, crews, options, std::move(socket));
    } else if (errno == EAGAIN) {
      starved = false;
      co_await network.acceptor.async_wait(tcp::acceptor::wait_read, use_awaitable);
    } else if (errno != ECONNABORTED && errno != EINTR) {
      // Most often no descriptor is free. Clients wait in the kernel's queue until one is.
      if (!starved) spdlog::warn("cannot accept connections for now: {}", std::strerror(errno));
      starved = true;
      pause.expires_after(50ms);
      co_await pause.async_wait(use_awaitable);
    }
  }
}

// The reply to a request that stops the daemon should still go out.
awaitable<void> wind_down(Network& network) {
  network.acceptor.close();
  asio::steady_timer pause(network.io);
  for (int round = 0; round < 100 && network.replies_unsent > 0; ++round) {
    pause.expires_after(5ms);
    co_await pause.async_wait(use_awaitable);
  }
  network.io.stop();
}

}  // namespace

struct Server::Parts {
  ServerOptions options;
  Crews crews;
  std::unique_ptr<Network> network = std::make_unique<Network>();
  std::shared_ptr<Mailbox> mailbox = network->mailbox;
  uint16_t port = 0;
  std::thread thread;
};

Server::Server(ServerOptions options) : parts_(std::make_unique<Parts>()) {
  parts_->options = std::move(options);
  if (!parts_->options.certificate.empty())
    parts_->network->tls = load_tls(parts_->options.certificate, parts_->options.key);
  listen_on(*parts_->network, parts_->options);
  parts_->port = parts_->network->acceptor.local_endpoint().port();
}

void check_tls(const fs::path& certificate, const fs::path& key) { load_tls(certificate, key); }

Server::~Server() { stop(); }

uint16_t Server::port() const { return parts_->port; }

void Server::start() {
  Network& network = *parts_->network;
  asio::co_spawn(network.io, accept_clients(network, parts_->crews, parts_->options), asio::detached);
  parts_->thread = std::thread([&network] { network.io.run(); });
}

void Server::stop() {
  parts_->crews.stop();
  if (parts_->thread.joinable()) {
    asio::co_spawn(parts_->network->io, wind_down(*parts_->network), asio::detached);
    parts_->thread.join();
  }
  parts_->mailbox->close();
  parts_->network.reset();
}

void Server::post(Crew crew, std::function<void()> work, Duration delay) {
  if (delay <= Duration(0)) {
    parts_->crews.post(crew, std::move(work));
    return;
  }
  parts_->mailbox->post([&parts = *parts_, crew, work = std::move(work), delay]() mutable {
    const auto timer = std::make_shared<asio::steady_timer>(parts.network->io, delay);
    timer->async_wait(
        [&parts, crew, timer, work = std::move(work)](error_code) mutable { parts.crews.post(crew, std::move(work)); });
  });
}

}  // namespace weft::daemon
