#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/work.hpp"

/// How `weft launch` reaches the job that it runs in. Only Linux has these ways.
namespace weft::launcher {

/// While it lives, a launcher below this process finds these variables although its environment was cleared.
class JobBeacon {
 public:
  /// Keeps those of the job's variables that a launcher reads.
  explicit JobBeacon(const Values& variables);
  JobBeacon(const JobBeacon&) = delete;
  ~JobBeacon();

 private:
  int descriptor_ = -1;
};

/// In a cleared environment, sets the variables of the nearest JobBeacon above this process.
void adopt_job_variables();

/// Sets a variable of this process, or with no value removes it.
void change_variable(const std::string& name, const char* value);
std::vector<std::string> variable_names();

/// This process's id in /proc.
int64_t own_process();

/// A connection to a port of this machine. Each call throws where it fails.
class DeskLink {
 public:
  explicit DeskLink(int port);
  DeskLink(const DeskLink&) = delete;
  ~DeskLink();

  /// Sends a message and waits for the answer.
  std::string ask(std::string_view message) const;

 private:
  int descriptor_ = -1;
};

}  // namespace weft::launcher
