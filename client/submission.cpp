#include "client/submission.hpp"

#include <fmt/format.h>

#include <iostream>

#include "client/ci_environment.hpp"
#include "client/matrix_files.hpp"
#include "common/text.hpp"
#include "matrix/dialects/dialect.hpp"
#include "matrix/planning/output_names.hpp"
#include "matrix/spec/spec.hpp"

namespace weft::client {
namespace {

constexpr size_t kMaxSubmittedBytes = 32 << 20;
constexpr size_t kMaxRecipeBytes = 1 << 20;

fs::path find_spec(const fs::path& given) {
  std::error_code ignored;
  if (!fs::is_directory(given, ignored)) return given;
  for (const char* name : {"weft.yml", "weft.yaml"}) {
    if (fs::exists(given / name, ignored)) return (given / name).lexically_normal();
  }
  throw InputError(fmt::format("there is no weft.yml in {}; name a spec, or write one with `weft init`",
                               given == "." ? "this folder" : quote(given.string())));
}

std::string read_spec_from_stdin() {
  std::string bytes;
  std::string block(1 << 16, '\0');
  while (std::cin.read(block.data(), static_cast<std::streamsize>(block.size())) || std::cin.gcount() > 0) {
    bytes.append(block, 0, std::cin.gcount());
    if (bytes.size() > kMaxSubmittedBytes) throw InputError("the spec on standard input is past the limit of 32 MiB");
  }
  return bytes;
}

void add_imported_files(const Yaml& document, LocalSubmission& local) {
  for (const Yaml* from : matrix::imports_of(document)) {
    const std::vector<std::string> paths = dialects::named_paths(*from);
    for (const std::string& path : paths) {
      if (std::error_code ignored; fs::exists(local.folder / path, ignored)) continue;
      throw InputError(
          from->place,
          fmt::format("`from` names {}, which does not exist; paths start at the spec's folder", quote(path)));
    }
    read_matrix_files(paths, local.folder, local.submission.files);
  }
  for (const std::string& path : matrix::recipes_of(document)) {
    if (std::error_code ignored; !fs::is_regular_file(local.folder / path, ignored)) continue;
    local.submission.files[path] = decode_text_file(read_file(local.folder / path, kMaxRecipeBytes));
  }
}

Json read_event(const std::string& given) {
  const bool inline_json = trim(given).starts_with('{') || trim(given).starts_with('[');
  const std::string text =
      inline_json ? given : decode_text_file(read_file(given.substr(given.starts_with('@') ? 1 : 0)));
  Json event = parse_json(text, "--event");
  if (!event.is_object())
    throw InputError(R"(--event must be an object, such as {"title": "Fix the docs [doc-only]"})");
  return event;
}

}  // namespace

std::vector<Option> submission_options() {
  return {{"SPEC", "", "The spec, its folder, or - for standard input (default: weft.yml)"},
          {"-p,--param", "K=V", "A parameter's value", true},
          {"--where", "AXIS=V", "Only the jobs with this value, and what they need; task=NAME picks a task", true},
          {"--pool", "POOL", "Use this pool for every job"},
          {"--force", "", "Take jobs that fit no pool too"},
          {"--event", "JSON", "What expressions see as `event`: an object, or a file that holds one"}};
}

LocalSubmission read_submission(const Arguments& arguments) {
  return read_submission(arguments, arguments.value("SPEC").value_or("."));
}

LocalSubmission read_submission(const Arguments& arguments, const fs::path& spec) {
  LocalSubmission local;
  matrix::Submission& submission = local.submission;
  const fs::path file = spec == "-" ? spec : find_spec(spec);
  const std::string bytes = spec == "-" ? read_spec_from_stdin() : read_file(file, kMaxSubmittedBytes);
  submission.spec_name = spec == "-" ? "stdin" : display_text(file.generic_string());
  local.folder = fs::absolute(file).parent_path().lexically_normal();
  // Parsed here too because JSON cannot carry a bad byte to the daemon, which would then read other text.
  add_imported_files(parse_yaml(bytes, submission.spec_name), local);
  submission.spec = decode_text_file(bytes);
  submission.params = arguments.pairs("param");
  submission.where = arguments.pairs("where");
  submission.pool = arguments.value("pool").value_or("");
  submission.force = arguments.has("force");
  submission.event = arguments.has("event") ? read_event(*arguments.value("event")) : event_from_environment();
  return local;
}

}  // namespace weft::client
