#include <fmt/format.h>

#include "client/api/api.hpp"
#include "client/api/helper_program.hpp"
#include "client/command.hpp"
#include "client/display/console.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

int run_open(const Arguments& arguments) {
  Api api = Api::connect();
  std::string next;
  if (const auto run = arguments.value("RUN")) {
    const std::string path = fmt::format("/runs/{}", api.run_id(*run));
    api.get(path + "?limit=0");
    next = "?next=" + path;
  }
  // A browser's history and the list of processes see only a code that works once, never the token.
  const std::string code = api.post_repeatable("/logins").at("code").get<std::string>();
  const std::string url = fmt::format("{}/#/login/{}{}", api.url(), url_encode(code), next);
  if (arguments.has("json")) {
    print_json({{"url", url}});
  } else if (arguments.has("print") || !open_in_browser(url)) {
    Console().line(url);
    notice("open this address in a browser; it signs you in, once and within a minute");
  } else {
    notice("opened " + api.url() + " in your browser; `weft open --print` gives a link in its place");
  }
  return kExitPassed;
}

}  // namespace

Command open_command() {
  return {"open",
          "Open the dashboard in a browser, signed in",
          {{"RUN", "", "Go to this run: its id, or `last`"},
           {"--print", "", "Print the link and start no browser"},
           {"--json", "", "Print the link as JSON"}},
          {"weft open", "weft open last", "weft open --print"},
          run_open};
}

}  // namespace weft::client
