#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "common/files.hpp"
#include "common/text.hpp"
#include "runners/launcher/desk_messages.hpp"
#include "runners/launcher/job_link.hpp"

extern char** environ;

namespace weft::launcher {
namespace {

// A file in memory, which only the agent's own user can open through /proc, and which goes with the agent.
constexpr const char* kBeaconName = "weft-job";

std::optional<fs::path> beacon_of(int64_t process) {
  std::error_code error;
  for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", process), error); entry != fs::directory_iterator();
       entry.increment(error)) {
    if (fs::read_symlink(entry->path(), error).string().starts_with(fmt::format("/memfd:{} ", kBeaconName)))
      return entry->path();
  }
  return std::nullopt;
}

std::optional<fs::path> nearest_beacon() {
  for (int64_t process = own_process(); process > 0;) {
    std::string status;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), status, '\0');
    const size_t name_end = status.rfind(") ");
    if (name_end == std::string::npos) break;
    if (status.starts_with(fmt::format("{} (weft", process))) {
      if (auto beacon = beacon_of(process)) return beacon;
    }
    process = parse_integer(split(status.substr(name_end + 2), ' ').at(1)).value_or(0);
  }
  return std::nullopt;
}

std::string receive_exactly(int descriptor, size_t size) {
  std::string bytes(size, '\0');
  for (size_t done = 0; done < size;) {
    const ssize_t count = recv(descriptor, bytes.data() + done, size - done, 0);
    if (count == 0) throw std::runtime_error("the job's agent closed the connection");
    if (count < 0 && errno != EINTR) throw_errno("cannot hear the job's agent");
    done += std::max<ssize_t>(count, 0);
  }
  return bytes;
}

}  // namespace

JobBeacon::JobBeacon(const Values& variables) : descriptor_(memfd_create(kBeaconName, MFD_CLOEXEC)) {
  std::string text;
  for (const auto& [name, value] : variables) {
    if (is_one_of(name, {"WEFT_JOB_ID", "WEFT_COSTS", "WEFT_PROFILE", kDeskVariable, "CCACHE_BASEDIR"}))
      text += fmt::format("{}={}", name, value) + '\0';
  }
  std::ignore = write(descriptor_, text.data(), text.size());
}

JobBeacon::~JobBeacon() { close(descriptor_); }

void adopt_job_variables() {
  if (environment("WEFT_JOB_ID")) return;
  const auto beacon = nearest_beacon();
  if (!beacon) return;
  Values variables;
  for (const auto& entry : split(read_file(*beacon), '\0')) {
    const size_t equals = entry.find('=');
    if (equals != std::string::npos) variables.emplace_back(entry.substr(0, equals), entry.substr(equals + 1));
  }
  // Of two entries with one name the later counts, and this process's own before both.
  for (auto entry = variables.rbegin(); entry != variables.rend(); ++entry)
    setenv(entry->first.c_str(), entry->second.c_str(), 0);
}

void change_variable(const std::string& name, const char* value) {
  if (value == nullptr) {
    unsetenv(name.c_str());
  } else {
    setenv(name.c_str(), value, 1);
  }
}

std::vector<std::string> variable_names() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    names.emplace_back(text.substr(0, text.find('=')));
  }
  return names;
}

int64_t own_process() {
  std::error_code missing;
  return parse_integer(fs::read_symlink("/proc/self", missing).string()).value_or(0);
}

DeskLink::DeskLink(int port) : descriptor_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  if (connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return;
  const int reason = errno;
  close(descriptor_);
  errno = reason;
  throw_errno("cannot reach the job's agent");
}

DeskLink::~DeskLink() { close(descriptor_); }

std::string DeskLink::ask(std::string_view message) const {
  const std::string framed = fmt::format("{:0{}}{}", message.size(), kSizeDigits, message);
  for (std::string_view rest = framed; !rest.empty();) {
    const ssize_t count = send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) throw_errno("cannot reach the job's agent");
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return receive_exactly(descriptor_, parse_integer(receive_exactly(descriptor_, kSizeDigits)).value_or(0));
}

}  // namespace weft::launcher
