#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/files.hpp"
#include "common/work.hpp"

namespace weft::client::container {

/// Where this program is in a container.
constexpr const char* kOwnFolder = "/opt/weft/bin";

struct Image {
  std::string id;         ///< "sha256:..." of its content
  std::string pinned;     ///< NAME@DIGEST, by which another machine gets the same; the id where it has no such name
  bool is_local = false;  ///< it was made on this machine, and no registry has it

  std::string digest() const { return pinned.substr(pinned.find('@') + 1); }
};

/// What a job's container gets of the runner.
struct Layout {
  std::vector<fs::path> folders;  ///< mounted under their own names
  bool gpus = false;
};

/// The command line of Docker or Podman.
class Engine {
 public:
  using Arguments = std::vector<std::string>;

  explicit Engine(std::string program, bool is_podman = false) : program_(std::move(program)), is_podman_(is_podman) {}
  /// The program that WEFT_CONTAINER_ENGINE names; else docker, if its daemon answers; else podman.
  /// Throws InputError where there is none.
  static Engine find();

  /// Nothing where this machine does not have it.
  std::optional<Image> inspect(const std::string& image) const;
  Arguments pull_command(const Container& container) const;
  /// Up to the image. `own` are weft's options, which come before the spec's.
  Arguments run_command(const Container& container, const Layout& layout, const Arguments& own) const;
  void remove(const std::string& name) const;

 private:
  std::string program_;
  bool is_podman_;
};

/// The option that mounts a file or folder, whatever its name holds.
std::string mount_option(const fs::path& source, const fs::path& target, bool read_only = false);

/// The folders that a job needs: its session's, and the whole checkout that its source is in.
std::vector<fs::path> job_folders(const fs::path& session_folder, const fs::path& source);

}  // namespace weft::client::container
