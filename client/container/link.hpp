#pragma once

#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>

#include "common/files.hpp"
#include "common/json.hpp"
#include "common/units.hpp"
#include "runners/supervisor/process/descriptor.hpp"

/// A Unix socket in the session's folder joins an agent to the weft in a container. It needs no network, passes by the
/// engine and its logs, and closes when either side dies.
namespace weft::client::container {

class LinkClosed : public std::runtime_error {
 public:
  LinkClosed() : std::runtime_error("the link between the agent and the container is closed") {}
};

struct Message {
  Json head;  ///< its texts may hold any bytes
  std::string bytes;
};

/// Any thread may send, and one may receive. Both throw LinkClosed.
class Link {
 public:
  explicit Link(supervisor::Descriptor socket) : socket_(std::move(socket)) {}
  explicit Link(const fs::path& listener);

  void send(const Json& head, std::string_view bytes = {});
  Message receive();
  /// Whether a message, or the end, comes within that time.
  bool has_message(Duration patience) const;
  /// Ends the calls in progress at both ends.
  void close();

 private:
  void write(std::string_view bytes);
  std::string read(size_t size);

  supervisor::Descriptor socket_;
  std::mutex sending_;
};

class LinkListener {
 public:
  explicit LinkListener(fs::path path);
  LinkListener(const LinkListener&) = delete;
  ~LinkListener();

  /// Null where nobody connects within that time.
  std::unique_ptr<Link> accept(Duration patience);

 private:
  fs::path path_;
  supervisor::Descriptor socket_;
};

}  // namespace weft::client::container
