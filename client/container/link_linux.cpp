#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>

#include "client/container/link.hpp"
#include "common/compile_protocol.hpp"
#include "common/error.hpp"

namespace weft::client::container {
namespace {

using supervisor::Descriptor;

// A message is two sizes, its head as MessagePack, and its bytes.
constexpr size_t kSizeDigits = 12;

// An address holds 107 bytes, and a folder's name may be longer.
Descriptor socket_at(const fs::path& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  const Descriptor folder(open(path.parent_path().c_str(), O_PATH | O_CLOEXEC));
  if (!folder) throw_errno("cannot open " + path.parent_path().string());
  sockaddr_un address{AF_UNIX};
  fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().string())
      .copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (attach(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw_errno("cannot use the socket " + path.string());
  return made;
}

bool is_readable(const Descriptor& socket, Duration patience) {
  pollfd state{socket.get(), POLLIN, 0};
  return poll(&state, 1, static_cast<int>(patience.count())) > 0;
}

}  // namespace

Link::Link(const fs::path& listener) : socket_(socket_at(listener, connect)) {}

void Link::send(const Json& head, std::string_view bytes) {
  std::string packed;
  Json::to_msgpack(head, packed);
  const std::lock_guard lock(sending_);
  write(fmt::format("{:0{}}{:0{}}{}", packed.size(), kSizeDigits, bytes.size(), kSizeDigits, packed));
  write(bytes);
}

Message Link::receive() {
  const auto read_size = [this] {
    const auto size = static_cast<size_t>(parse_integer(read(kSizeDigits)).value_or(-1));
    if (size > protocol::kMostCompileBytes) throw LinkClosed();
    return size;
  };
  const size_t head_size = read_size();
  const size_t bytes_size = read_size();
  Json head = Json::from_msgpack(read(head_size));
  return {std::move(head), read(bytes_size)};
}

bool Link::has_message(Duration patience) const { return is_readable(socket_, patience); }

void Link::close() { shutdown(socket_.get(), SHUT_RDWR); }

void Link::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) throw LinkClosed();
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

std::string Link::read(size_t size) {
  std::string bytes(size, '\0');
  for (size_t done = 0; done < size;) {
    const ssize_t count = recv(socket_.get(), bytes.data() + done, size - done, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) throw LinkClosed();
    done += std::max<ssize_t>(count, 0);
  }
  return bytes;
}

LinkListener::LinkListener(fs::path path) : path_(std::move(path)), socket_(socket_at(path_, bind)) {
  if (listen(socket_.get(), SOMAXCONN) != 0) throw_errno("cannot listen on " + path_.string());
}

LinkListener::~LinkListener() { unlink(path_.c_str()); }

std::unique_ptr<Link> LinkListener::accept(Duration patience) {
  if (!is_readable(socket_, patience)) return nullptr;
  Descriptor accepted(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  return accepted ? std::make_unique<Link>(std::move(accepted)) : nullptr;
}

}  // namespace weft::client::container
