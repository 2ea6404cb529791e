// Boost.Process 1.81 uses these two without including them.
#include <boost/optional.hpp>
#include <boost/type_traits.hpp>

#define BOOST_PROCESS_USE_STD_FS
#include <boost/asio/io_context.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/impl/environment.ipp>  // 1.81 leaves it out of its header-only build
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/start_dir.hpp>
#include <map>

#include "client/api/helper_program.hpp"
#include "common/search_path.hpp"

namespace weft::client {

int run_shell(const Values& variables, const fs::path& directory) {
  namespace process = boost::process::v2;
  std::map<std::string, std::string> last_values;
  for (const auto& [name, value] : variables) last_values[name] = value;
  std::vector<std::string> lines;
  lines.reserve(last_values.size());
  for (const auto& [name, value] : last_values) lines.push_back(name + '=' + value);
  const auto bash = find_on_path("bash");
  // A user's own start-up file would change the job's variables.
  const auto arguments = bash ? std::vector<std::string>{"--norc"} : std::vector<std::string>();
  boost::asio::io_context context;
  process::process shell(context, bash.value_or("/bin/sh"), arguments, process::process_environment(lines),
                         process::process_start_dir(directory));
  return shell.wait();
}

}  // namespace weft::client
