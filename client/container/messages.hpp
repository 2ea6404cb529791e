#pragma once

#include "client/agent/stage.hpp"

/// What an agent and the weft in its container say. They are the same program, so there are no versions.
///
///   inside: {variables, resources}                              once
///   agent:  {stage}, or {shell: {variables, directory}}         then {cancel}, at any time
///   inside: {output} with bytes, {command}, {sample}, {warning}  and last {result} or {error}
namespace weft::client::container {

/// Without its callbacks and its store.
Json stage_to_json(const agent::Stage& stage);
/// `open_store` stands in for the stage's own, where it had one.
agent::Stage stage_from_json(const Json& object, const agent::OpenStore& open_store);

Json result_to_json(const agent::StageResult& result);
agent::StageResult result_from_json(const Json& object);

}  // namespace weft::client::container
