#pragma once

#include <string>

#include "client/init/steps.hpp"

namespace weft::client::init {

/// Writes the steps of a task for the one shell that a task has. Under bash, a step may call another shell.
class StepWriter {
 public:
  explicit StepWriter(CarriedTask& task);

  const std::string& shell() const { return shell_; }
  /// Fails on another system than the job's, and gives the job a copy of the source, as a fresh runner had.
  std::string first_script() const;
  Script script_of(const CarriedStep& step) const;

 private:
  enum class Family { posix, powershell, cmd, other };

  static Family family_of(const std::string& shell);
  std::string pasted(const Text& text, std::string_view special) const;
  std::string quoted(const Text& text) const;
  std::string fail_with(const std::string& message) const;
  std::string enter(const Text& folder) const;
  std::string assign(const std::string& name, const Text& value) const;
  std::string skip_unless(const Text& condition) const;
  std::string through_file(const CarriedStep& step) const;
  Script posix_body(const CarriedStep& step) const;

  const CarriedTask& task_;
  std::string shell_;
  Family family_;
  Text system_;  ///< a pattern for `uname -sm`
};

}  // namespace weft::client::init
