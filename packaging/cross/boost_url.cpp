// A cross build has only Boost's headers, which hold this library's sources too.
#include <boost/url/src.hpp>
