// The dashboard's files. They hold no data, so anyone may have them.
#include <string_view>

#include "daemon/api/route_list.hpp"

namespace weft::embedded {
std::string_view dashboard_page();
std::string_view dashboard_script();
std::string_view dashboard_style();
std::string_view dashboard_icon();
}  // namespace weft::embedded

namespace weft::daemon {
namespace {

// Trusted Types with no policy makes the browser refuse any text that a script would turn into markup.
constexpr const char* kDashboardPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

Route dashboard_file(std::string path, const char* type, std::string_view bytes) {
  const bool is_asset = path != "/";
  return {"GET", std::move(path), Scope::anyone, [=](Call& call) {
            // The page names its assets by their digest, in `v`.
            const bool lasting = is_asset && call.query("v");
            return Response{.headers = {{"Content-Type", type},
                                        {"Content-Security-Policy", kDashboardPolicy},
                                        {"Referrer-Policy", "no-referrer"},
                                        {"Cache-Control", lasting ? "max-age=31536000, immutable" : "no-cache"}},
                            .body = std::string(bytes)};
          }};
}

}  // namespace

void add_dashboard_routes(Routes& routes, Services& /*services*/) {
  using namespace embedded;
  routes.push_back(dashboard_file("/", "text/html; charset=utf-8", dashboard_page()));
  routes.push_back(dashboard_file("/assets/dashboard.js", "text/javascript; charset=utf-8", dashboard_script()));
  routes.push_back(dashboard_file("/assets/dashboard.css", "text/css; charset=utf-8", dashboard_style()));
  routes.push_back(dashboard_file("/assets/icon.svg", "image/svg+xml", dashboard_icon()));
}

}  // namespace weft::daemon
