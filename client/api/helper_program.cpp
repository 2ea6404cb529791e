#include "client/api/helper_program.hpp"

// Boost.Process 1.81 uses these two without including them.
#include <boost/optional.hpp>
#include <boost/type_traits.hpp>

#define BOOST_PROCESS_USE_STD_FS
#include <boost/asio/io_context.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/readable_pipe.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>

#include "common/files.hpp"
#include "common/search_path.hpp"

namespace weft::client {

namespace process = boost::process::v2;

std::optional<std::string> program_output(const std::string& program, const std::vector<std::string>& arguments) {
  const auto path = find_on_path(program);
  if (!path) return std::nullopt;
  boost::asio::io_context context;
  boost::asio::readable_pipe pipe(context);
  process::process child(context, *path, arguments, process::process_stdio{nullptr, pipe, nullptr});
  std::string output;
  boost::system::error_code end;
  boost::asio::read(pipe, boost::asio::dynamic_buffer(output), end);
  child.wait(end);
  return child.native_exit_code() == 0 ? std::optional(output) : std::nullopt;
}

bool open_in_browser(const std::string& url) {
  const auto is_set = [](const char* variable) { return !environment(variable).value_or("").empty(); };
  std::vector<std::string> openers;
  if (is_set("BROWSER")) openers.push_back(*environment("BROWSER"));
  if (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")) openers.emplace_back("xdg-open");
  if (fs::exists("/System/Library/CoreServices")) openers.emplace_back("open");
  if (is_set("WINDIR")) openers.emplace_back("explorer");
  for (const auto& opener : openers) {
    const auto path = find_on_path(opener);
    if (!path) continue;
    boost::asio::io_context context;
    process::process(context, *path, {url}, process::process_stdio{nullptr, nullptr, nullptr}).detach();
    return true;
  }
  return false;
}

}  // namespace weft::client
