#pragma once

#include <string>
#include <string_view>

/// What a step can tell GitHub Actions and Azure Pipelines. A function that gives workflow commands to print gives
/// whole lines, and nothing where neither provider runs this program.
namespace weft::client::workflows {

bool under_github();
bool under_azure();

/// For later jobs.
void set_output(const std::string& name, const std::string& value);
/// For the later steps of the action or the template.
void set_variable(const std::string& name, const std::string& value);

/// Adds to the step's summary. One that cannot be written is no error.
std::string add_to_summary(std::string_view markdown);

enum class Level { warning, error };

/// It stands at the first line that `message` names of a file in the checkout, if there is one.
std::string annotation(Level level, const std::string& title, const std::string& message);

/// The log between these two is folded under `title`.
std::string begin_fold(const std::string& title);
std::string end_fold();

/// Text that quotes a log, made safe to print after words of weft's own: both providers obey some commands anywhere in
/// a line.
std::string without_commands(std::string text);

}  // namespace weft::client::workflows
