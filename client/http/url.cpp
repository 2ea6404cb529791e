#include "client/http/url.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v4.hpp>

#include "common/error.hpp"
#include "common/files.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace weft::client::http {
namespace {

std::string first_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (auto value = environment(name); value && !value->empty()) return *value;
  }
  return "";
}

bool in_network(const std::string& host, const std::string& network) {
  boost::system::error_code bad_host;
  boost::system::error_code bad_network;
  const auto address = boost::asio::ip::make_address_v4(host, bad_host);
  const auto range = boost::asio::ip::make_network_v4(network, bad_network);
  return !bad_host && !bad_network &&
         boost::asio::ip::network_v4(address, range.prefix_length()).canonical() == range.canonical();
}

bool is_exempt(const Url& url, std::string entry) {
  if (entry == "*" || entry == url.authority(true) || in_network(url.host, entry)) return true;
  entry.erase(0, entry.find_first_not_of("*."));
  return !entry.empty() && (url.host == entry || url.host.ends_with("." + entry));
}

}  // namespace

std::string Url::authority(bool always_port) const {
  const std::string name = host.find(':') == std::string::npos ? host : "[" + host + "]";
  return always_port || port != (tls ? 443 : 80) ? fmt::format("{}:{}", name, port) : name;
}

std::string Url::origin() const { return (tls ? "https://" : "http://") + authority(); }

bool Url::is_loopback() const {
  boost::system::error_code error;
  const auto address = boost::asio::ip::make_address(host, error);
  return error ? host == "localhost" : address.is_loopback();
}

Url parse_url(std::string_view text) {
  text = trim(text);
  const size_t scheme_end = text.find("://");
  const size_t at = text.rfind('@');
  const auto refuse = [shown = quote(at == std::string_view::npos ? text : text.substr(at))](std::string_view why) {
    return InputError(fmt::format("{} is not a usable URL: {}", shown, why));
  };
  const std::string scheme = scheme_end == std::string_view::npos ? "" : lower(text.substr(0, scheme_end));
  if (scheme != "http" && scheme != "https") throw refuse("start it with http:// or https://");
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte <= ' ' || byte == 0x7f; })) {
    throw refuse("remove its spaces and control characters");
  }
  Url url{.tls = scheme == "https", .port = scheme == "https" ? 443 : 80};
  text = text.substr(0, text.find('#')).substr(scheme_end + 3);
  std::string_view authority = text.substr(0, text.find_first_of("/?"));
  url.target = text.substr(authority.size());
  if (const size_t user_end = authority.rfind('@'); user_end != std::string_view::npos) {
    url.user = url_decode(authority.substr(0, user_end));
    authority.remove_prefix(user_end + 1);
  }
  if (const size_t colon = authority.rfind(':'); colon != std::string_view::npos && !authority.ends_with(']')) {
    const auto port = parse_integer(authority.substr(colon + 1));
    if (!port || *port < 1 || *port > 65535) throw refuse("give a port from 1 to 65535");
    url.port = static_cast<int>(*port);
    authority = authority.substr(0, colon);
  }
  if (authority.starts_with('[') && authority.ends_with(']')) authority = authority.substr(1, authority.size() - 2);
  if (authority.empty()) throw refuse("give a host");
  url.host = lower(authority);
  return url;
}

Url read_published_url(const fs::path& file) {
  Url url = parse_url(trim(decode_text_file(read_file(file, 4096))));
  const fs::path certificate = file.parent_path() / "certificate.pem";
  if (url.tls && fs::exists(certificate)) url.pinned_certificate = certificate.string();
  return url;
}

Url resolve_url(const Url& base, std::string_view location) {
  if (location.starts_with("//")) return parse_url((base.tls ? "https:" : "http:") + std::string(location));
  if (const size_t end = location.find_first_of(":/?#"); end != std::string_view::npos && location[end] == ':') {
    return parse_url(location);
  }
  std::string path = base.target.substr(0, base.target.find('?'));
  if (!location.starts_with('?')) path = path.empty() ? "/" : path.substr(0, path.rfind('/') + 1);
  return parse_url(base.origin() + (location.starts_with('/') ? "" : path) + std::string(location));
}

std::optional<Url> proxy_for(const Url& url) {
  // As in curl, HTTP_PROXY is not read: a CGI host sets it from a request's header.
  const std::string proxy = url.tls ? first_set({"https_proxy", "HTTPS_PROXY"}) : first_set({"http_proxy"});
  if (proxy.empty() || url.is_loopback() || !url.pinned_certificate.empty()) return std::nullopt;
  for (const auto& entry : split(first_set({"no_proxy", "NO_PROXY"}), ',')) {
    if (is_exempt(url, lower(trim(entry)))) return std::nullopt;
  }
  Url parsed = parse_url(proxy.find("://") == std::string::npos ? "http://" + proxy : proxy);
  if (parsed.tls)
    throw InputError("the proxy " + parsed.origin() +
                     " needs TLS, which weft does not speak to a proxy; use its http:// address");
  return parsed;
}

}  // namespace weft::client::http
