// One client's requests and replies.
#include <fmt/format.h>
#include <poll.h>
#include <spdlog/spdlog.h>

#include <boost/asio/redirect_error.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/http/string_body.hpp>

#include "common/text.hpp"
#include "daemon/http/network.hpp"
#include "daemon/http/syntax.hpp"

namespace weft::daemon::net {
namespace {

namespace http = boost::beast::http;
using Parser = http::request_parser<http::string_body>;

constexpr size_t kHeadLimit = 32 << 10;
constexpr size_t kSmallBody = 16 << 10;
// Whoever reads a log through a pager stops for minutes, and costs one piece of memory meanwhile.
constexpr int kStreamPatience = 20;

/// A request that never reaches the handler.
struct Refusal {
  int status;
  std::string detail;
};

std::string reason_phrase(int status) { return std::string(http::obsolete_reason(http::int_to_status(status))); }

Response refusal_response(int status, const std::string& detail) {
  const Json problem = {{"title", reason_phrase(status)}, {"status", status}, {"detail", detail}};
  return {status, {{"Content-Type", "application/problem+json"}}, dump_json(problem)};
}

/// One client. Any failure of its socket is thrown, and ends `serve`.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Network& network, Crews& crews, const ServerOptions& options, tcp::socket socket)
      : network_(network),
        crews_(crews),
        options_(options),
        socket_(std::move(socket)),
        deadline_(network.io),
        wake_(network.io) {
    if (network.tls) tls_.emplace(socket_, *network.tls);
  }
  Connection(const Connection&) = delete;
  ~Connection() {
    if (response_) --network_.replies_unsent;
    closed_.request_stop();
  }

  static awaitable<void> serve(std::shared_ptr<Connection> self) {  // NOLINT(performance-unnecessary-value-param)
    self->allow(self->options_.patience);
    if (self->tls_) co_await self->tls_->async_handshake(asio::ssl::stream_base::server, use_awaitable);
    do {
      co_await self->exchange();
    } while (self->keep_alive_);
    co_await self->linger();
  }

 private:
  awaitable<void> exchange() {
    keep_alive_ = head_only_ = false;
    try {
      Request request = co_await read_request();
      dispatch(std::move(request));
    } catch (const Refusal& refusal) {
      keep_alive_ = false;
      take_response(refusal_response(refusal.status, refusal.detail));
    }
    while (!response_) co_await sleep_until_woken();
    co_await send_response();
  }

  awaitable<Request> read_request() {
    Parser parser;
    parser.header_limit(kHeadLimit);
    parser.body_limit(std::numeric_limits<uint64_t>::max());
    // One deadline for the whole head: sending it a byte at a time buys nothing.
    allow(options_.patience);
    while (!parser.is_header_done()) co_await feed(parser);
    Request request = take_head(parser);
    if (!parser.is_done()) co_await read_body(parser, request);
    co_return request;
  }

  Request take_head(const Parser& parser) {
    const auto& head = parser.get();
    Request request;
    head_only_ = head.method() == http::verb::head;
    keep_alive_ = parser.keep_alive();
    speaks_1_1_ = head.version() >= 11;
    request.method = head_only_ ? "GET" : std::string(head.method_string());
    request.secure = tls_.has_value();
    request.client_left = closed_.get_token();
    for (const auto& field : head) request.headers.emplace_back(lower(field.name_string()), std::string(field.value()));
    if (!parse_target(head.target(), request)) throw Refusal{400, "the request's target must start with /"};
    const auto* encoding = find_value(request.headers, "transfer-encoding");
    if (encoding != nullptr && lower(*encoding) != "chunked") {
      throw Refusal{501, fmt::format("Transfer-Encoding {} is not supported; use chunked", quote(*encoding))};
    }
    return request;
  }

  awaitable<void> read_body(Parser& parser, Request& request) {
    body_limit_ = options_.body_limit ? options_.body_limit(request) : kSmallBody;
    const uint64_t length = parser.content_length().value_or(body_limit_);
    if (length > body_limit_) throw too_large();
    if (length > kSmallBody) {
      const bool for_cache = options_.crew && options_.crew(request) == Crew::cache;
      BodyBudget& budget = for_cache ? network_.cache_budget : network_.budget;
      budget.request(length, [weak = weak_from_this()](BodyBudget::Share share) {
        if (const auto self = weak.lock()) {
          self->share_ = std::move(share);
          self->wake_.cancel();
        }
      });
      network_.tick_budget();
      while (!share_) co_await sleep_until_woken();
    }
    const auto* expect = find_value(request.headers, "expect");
    if (expect != nullptr && speaks_1_1_ && lower(*expect) == "100-continue") {
      co_await write("HTTP/1.1 100 Continue\r\n\r\n", options_.patience);
    }
    if (!parser.chunked()) {
      co_await read_exactly(length, request.body);
      co_return;
    }
    parser.body_limit(body_limit_);
    while (!parser.is_done()) {
      allow(options_.patience);
      co_await feed(parser);
    }
    request.body = std::move(parser.get().body());
  }

  // Past the parser, which would copy every byte. Memory is touched only as bytes arrive.
  awaitable<void> read_exactly(size_t length, std::string& body) {
    body.reserve(length);
    size_t filled = std::min(length, input_.size());
    body.append(static_cast<const char*>(input_.data().data()), filled);
    input_.consume(filled);
    while (filled < length) {
      if (filled == body.size()) body.resize(std::min(length, filled + (256 << 10)));
      allow(options_.patience);
      filled += co_await read_some(asio::buffer(body) + filled);
    }
  }

  awaitable<void> feed(Parser& parser) {
    error_code error = http::error::need_more;
    if (input_.size() > 0) input_.consume(parser.put(input_.data(), error));
    if (!error) co_return;
    if (error == http::error::body_limit) throw too_large();
    if (error == http::error::header_limit || (error == http::error::need_more && input_.size() > kHeadLimit)) {
      throw Refusal{431, "the request's headers are past the limit of " + format_size(kHeadLimit)};
    }
    if (error != http::error::need_more) throw Refusal{400, "this is not valid HTTP/1.1: " + error.message()};
    const size_t count = co_await read_some(input_.prepare(4096));
    input_.commit(count);
  }

  Refusal too_large() const {
    return {413, "the request's body is past this route's limit of " + format_size(static_cast<int64_t>(body_limit_)) +
                     "; send less or, for a submission, raise `limits.request` in weftd.yml"};
  }

  /// A function for any thread, which gives its argument to `take` and wakes this connection if it is still there.
  template <typename Value>
  std::function<void(Value)> courier(void (Connection::*take)(Value)) {
    return [mailbox = network_.mailbox, weak = weak_from_this(), take](Value value) {
      mailbox->post([weak, take, value = std::move(value)]() mutable {
        if (const auto self = weak.lock()) {
          ((*self).*take)(std::move(value));
          self->wake_.cancel();
        }
      });
    };
  }

  void take_response(Response response) {
    if (response_) return;
    response_ = std::move(response);
    ++network_.replies_unsent;
  }

  void take_piece(std::optional<std::string> piece) {
    piece_ = std::move(piece);
    piece_awaited_ = false;
  }

  void dispatch(Request request) {
    const Crew crew = options_.crew ? options_.crew(request) : Crew::quick;
    crews_.post(crew, [&options = options_, request = std::move(request), share = std::move(share_),
                       reply = courier(&Connection::take_response)]() mutable {
      try {
        options.handle(std::move(request), reply);
      } catch (const std::exception& error) {
        spdlog::error("a request failed: {}", display_text(error.what()));
        reply(refusal_response(500, "weftd failed on this request; its log says why"));
      }
    });
  }

  awaitable<void> send_response() {
    Framing framing = Framing::length;
    if (response_->stream && !response_->stream_length) framing = speaks_1_1_ ? Framing::chunked : Framing::until_close;
    if (framing == Framing::until_close) keep_alive_ = false;
    std::string text = format_head(*response_, reason_phrase(response_->status), framing, keep_alive_);
    const bool has_body = !head_only_ && response_->status != 204 && response_->status != 304;
    const bool together = response_->body.size() <= kSmallBody;
    if (has_body && together) text += response_->body;
    co_await write(text, options_.patience);
    if (has_body && !together) co_await write(response_->body, options_.patience);
    const auto stream = std::move(response_->stream);
    const auto length = response_->stream_length;
    response_.reset();
    --network_.replies_unsent;
    if (has_body && stream) co_await send_stream(stream, framing, length);
  }

  awaitable<void> send_stream(const std::shared_ptr<BodyStream>& stream, Framing framing, std::optional<int64_t> left) {
    for (;;) {
      ask_for_piece(stream);
      while (piece_awaited_) co_await sleep_until_woken();
      if (!piece_) throw boost::system::system_error(asio::error::connection_aborted);
      std::string piece = std::move(*piece_);
      const bool last = piece.empty();
      if (left) *left -= std::ssize(piece);
      if (left && (*left < 0 || (last && *left > 0))) throw boost::system::system_error(asio::error::message_size);
      if (framing == Framing::chunked) piece = fmt::format("{:x}\r\n", piece.size()) + piece + "\r\n";
      co_await write(piece, options_.patience * kStreamPatience);
      if (last || left == 0) co_return;
    }
  }

  void ask_for_piece(const std::shared_ptr<BodyStream>& stream) {
    piece_awaited_ = true;
    crews_.post(Crew::bytes, [stream, deliver = courier(&Connection::take_piece)] {
      try {
        stream->next(deliver);
      } catch (const std::exception& error) {
        spdlog::error("a reply was cut short: {}", display_text(error.what()));
        deliver(std::nullopt);
      }
    });
  }

  // Closing with unread input resets the connection, and the client would lose the reply that says why.
  awaitable<void> linger() {
    allow(2s);
    if (tls_) co_await tls_->async_shutdown(use_awaitable);
    socket_.shutdown(tcp::socket::shutdown_send);
    for (;;) co_await socket_.async_read_some(input_.prepare(kSmallBody), use_awaitable);
  }

  // Looks once a second whether the client has left. Not sooner: one that only closed its sending half wants an answer.
  awaitable<void> sleep_until_woken() {
    deadline_.expires_at(asio::steady_timer::time_point::max());
    wake_.expires_after(1s);
    error_code woken;
    co_await wake_.async_wait(asio::redirect_error(use_awaitable, woken));
    pollfd peer{socket_.native_handle(), POLLRDHUP, 0};
    if (!woken && ::poll(&peer, 1, 0) > 0) throw boost::system::system_error(asio::error::eof);
  }

  awaitable<size_t> read_some(asio::mutable_buffer into) {
    return tls_ ? tls_->async_read_some(into, use_awaitable) : socket_.async_read_some(into, use_awaitable);
  }

  awaitable<size_t> write_some(asio::const_buffer from) {
    return tls_ ? tls_->async_write_some(from, use_awaitable) : socket_.async_write_some(from, use_awaitable);
  }

  awaitable<void> write(std::string_view bytes, Duration patience) {
    while (!bytes.empty()) {
      allow(patience);
      const size_t count = co_await write_some(asio::buffer(bytes.data(), bytes.size()));
      bytes.remove_prefix(count);
    }
  }

  /// Closes the socket after `time`, unless it is called again before.
  void allow(Duration time) {
    deadline_.expires_after(time);
    deadline_.async_wait([weak = weak_from_this()](error_code error) {
      const auto self = weak.lock();
      if (!error && self && self->deadline_.expiry() <= std::chrono::steady_clock::now()) {
        std::ignore = self->socket_.close(error);
      }
    });
  }

  Network& network_;
  Crews& crews_;
  const ServerOptions& options_;
  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer deadline_;
  asio::steady_timer wake_;
  boost::beast::flat_buffer input_;
  std::stop_source closed_;
  size_t body_limit_ = 0;
  BodyBudget::Share share_;
  std::optional<Response> response_;
  std::optional<std::string> piece_;
  bool piece_awaited_ = false;
  bool keep_alive_ = false;
  bool head_only_ = false;
  bool speaks_1_1_ = true;
};

}  // namespace

void serve_client(Network& network, Crews& crews, const ServerOptions& options, tcp::socket socket) {
  auto connection = std::make_shared<Connection>(network, crews, options, std::move(socket));
  asio::co_spawn(network.io, Connection::serve(std::move(connection)), asio::detached);
}

}  // namespace weft::daemon::net
