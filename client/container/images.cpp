#include "client/container/images.hpp"

#include <fmt/format.h>

#include "common/error.hpp"
#include "common/platform_name.hpp"
#include "common/text.hpp"

namespace weft::client::container {

const Engine& Images::engine() {
  if (!platform_name().starts_with("linux")) throw InputError("`container` needs a runner with Linux");
  if (!engine_) engine_ = Engine::find();
  return *engine_;
}

std::variant<Image, protocol::Report> Images::get(const Container& container, const Values& variables,
                                                  const agent::Preparer& preparer) {
  const Engine::Arguments pull = engine().pull_command(container);
  if (const auto known = pulled_.find(pull); known != pulled_.end()) return known->second;
  const std::optional<Image> before = engine().inspect(container.image);
  const bool cannot_change = container.image.find("sha256:") != std::string::npos;
  if (before && (before->is_local || cannot_change)) return pulled_[pull] = *before;

  protocol::Report report = preparer.run({.commands = {{.name = "pull", .arguments = pull}}, .variables = variables});
  if (report.state == State::passed) {
    const std::optional<Image> image = engine().inspect(pull.back());
    if (!image) throw InputError(fmt::format("the image {} is gone after its pull", quote(container.image)));
    return pulled_[pull] = *image;
  }
  if (report.state != State::failed || report.cause == Cause::session_cap) return report;
  if (before) {
    preparer.warn(fmt::format("the image {} could not be pulled, so the runner's own copy is used: {}",
                              quote(container.image), report.evidence));
    return pulled_[pull] = *before;
  }
  report.evidence = fmt::format("the image {} could not be pulled: {}", quote(container.image), report.evidence);
  if (report.cause == Cause::unknown)
    report.advice = "Check the image's name and tag. For a private one, the runner must be logged in to its registry.";
  return report;
}

}  // namespace weft::client::container
