#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "common/work.hpp"

namespace weft::daemon {

/// Work is given to threads by what it may wait for, so that nothing slow holds up anything else.
enum class Crew {
  quick,     ///< short reads, and heartbeats
  bytes,     ///< the files of logs and artifacts
  digest,    ///< reading a whole file, to check it
  cache,     ///< the files of the compile store
  commit,    ///< the engine's lock, and the database's writer
  report,    ///< a long read or computation
  join,      ///< a provider, for a runner that is being paid for
  provider,  ///< a provider, for anyone else
};

/// Runs `work` on a thread of the crew, after `delay`.
using Post = std::function<void(Crew crew, std::function<void()> work, Duration delay)>;

struct Request {
  std::string method;
  std::string path;                   ///< as sent, without the query
  std::vector<std::string> segments;  ///< decoded: one may be `..` or hold `/`; none for "/"
  Values query;                       ///< decoded, in order, with repeats
  Values headers;                     ///< names in lower case
  std::string body;
  bool secure = false;
  std::stop_token client_left;
};

/// A body that is made as the reader takes it, so that a slow reader costs one piece of memory and no thread.
class BodyStream {
 public:
  /// Takes the next piece, from any thread, once. An empty piece ends the body; nullopt cuts the connection.
  using Deliver = std::function<void(std::optional<std::string>)>;

  /// The stream is destroyed when the reader leaves, even while a piece is awaited.
  virtual ~BodyStream() = default;
  /// Called by Crew::bytes, once the last piece has been sent.
  virtual void next(Deliver deliver) = 0;
};

struct Response {
  int status = 200;
  Values headers;
  std::string body;
  std::shared_ptr<BodyStream> stream;    ///< in place of `body`
  std::optional<int64_t> stream_length;  ///< sent as Content-Length; without it a stream is chunked
};

/// Sends the response. Call it once, from any thread, at any later time.
using Reply = std::function<void(Response)>;

}  // namespace weft::daemon
