#pragma once

#include <cstddef>

/// The compile store's part of the agent protocol, under /agent/jobs/{job}/{attempt}/compiles/{key}. The daemon
/// picks the scope from the job's run. A holder is a number that the agent chooses for each compile.
///
///   GET     ?holder=N   200 with the bytes; 204 where it is missing, and N now holds the claim; 202 where another does
///   PUT     ?sha256=    stores the body, and ends any claim
///   PUT     /claim?holder=N   renews it
///   DELETE  /claim?holder=N   gives it up
namespace weft::protocol {

/// On a 200: the digest of the body.
constexpr const char* kCompileDigestHeader = "Weft-Sha256";
constexpr int kCompileMissing = 204;
constexpr int kCompileClaimed = 202;
constexpr size_t kMostCompileBytes = 128 << 20;

}  // namespace weft::protocol
