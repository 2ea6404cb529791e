#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/init/steps.hpp"
#include "matrix/dialects/texts.hpp"

namespace weft::client::init {

/// The variables of one leg of an Azure job, as far as they are known with no run. All of it throws NotCarried.
class PipelineVariables {
 public:
  /// `owners` go from the pipeline to the job. A later definition wins, and the leg's is the last.
  PipelineVariables(const std::vector<const Yaml*>& owners, const Values& leg);

  void set(const std::string& name, const std::string& value);
  /// As a step's environment has them: in upper case.
  const std::vector<std::string>& defined() const { return defined_; }

  /// Nothing where it is neither defined nor one of Azure's own.
  std::optional<std::string> value(const std::string& name, int depth = 0) const;
  /// With the value for each `$(name)` that is a variable. The others are the shell's.
  std::string with_macros(const std::string& text, int depth = 0) const;
  /// A `condition`, while nothing has failed.
  bool holds(std::string condition) const;

 private:
  std::map<std::string, std::string> values_;
  std::vector<std::string> defined_;
};

/// A name as a step's environment has it.
std::string exported_name(const std::string& name);
/// Whether Azure sets it, which it does for a run.
bool is_azures_own(const std::string& name);
/// Cut at each `$(name)`.
dialects::Pieces cut_at_macros(const std::string& text);

}  // namespace weft::client::init
