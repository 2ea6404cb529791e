#pragma once

#include <memory>

namespace weft::check {

/// While it lives, this thread's locale is UTF-8: libarchive drops a name that the locale cannot spell.
class Utf8Names {
 public:
  Utf8Names();

 private:
  std::shared_ptr<void> restore_;
};

}  // namespace weft::check
