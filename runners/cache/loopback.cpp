#include "runners/cache/loopback.hpp"

#include <fmt/format.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <list>
#include <mutex>
#include <thread>

#include "common/units.hpp"
#include "runners/launcher/desk_messages.hpp"

namespace weft::cache {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;

struct Connection::Native {
  tcp::socket socket;
  beast::flat_buffer buffer;
  beast::http::request_parser<beast::http::string_body> parser;
};

std::string Connection::receive() {
  std::string digits(launcher::kSizeDigits, '\0');
  asio::read(native_.socket, asio::buffer(digits));
  const auto size = static_cast<size_t>(std::max<int64_t>(0, parse_integer(digits).value_or(0)));
  std::string message;
  asio::read(native_.socket, asio::dynamic_buffer(message), asio::transfer_exactly(size));
  return message;
}

void Connection::send(std::string_view message) {
  const std::string framed = fmt::format("{:0{}}{}", message.size(), launcher::kSizeDigits, message);
  asio::write(native_.socket, asio::buffer(framed));
}

Connection::Head Connection::read_head() {
  native_.parser.body_limit(uint64_t{2} << 30);
  beast::http::read_header(native_.socket, native_.buffer, native_.parser);
  const auto& request = native_.parser.get();
  return {std::string(request.method_string()), std::string(request.target())};
}

std::string Connection::read_body() {
  native_.buffer.reserve(64 << 10);
  beast::http::read(native_.socket, native_.buffer, native_.parser);
  return std::move(native_.parser.get().body());
}

void Connection::keep_waiting() {
  asio::write(native_.socket, asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")));
}

// On a kept connection, ccache's two writes for a PUT would wait 40 ms for a delayed acknowledgement.
void Connection::respond(int status, std::string_view body) {
  const std::string head =
      fmt::format("HTTP/1.1 {} -\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", status, body.size());
  asio::write(native_.socket, std::array{asio::buffer(head), asio::buffer(body)});
}

class LoopbackServer::Listener {
 public:
  explicit Listener(std::function<void(Connection&)> serve) : serve_(std::move(serve)) {
    accept();
    thread_ = std::thread([this] { context_.run(); });
  }

  ~Listener() {
    context_.stop();
    thread_.join();
    for (Client& client : clients_) {
      const std::lock_guard lock(mutex_);
      boost::system::error_code gone;
      if (!client.done) client.native.socket.shutdown(tcp::socket::shutdown_both, gone);
    }
    for (Client& client : clients_) client.thread.join();
  }

  int port() const { return port_; }

 private:
  struct Client {
    explicit Client(tcp::socket socket) : native{std::move(socket)} {}
    Connection::Native native;
    std::thread thread;
    bool done = false;
  };

  void accept() {
    acceptor_.async_accept([this](boost::system::error_code error, tcp::socket socket) {
      // Out of descriptors, most likely: those in use will come free.
      if (error) std::this_thread::sleep_for(Duration(20));
      forget_finished();
      if (!error) start(std::move(socket));
      accept();
    });
  }

  void start(tcp::socket socket) {
    Client& client = clients_.emplace_back(std::move(socket));
    try {
      client.thread = std::thread([this, &client] { serve(client); });
    } catch (const std::system_error&) {
      clients_.pop_back();  // its command runs without the desk
    }
  }

  void serve(Client& client) {
    boost::system::error_code gone;
    try {
      client.native.socket.set_option(tcp::no_delay(true));
      Connection connection(client.native);
      serve_(connection);
    } catch (const std::exception&) {
      client.native.socket.shutdown(tcp::socket::shutdown_both, gone);
    }
    const std::lock_guard lock(mutex_);
    client.native.socket.close(gone);
    client.done = true;
  }

  void forget_finished() {
    const std::lock_guard lock(mutex_);
    clients_.remove_if([](Client& client) {
      if (client.done) client.thread.join();
      return client.done;
    });
  }

  std::function<void(Connection&)> serve_;
  asio::io_context context_;
  tcp::acceptor acceptor_{context_, {asio::ip::address_v4::loopback(), 0}};
  int port_ = acceptor_.local_endpoint().port();
  std::mutex mutex_;
  std::list<Client> clients_;
  std::thread thread_;
};

LoopbackServer::LoopbackServer(std::function<void(Connection&)> serve)
    : listener_(std::make_unique<Listener>(std::move(serve))) {}

LoopbackServer::~LoopbackServer() = default;

int LoopbackServer::port() const { return listener_->port(); }

}  // namespace weft::cache
