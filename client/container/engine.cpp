#include "client/container/engine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "client/api/checkout.hpp"
#include "client/api/helper_program.hpp"
#include "common/error.hpp"
#include "common/search_path.hpp"
#include "common/text.hpp"

namespace weft::client::container {
namespace {

std::optional<std::string> option_value(const Engine::Arguments& options, const std::string& name) {
  for (size_t at = 0; at < options.size(); ++at) {
    if (options[at].starts_with(name + "=")) return options[at].substr(name.size() + 1);
    if (options[at] == name && at + 1 < options.size()) return options[at + 1];
  }
  return std::nullopt;
}

// Podman would search other registries, or ask.
std::string as_docker_reads(const std::string& image) {
  const std::string first = image.substr(0, image.find('/'));
  const bool names_registry =
      first != image && (first == "localhost" || first.find_first_of(".:") != std::string::npos);
  return names_registry ? image : "docker.io/" + image;
}

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  std::string field = "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

Engine Engine::find() {
  const std::string chosen = environment("WEFT_CONTAINER_ENGINE").value_or("");
  std::vector<std::string> reasons;
  for (const std::string& program : chosen.empty() ? Arguments{"docker", "podman"} : Arguments{chosen}) {
    // Some systems install Podman under Docker's name.
    if (const auto version = program_output(program, {"version"}))
      return Engine(program, version->find("Podman") != std::string::npos);
    reasons.push_back(fmt::format(fmt::runtime(find_on_path(program) ? "`{} version` fails" : "{} is not installed"),
                                  display_text(program)));
  }
  throw InputError(fmt::format("`container` needs Docker or Podman on the runner, but {}", join(reasons, " and ")));
}

std::optional<Image> Engine::inspect(const std::string& image) const {
  const auto text = program_output(program_, {"image", "inspect", image});
  if (!text) return std::nullopt;
  const Json facts = parse_json(*text, "the image's description").at(0);
  std::string id = facts.at("Id");
  if (!id.starts_with("sha256:")) id = "sha256:" + id;
  auto names = member_or<Arguments>(facts, "RepoDigests", {});
  std::ranges::sort(names);
  const auto pulled = std::ranges::find_if(names, [](const auto& name) { return !name.starts_with("localhost/"); });
  if (image.find('@') != std::string::npos) return Image{id, image};
  return pulled == names.end() ? Image{id, id, true} : Image{id, *pulled};
}

Engine::Arguments Engine::pull_command(const Container& container) const {
  Arguments command{program_, "pull", "--quiet"};
  if (const auto platform = option_value(container.options, "--platform")) command.push_back("--platform=" + *platform);
  command.push_back(is_podman_ ? as_docker_reads(container.image) : container.image);
  return command;
}

Engine::Arguments Engine::run_command(const Container& container, const Layout& layout, const Arguments& own) const {
  // SELinux would keep the job from the runner's folders.
  Arguments command{program_, "run", "--rm", "--user=0:0", "--security-opt=label=disable"};
  for (const fs::path& folder : layout.folders) command.push_back(mount_option(folder, folder));
  // Podman 4 takes --gpus and does nothing.
  const bool names_gpus = option_value(container.options, "--gpus").has_value();
  if (is_podman_ && (layout.gpus || names_gpus)) command.emplace_back("--device=nvidia.com/gpu=all");
  if (!is_podman_ && layout.gpus && !names_gpus) command.emplace_back("--gpus=all");
  command.insert(command.end(), own.begin(), own.end());
  command.insert(command.end(), container.options.begin(), container.options.end());
  return command;
}

void Engine::remove(const std::string& name) const {
  program_output(program_, {"kill", name});
  program_output(program_, {"rm", "--force", name});
}

std::string mount_option(const fs::path& source, const fs::path& target, bool read_only) {
  return fmt::format("--mount=type=bind,{},{}{}", csv_field("src=" + source.string()),
                     csv_field("dst=" + target.string()), read_only ? ",readonly" : "");
}

std::vector<fs::path> job_folders(const fs::path& session_folder, const fs::path& source) {
  std::vector<fs::path> wanted{session_folder};
  if (const auto root = checkout_root(source)) {
    wanted.push_back(*root);
    // A linked work tree has its history elsewhere.
    if (const auto common = git_output(*root, {"rev-parse", "--git-common-dir"}))
      wanted.push_back(*root / trim(*common));
  }
  wanted.push_back(source);
  std::vector<fs::path> folders;
  for (fs::path folder : wanted) {
    folder = (folder / "").lexically_normal().parent_path();
    if (std::ranges::none_of(folders, [&](const fs::path& outer) { return lies_in(folder, outer); }))
      folders.push_back(folder);
  }
  return folders;
}

}  // namespace weft::client::container
