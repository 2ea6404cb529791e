#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/files.hpp"
#include "common/work.hpp"

/// What the agent needs of the operating system.
namespace weft::client::agent {

std::string host_name();
/// The processors and memory that this process may use, and the machine's NVIDIA GPUs.
Resources runner_resources();
/// This program's file; empty where that cannot be told.
fs::path own_program();
/// When anything about the file last changed. Unlike its time of modification, no copy or archive can set this back.
Time changed_at(const fs::path& file);

/// Reads a credential and wipes it, so that no job finds it in this process's environment. Before any thread starts.
std::string take_variable(const std::string& name);

/// Keeps other agents of this machine from a folder, and leaves no file in it.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder);
  FolderLock(const FolderLock&) = delete;
  ~FolderLock();

  /// False while another has it.
  bool try_lock() const;

 private:
  [[maybe_unused]] int descriptor_ = -1;
};

/// From now on SIGTERM, SIGINT and SIGHUP call `asked` on a thread of its own, once, and a closed pipe ends nothing.
void on_termination(std::function<void()> asked);

}  // namespace weft::client::agent
