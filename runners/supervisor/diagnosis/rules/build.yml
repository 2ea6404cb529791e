# Failures of the project itself: checks of its output, linters, linkers, tests and compilers.
rules:
  - name: output-refused
    cause: output-validation
    priority: 65
    advice: >-
      conda-forge does not know this output for this feedstock. Register it through conda-forge/admin-requests, then
      rerun the upload.
    match:
      - 'outputs marked as False are not allowed'
      - '(?i)output \S+ not allowed for \S*feedstock|output validation failed|failed output validation'
  - name: package-check
    cause: output-validation
    priority: 65
    match:
      - 'OverLinkingError|OverDependingError|RunPathError|Overlinking against: |Overdepending against: |overlinking check failed'
      - 'ERROR \(\S+\): .*(?:Needed DSO|not found in|not in reqs/run)'
      - '(?i)failed package content tests|package content tests? failed'
      - 'No license files were copied|License file not found|license file.* not found|License file given in about/license_file'
      - 'not in list of allowed outputs|Package validation failed'
      - 'auditwheel: error: cannot repair|Cannot repair wheel|DelocationError'
      - 'InvalidDistribution|`long_description` has syntax errors'
      - 'Installed \(but unpackaged\) file\(s\) found|dh_missing: error'
      - 'because a pure Python wheel was generated|^FileNotFoundError: Unable to find library: '
      - '^ERROR:delocate\.libsana:.* not found'
  # It also fails when the tool itself is broken, so a known reason outranks it.
  - name: repair-command
    cause: output-validation
    priority: 14
    match: 'Command .*auditwheel repair .* failed with code|Command .*delocate-wheel .* failed with code|Command .*delvewheel repair .* failed with code'

  # These have the form of a compiler's error.
  - name: linter-as-compiler
    cause: lint
    within: compile-error
    priority: 60
    match:
      - 'error: code should be clang-formatted'
      - ': error: .* \[(?:bugprone|cert|clang-analyzer|cppcoreguidelines|google|hicpp|misc|modernize|performance|readability)-\S+,-warnings-as-errors\]'
      - '\.pyi?:\d+(?::\d+)?: error: .*  \[[a-z-]+\] *$'
      - '`-D clippy::\S+` implied by|#\[deny\(clippy::'
  - name: linter
    cause: lint
    priority: 28
    match:
      - '^\S.*\.\.\.Failed *$'
      - '^would reformat |^Would reformat: |files? would be reformatted|Imports are incorrectly sorted'
      - '^Diff in \S+(?: at line |:)\d+|Code style issues found in'
      - '^Found \d+ errors? in \d+ files? \(checked |^\[\*\] \d+ fixable with the|Your code has been rated at'
      - '^Total errors found: [1-9]|\d+ problems? \([1-9]\d* errors?, \d+ warning|files? inspected, [1-9]\d* offense'
      - '\^-*\^? SC\d{4} \(\w+\): .*(?:Double quote)|shellcheck\.net/wiki/SC|has some lint:'
      - '^<replacement offset=\W\d+\W length='

  - name: binary-too-large
    cause: link-error
    priority: 61
    advice: >-
      The binary has outgrown what the linker can address. Build for fewer CUDA architectures (`weft advise arch`),
      compress the fatbin, or split the library.
    match:
      - 'relocation truncated to fit|relocation overflow'
      - 'relocation \w+ (?:is )?out of range|ARM64 branch out of range|B/BL out of range'
      - 'error LNK1248|error LNK1189|error LNK1140'
      - 'failed to convert GOTPCREL relocation|PC-relative offset overflow'
  - name: linker
    cause: link-error
    priority: 60
    match:
      - 'undefined reference to |multiple definition of |DSO missing from command line'
      - '^Undefined symbols for architecture|^ld: Undefined symbols|^duplicate symbol \S+ in|^ld: \d+ duplicate symbol'
      - '\b(?:ld|ld\.\w+|ld64\.lld|lld|lld-link|wasm-ld|mold)(?:\.exe)?: (?:fatal )?error: '
      - '\bld(?:\.\w+)?: cannot find |\bld(?:\.\w+)?: cannot open |^mold: fatal: '
      - '^ld: (?:library|framework) (?:\S+ )?not found|^ld: symbol\(s\) not found|^ld: building for |^ld: Assertion failed|^ld: unknown option'
      - 'can not be used when making a |error adding symbols|final link failed|will not fit in region'
      - '\berror LNK\d{4}'
      - '^nvlink (?:error|fatal)'
      - 'lto-wrapper failed|lto1: fatal error|error C1047'
      - 'error: linking with \S+ failed|error: linker \S+ not found'
      - '^ld: file too small|^ld: in .*building for |: error: nvlink command failed'
      - 'collect2(?:\.exe)?: fatal error: cannot find |invalid linker name in argument'
  - name: link-command
    cause: link-error
    priority: 58
    match:
      - 'ld returned \d+ exit status'
      - 'linker command failed'
      - '^ERROR: .* Linking \S+ failed'
      - 'link\.exe\W* failed with exit'
      - '(?i)error MSB6006: \W*link\.exe'

  # MSVC's GoogleTest writes a failed check in the form of a compiler's error.
  - name: check-failed
    cause: test-failure
    priority: 59
    match:
      - '^\S+:\d+: Failure *$|^unknown file: Failure'
      - '\(\d+\): error: (?:Expected|Value of|Failed|The difference between)|^unknown file: error: '
      - '^\S+[:(]\d+\)?: FAILED:'
      - '[:(]\d+\)?: (?:FATAL )?ERROR: (?:CHECK|REQUIRE|test case)'
      - '\(\d+\): (?:fatal )?error: in "'
  - name: tests-failed
    cause: test-failure
    priority: 59
    match:
      - '^The following tests FAILED|^Errors while running CTest|% tests passed, [1-9]\d* tests failed'
      - '^\d+ FAILED TESTS?\b|^\[  FAILED  \] \d+ test'
      - '^=* ?[1-9]\d* failed(?:, \d+ \w+)* in \d|^=+ FAILURES =+ *$|Interrupted: \d+ errors? during collection'
      - '^FAILED \((?:failures|errors)=|^FAIL: \S+'
      - '^test result: FAILED|^error: test failed, to rerun'
      - '^test cases: .*\b[1-9]\d* failed|^\[doctest\] Status: FAILURE|failures? (?:is|are) detected in the test module'
      - '^# FAIL: +[1-9]|^Summary of Failures:|^Failed Tests \(\d+\)|^Result: FAIL'
      - '^//\S+ +FAILED in |^//\S+ +TIMEOUT in '
      - 'There are test failures|There were failing tests|^Failed! +- Failed:'
      - '^Tests: +[1-9]\d* failed|^\*\* TEST FAILED'
      - '^TESTS FAILED: |Tests failed for \S+ - moving package|failed to run test\b|\x97 Test failed'
      - 'crashed while running |^Fatal Python error: (?:Segmentation|Aborted|Illegal|Bus)'
      - '^(?:==\d+==)?(?:ERROR|WARNING): (?:Address|Leak|Thread|Memory)Sanitizer: '
      - '^=* ?(?:\d+ \w+, )*[1-9]\d* errors? in \d[\d.]*s\b|Failed: Timeout \(?>\d'
      - '^(?:\[ERROR\] )?Tests run: \d+, Failures: (?:[1-9]|\d+, Errors: [1-9])|^Totals: \d+ passed, [1-9]\d* failed'
      - '^\d+/\d+ .* FAIL +[\d.]+s +\(?exit status|^\d+/\d+ .* TIMEOUT +[\d.]+s '
      - '^error: test run failed|^Error: Test failures|Some tests did not pass: |^== Tests result: FAILURE'
      - '^\*\*\*Test Failed\*\*\*|^# fail [1-9]|^[1-9]\d* failing *$|^\d+ examples, [1-9]\d* failures?\b'
      - '^RuntimeError: \S*test\S* (?:\d+/\d+ )?failed|test\S* \d+/\d+ failed!'
  - name: other-tests-failed
    cause: test-failure
    priority: 59
    match:
      - '^Failure/Error: |Test Files +[1-9]\d* failed|^\S+ > .* FAILED *$|Test Case .* failed \(\d'
      - '^ERROR: test\w* \(|^FAIL!  : |^FAIL \[ +[\d.]+s\] |^panic: test timed out|\+\+ Timeout \+\+|Test suite failed to run'
      - '^Test Run Failed\.|^FAILURES! *$|^\[ FAIL [1-9]\d* \| WARN |Running the tests in .* failed|^[1-9]\d* tests? failed\b'
      - '^\d+ (?:runs|tests), \d+ assertions, (?:[1-9]\d* failures|0 failures, [1-9]\d* errors)|^!!!FAILURES!!!|%: Checks: \d+, Failures: (?:[1-9]|0, Errors: [1-9])'
      - '^\d+ Tests [1-9]\d* Failures \d+ Ignored|^\S+: ASSERTION at \S+:\d+|^# of unexpected failures\s+[1-9]'
  - name: tap-failed
    cause: test-failure
    priority: 59
    unless: '(?i)# *(?:TODO|SKIP)'
    match: '^not ok \d+'
  # Minitest names the test, and gives the reason on the next line.
  - name: minitest-failed
    cause: test-failure
    priority: 59
    more: 1
    match: '^[A-Z][\w:]*#test_\S+(?: \[\S+:\d+\])?: *$'

  - name: unsupported-compiler
    cause: toolchain
    within: compile-error
    priority: 61
    advice: This CUDA version does not work with that host compiler. Pin the compiler to one that it supports.
    match: 'error.*(?:unsupported GNU version)|error.*(?:unsupported Microsoft Visual Studio version)|error.*(?:unsupported clang version)'
  - name: incomplete-compiler
    cause: toolchain
    within: compile-error
    priority: 61
    match:
      - 'Cannot find compiler \S+ in PATH|error: cannot execute \W+(?:cc1|f951|as\W)|error trying to exec \W'
      - 'Failed to preprocess host compiler properties|error STL1000: |error STL1002: '
  - name: gpu-architecture
    cause: compile-error
    priority: 60
    advice: This CUDA version cannot build for that architecture. Make the list of architectures depend on the version.
    match: '(?i)unsupported gpu architecture|unsupported CUDA gpu architecture'
  - name: compiler-crash
    cause: compile-error
    priority: 60
    advice: The compiler itself crashed. Try another version of it, or less optimisation for this file.
    match:
      - 'internal compiler error|error C1001'
      - 'frontend command failed|PLEASE submit a bug report to'
      - 'died with status 0x|died due to signal (?:6|11)\b'
      - 'error in backend: |TERMINATED by signal (?:6|11)\b'
  - name: compiler
    cause: compile-error
    priority: 60
    match:
      - '^(?:cargo:warning=)?(?:[A-Z]:)?[^\s:][^:]*:\d+(?::\d+)?: (?:fatal )?error: '
      - '\(\d+(?:,\d+)?\) ?:(?: fatal| catastrophic)? error(?: C\w*\d+| #\d+(?:-D)?)? ?: '
      - '\berror [CD]\d{4}\b|\berror A\d{4}:|\berror RC\d{4}'
      - '^\S*(?:cc1|cc1plus|f951|gcc|g\+\+|c\+\+|cc|clang|clang\+\+|clang-cl|gfortran|flang|icpx|icx|hipcc)(?:-[\d.]+)?(?:\.exe)?: (?:fatal )?error: '
      - '^<command.line>.*: (?:fatal )?error: '
      - '^nvcc fatal|^nvcc error|^ptxas (?:\S+, line \d+; )?(?:error|fatal)'
      - '\d+ (?:catastrophic )?errors? detected in the compilation of|^\d+ (?:warnings? and \d+ )?errors? generated\.'
      - 'warnings being treated as errors'
      - '^error\[E\d{4}\]'
      - '^Error compiling Cython file'
      - '^(?:\S+\.(?:[sSch]|cc|cpp|cxx|hpp)|\{standard input\}):\d+: Error: '
      - '^(?:Fatal )?Error: .* at \(1\)'
      - 'COMPILATION ERROR'
      - '^NVFORTRAN-[SF]-\d+|^NVC\+\+-[SF]-\d+|^"[^"]+", line \d+: (?:catastrophic )?error: |^error: Semantic errors in '
      - '^llvm-rc: Error |windres(?:\.exe)?: .*(?:syntax error|t open)'
      - '^fatbinary fatal|^error: <unknown>:0:0: |^Cython\.Compiler\.Errors\.CompileError|^\S+\.i:\d+: Error: '
      - '^ERROR: compilation failed for package|\): error TS\d+: |^e: file://\S+:\d+:\d+ |^\S+\.go:\d+:\d+: undefined: '
  # A build tool's word that the compiler's driver failed, which it also says for a failed link.
  - name: compile-command
    cause: compile-error
    priority: 57
    match:
      - '^error: could not compile |^ERROR: .* Compiling \S+ failed|error occurred in cc-rs: command did not execute'
      - '^error: command .*(?:cc|g\+\+|c\+\+|clang|clang\+\+|\bcl)(?:-\d+|\.exe)?\W* failed with exit'
      - '(?i)error MSB6006: \W*cl\.exe|error MSB3721: .*nvcc'
