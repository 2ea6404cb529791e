# zlib and bzip2 for libarchive. bzip2 has no CMake build, and zlib's needs files that Debian's source leaves out.
cmake_minimum_required(VERSION 3.25)
project(compression C)

file(GLOB zlib_sources "${ZLIB}/*.c")
list(FILTER zlib_sources EXCLUDE REGEX "/gz[a-z]*\\.c$")
add_library(z ${zlib_sources})
# Otherwise zlib 1.2 takes macOS for the classic system, and defines fdopen away.
target_compile_definitions(z PRIVATE $<$<PLATFORM_ID:Darwin>:fdopen=fdopen>)

set(bzip2_sources blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c)
list(TRANSFORM bzip2_sources PREPEND "${BZIP2}/")
add_library(bz2 ${bzip2_sources})

install(TARGETS z bz2)
install(FILES "${ZLIB}/zlib.h" "${ZLIB}/zconf.h" "${BZIP2}/bzlib.h" TYPE INCLUDE)
