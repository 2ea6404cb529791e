#pragma once

#include <map>
#include <optional>
#include <variant>

#include "client/agent/stage.hpp"
#include "client/container/engine.hpp"

namespace weft::client::container {

/// The images of one session. Each is pulled once, so its jobs agree even where a tag moves meanwhile.
class Images {
 public:
  /// The image, or the report of the pull that did not pass. `variables` are those that the engine may see.
  std::variant<Image, protocol::Report> get(const Container& container, const Values& variables,
                                            const agent::Preparer& preparer);
  /// Throws InputError where the runner has none.
  const Engine& engine();

 private:
  std::optional<Engine> engine_;
  std::map<Engine::Arguments, Image> pulled_;
};

}  // namespace weft::client::container
