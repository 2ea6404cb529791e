#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "runners/check/utf8_names.hpp"

namespace weft::check {

Utf8Names::Utf8Names() {
  // Null on a system without that locale, and `uselocale` then changes nothing.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  restore_ = std::shared_ptr<void>(nullptr, [before = uselocale(utf8)](void*) { uselocale(before); });
}

}  // namespace weft::check
