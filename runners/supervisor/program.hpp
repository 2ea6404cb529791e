#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/files.hpp"
#include "common/work.hpp"

namespace weft::supervisor {

struct Program {
  /// The first is looked up in the PATH of `environment`.
  std::vector<std::string> arguments;
  /// All of it; see job_environment. Of two entries with one name, the later counts.
  Values environment;
  /// Empty for this process's own.
  fs::path directory;
  /// Otherwise standard input is empty.
  bool inherit_input = false;
};

/// This process's variables.
Values own_environment();

/// This process's variables without weft's credentials and without those named in `removed`.
Values job_environment(const std::vector<std::string>& removed = {});

/// What to mask: the values of the `named` variables, and long ones of *_TOKEN, *_SECRET, *_PASSWORD and the like.
std::vector<std::string> secret_values(const Values& environment, const std::vector<std::string>& named = {});

/// The arguments that run `script` in a task's `shell`. Its file, where one is needed, is `file_stem` plus an
/// extension.
std::vector<std::string> shell_arguments(std::string_view shell, std::string_view script, const fs::path& file_stem);

}  // namespace weft::supervisor
