# Failures of what a build needs: packages, programs, patches and libraries. Tools print many of these and go on, and a
# failed download often ends in one, so most have a low priority. Under 20, a line counts only near the log's end.
rules:
  - name: unsolvable
    cause: dependency
    priority: 26
    more: 3
    match:
      - 'Could not solve for environment|Encountered problems while solving|Cannot solve the request|Unsatisfiable dependencies for platform'
      - 'UnsatisfiableError|ResolvePackageNotFound|PackagesNotFoundError|DependencyNeedsBuildingError'
      - 'No solution found when resolving|The conflict is caused by|version solving failed|Could not find compatible versions'
      - 'The following packages have unmet dependencies|unable to select packages|failed to select a version for'
      - 'unable to resolve dependency tree|Cannot install \S+ because these package versions have conflicting'
      - '^ERROR:? Missing dependencies|^error: Failed build dependencies|Unmet build dependencies'
      - '^Found conflicts! Looking for incompatible|specifications were found to be (?:incompatible|in conflict)'
  - name: no-such-package
    cause: dependency
    priority: 26
    advice: >-
      No channel or index has this package in a version that fits. Check its name and pin, and that it is built for this
      platform and this Python.
    match:
      - 'Could not find a version that satisfies|No matching distribution found|ResolutionImpossible|requires a different Python|is not a supported wheel on this platform'
      - 'have a source distribution or wheel for the current platform|No candidates were found for'
      - 'Unable to locate package|has no installation candidate|^E: Version \S+ for \S+ was not found|held broken packages'
      - 'nothing provides |No match for argument|Unable to find a match: |No matching package to install|^No package \S+ available'
      - 'none of the providers can be installed|conflicts with file from package|error: target not found: |No available formula'
      - 'The `brew link` step did not complete|was installed from the \S+ tap|Cannot install \S+ because conflicting'
      - 'No package found with specified name|Could not resolve dependencies for project|Could not find any matches for|error NU110[12]: |Unable to find installation candidates'
      - 'no matching package named|No matching version found for|Could not find gem |unknown revision '
      - '^ERROR: dependenc(?:y|ies) .* not available for package|Package \S+ not resolved|Version conflict: '
  - name: pip-check
    cause: dependency
    priority: 60
    advice: The package's metadata asks for something that is not installed. Bring the run requirements in line with it.
    match: '^\S+ \S+ has requirement .*, but you have |^\S+ \S+ requires \S+, which is not installed\. *$'

  # conda-build tries several ways to apply a patch, so what follows a good one undoes these: see context.yml.
  - name: patch-refused
    cause: patch
    priority: 27
    match:
      - 'Hunk #\d+ FAILED at|out of \d+ hunks? (?:FAILED|failed)|t find file to patch|^No file to patch'
      - 'malformed patch at line|Only garbage was found in the patch|patch unexpectedly ends in middle|corrupt patch at line'
      - '^error: .*\.(?:patch|diff): No such file|Patch application error|panicked at .*patch-[\d.]+.src.parser\.rs'
      - '^error: patch failed: |patch does not apply|^Patch failed at \d|^Patch \S+ does not apply'
      - '(?i)failed to apply (?:the )?patch|failed to parse patch|Applying patch failed|Error applying patch|Patch file not found|no such patch: '
      - 'out of \d+ hunks? ignored|^==> Patch \S+ failed|^\* Failed Patch: |failed to apply cleanly'
  - name: patch-stale
    cause: patch
    priority: 27
    advice: The source already has this change. Drop the patch.
    match: 'Reversed \(or previously applied\) patch'

  # A test that cannot even start is no failure of that test.
  - name: library-not-loaded
    cause: load-error
    priority: 61
    unless: '(?i)\bwarn|\bskipp|will be ignored|no version information'
    advice: >-
      The loader did not find a library, or found an older one than the build used. Check the run requirements and the
      RPATH, and build on the oldest system that must run it.
    match:
      - 'error while loading shared libraries|: symbol lookup error: |version \S+ not found \(required by'
      - '^(?:E +)?(?:Import|OS)Error: .*(?:cannot open shared object file)|^(?:E +)?(?:Import|OS)Error: .*: undefined symbol: '
      - '^(?:E +)?ImportError: DLL load failed|^(?:E +)?(?:Import|OS)Error: dlopen\(|^(?:E +)?OSError: \[WinError 1(?:26|27|93)\]'
      - '^dyld(?:\[\d+\])?: (?:Library not loaded)|^dyld(?:\[\d+\])?: (?:Symbol not found)|^dyld(?:\[\d+\])?: symbol not found'
      - 'cannot allocate memory in static TLS block|dynamic module does not define module export'
      - 'numpy\.dtype size changed|\.multiarray failed to import|^(?:E +)?ImportError: .*invalid ELF header'
  - name: dll-missing
    cause: load-error
    priority: 17
    advice: Windows could not load a DLL that the program needs. Put its folder on PATH, or add it to the run requirements.
    match: '(?i)(?:code|status|result):? \W?-107374151[15]\b|(?:code|status|result):? \W?0xc000013[59]|(?:code|status):? \W?322122578[15]\b'
  - name: module-missing
    cause: load-error
    priority: 15
    match:
      - '^(?:E +)?ModuleNotFoundError: |^(?:E +)?ImportError: |: No module named |BackendUnavailable: '
      - 'Cannot find module |ERR_MODULE_NOT_FOUND|cannot load such file -- |t locate \S+\.pm in @INC|there is no package called'
      - 'unable to load shared object|UnsatisfiedLinkError|NoClassDefFoundError|Could not find module .*or one of its dependencies'
      - 'cannot open shared object file|wrong ELF class'

  - name: no-compiler
    cause: toolchain
    priority: 24
    match:
      - 'No CMAKE_\w+_COMPILER could be found|^The CMAKE_\w+_COMPILER:|is not able to compile a simple test|Could not find compiler set in environment'
      - 'Could not find `patch` executable|Failed to find git executable|was not found in the build environment|Failed to find conda-build dependency'
      - 'unable to find a build program corresponding|could not find any instance of Visual Studio|Could not create named generator'
      - 'CMake [\d.]+ or higher is required|Failed to find nvcc|Could not find .?nvcc|No CUDA toolset found|Failed to detect a default CUDA arch'
      - 'compiler cannot create executables|no acceptable C compiler found|cannot run C compiled programs'
      - 'ERROR: Unknown compiler\(s\)|ERROR: Compiler .* cannot compile programs|ERROR: Program .* not found|Meson version is \S+ but project requires'
      - 'Microsoft Visual C\+\+ \S+ (?:or greater )?is required|Unable to find vcvarsall|error MSB80(?:20|36|40): |error NETSDK1045'
      - '^xcode-select: error: |^xcrun: error: |SDK \S+ cannot be located|Could not find Xcode version'
      - 'SDK that doesn.t seem to exist|Cannot determine SDK|SDK "[^"]+" cannot be located|invalid active developer path|invalid DEVELOPER_DIR path'
      - 'CUDA_HOME environment variable is not set|The detected CUDA version .* mismatches|JAVA_HOME is (?:not set|set to an invalid)'
      - 't find Rust compiler|requires rustc \d|rustc \S+ is not supported by|target may not be installed|rustup could not choose'
      - '(?i)version \S+ with arch\w* \S+ (?:was )?not found|Unable to locate executable file|No interpreter found for'
      - 'Unable to find Node version|The engine "node" is incompatible|SDK location not found|NDK not configured|No version of NDK matched'
      - 'CMAKE_\w+_COMPILER not set|CMake must be installed|Cannot find CMake executable|Unable to find libclang|Cargo, the Rust package manager, is not'
      - 'Could not find any Visual Studio installation|Unable to find a compatible Visual Studio|requires Java \d+ to run|is not installed for the toolchain'
      - 'Unsupported class file major version|invalid (?:source|target) release: |go\.mod requires go >='
  - name: missing-program
    cause: toolchain
    priority: 15
    advice: A program is not installed, or not on PATH. Add it to the build requirements or the image, or correct its name.
    match:
      - ': command not found *$|[Cc]ommand not found: |: \d+: \S+: not found *$|sh: \S+: not found *$|: applet not found'
      - 'is not recognized as (?:an internal|the name of|a name of)|executable file not found in'
      - '^g?make(?:\[\d+\])?: [^\s*]+: No such file or directory|^(?:/usr/bin/)?env: \S+: No such file or directory'
      - '^error: command \S+ failed: No such file|^FileNotFoundError: \[Errno 2\] No such file or directory: .(?:cmake|ninja|make|gcc|g\+\+|nvcc|git|cargo|swig|patchelf|pkg-config).$'
      - 'Error: spawn \S+ ENOENT|^error: no such (?:sub)?command|Failed to spawn: |Cannot connect to the Docker daemon'
      - ': bad interpreter: |cannot execute binary file|cannot execute: required file not found|[Ee]xec format error|Bad CPU type in executable'

  - name: configure
    cause: configure-error
    priority: 22
    more: 3
    match: '^CMake Error'
  - name: configure-script
    cause: configure-error
    priority: 22
    match:
      - '^configure: error: |meson\.build:\d+:\d+: ERROR|^configure(?:\.ac)?:\d+: error: |^autoreconf: (?:error: )?\S+ failed'
      - '^Project ERROR: |^ERROR: Unknown options?: |^ERROR: configuration failed for package'
      - 'configure: (?:line )?\d+: [Ss]yntax error|^config\.status: error: |^(?:aclocal|automake|autoconf|autoheader|libtoolize)(?:-[\d.]+)?: +error: '
      - 'Failed [Rr]unning .?(?:aclocal|automake|autoconf|autoheader|libtoolize)'
      - 'error: invalid pyproject\.toml config|^(?:ValueError: )?invalid pyproject\.toml config|Multiple top-level packages discovered'
  - name: recipe
    cause: configure-error
    priority: 22
    more: 3
    advice: The recipe or its variants could not be read. Render it on your machine to see the place.
    match:
      - 'Failed to parse recipe|Recipe parse error|Jinja template error|Cycle detected in recipe outputs|Could not apply pin'
      - 'Zip key elements do not all have same length|Could not parse variant config|Invalid variant configuration'
      - 'Failed to render jinja template|exceptions\.UnableToParse|exceptions\.RecipeError|Unable to parse meta\.yaml'
  - name: pkg-config
    cause: configure-error
    priority: 14
    match: 'was not found in the pkg-config search path|^Package \S+, required by \S+, not found'
  # A packager's word on which phase failed. Any reason outranks it.
  - name: configure-phase
    cause: configure-error
    priority: 12
    match: 'ERROR: \S+ failed \(configure phase\)|^dh_auto_configure: error: '
  - name: test-phase
    cause: test-failure
    priority: 12
    match: 'Bad exit status from \S+ \(%check\)|ERROR: \S+ failed \(test phase\)|^dh_auto_test: error: |A failure occurred in check\(\)'

  - name: crash
    cause: crash
    priority: 15
    match:
      - 'Segmentation fault|Illegal instruction|\(core dumped\)|Assertion \S.* failed\.|^Assertion failed: |Bus error|Abort trap: 6|Trace/BPT trap'
      - 'uncaught target signal|died with <Signals\.SIG(?:SEGV|ABRT|ILL|BUS|FPE)|\(signal: \d+, SIG(?:SEGV|ABRT|ILL|BUS)'
      - 'double free or corruption|^free\(\): invalid |^munmap_chunk\(\): |^malloc\(\): |stack smashing detected|buffer overflow detected'
      - 'terminating (?:due to|with) uncaught exception|^Fatal Python error: |Windows fatal exception: |A fatal error has been detected by the Java'
      - '(?i)(?:code|status):? \W?-1073741819\b|(?:code|status):? \W?-1073740791\b|(?:code|status):? \W?-1073741571\b|(?:code|status):? \W?0xC0000005|(?:code|status):? \W?3221225477\b'
      - 'wasm trap: '
      - 'an illegal memory access was encountered|device-side assert triggered|unspecified launch failure|Memory access fault by GPU'
  # Cargo's build scripts panic to say that something is missing.
  - name: build-script
    cause: unknown
    priority: 11
    match: '^error: failed to run custom build command'
  - name: panic
    cause: crash
    priority: 13
    unless-after: [build-script]
    match: '^thread \S+ (?:\(\d+\) )?panicked at |^panic: runtime error|^fatal error: unexpected signal|^SIGSEGV: segmentation'
  - name: uncaught-exception
    cause: crash
    priority: 15
    more: 1
    match: '^terminate called '

  # These have no cause of their own, but they say what to do.
  - name: nonblocking-output
    cause: unknown
    priority: 12
    advice: >-
      Another program left the job's output in non-blocking mode, and this one gave up on a full pipe. Send its output
      through `| cat`.
    match: 'make(?:\[\d+\])?: write error(?:: stdout)? *$|write error: Resource temporarily unavailable|write could not complete without blocking'
  - name: missing-source
    cause: unknown
    priority: 15
    advice: The build names a file that is not there. Check that it is committed, and that submodules are checked out.
    match: 'No rule to make target|missing and no known rule to make it'
  - name: build-step
    cause: unknown
    priority: 10
    match: '^FAILED: \S|\*\*\* \[.*\] Error \d+'
