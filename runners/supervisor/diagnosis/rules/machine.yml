# Failures of the machine: its disk, its memory, its GPU, and files that another process holds.
# They come before build.yml, since a compiler that finds the disk full says "fatal error" too.
rules:
  - name: no-space
    cause: disk-full
    priority: 80
    unless: 'inotify|file watchers|static.assert|#error|undeclared|not declared|is undefined|redefin|duplicate case'
    match:
      - '(?i)no space left on device|no space on device'
      - '(?i)not enough space on the disk|not enough (?:free )?disk space|insufficient disk space|out of disk space'
      - '(?i)disk quota exceeded'
      - '\bENOSPC\b|\bEDQUOT\b|\bStorageFull\b|ERROR_DISK_FULL|\bNoSpaceLeftError'
      - 'database or disk is full|[Tt]he disk is full|write error \(disk full'
      - 'have enough free space in|needs \d+\w+ (?:more space )?on the \S+ filesystem'
      - 'LNK1180|error LNK1106: invalid file or disk full|LNK1201.*disk space|error LNK1116: cannot grow|There is not enough space'
      - 'low on resource: ephemeral-storage|ephemeral local storage usage exceeds'
      - 'Out of diskspace|Insufficient space in download|os error 28\b|failed, errno=28\b'

  - name: write-failed
    cause: disk-full
    priority: 62
    advice: A tool could not write its output, which on a runner is nearly always a full disk. Look at `df`.
    # mamba reports a missing compressed index as a failed write.
    unless: 'repodata\.json\.zst'
    match:
      - 'ld terminated with signal 7\b|unable to execute command: Bus error'
      - 'Download error \(23\)'
      - 'fatal +: Could not write file'
      - ': Wrote only \d+ of \d+ bytes'

  - name: compiler-killed
    cause: out-of-memory
    priority: 80
    match:
      - 'Killed signal terminated program|internal compiler error: Killed'
      - 'died due to signal 9\b'
      - 'unable to execute command: Killed'
      - 'terminated with signal 9\b'
      - '\(signal: 9, SIGKILL|: signal: killed *$'
      - '\] Error 137\b|\*\*\* .*\] Killed'
      - '^FAILED: \[code=137\]'
      - 'Killed: 9 signal terminated program| failed: \(Killed\): |TERMINATED by signal 9\b'
      - 'earlyoom.*sending SIG\w+ to process|systemd-oomd killed'
  - name: gpu-memory
    cause: out-of-memory
    priority: 80
    advice: The GPU's memory ran out. Run fewer tests on it at once, use smaller inputs, or use a larger GPU.
    match:
      - '(?:CUDA|HIP|MPS backend)(?: error:| failure 2:)? out of memory'
      - '(?:[Ee]rror|[Ff]ail).*(?:cudaErrorMemoryAllocation)|(?:[Ee]rror|[Ff]ail).*CUDA_ERROR_OUT_OF_MEMORY'
      - 'CUBLAS_STATUS_ALLOC_FAILED when|RESOURCE_EXHAUSTED: Out of memory|OOM when allocating tensor'
  - name: allocation-failed
    cause: out-of-memory
    priority: 80
    unless: 'static.assert|#error|TLS block'
    match:
      - 'virtual memory exhausted|: memory exhausted'
      - 'out of memory allocating \d+'
      - '(?i)cannot allocate memory'
      - 'LLVM ERROR: out of memory|LLVM ERROR: Allocation failed'
      - '(?i)(?:fatal error|catastrophic error|fatal|ptxas fatal|nvcc fatal|runtime) *: out of memory'
      - 'Memory allocation failure|memory allocation of \d+ bytes failed'
      - 'error C1060|error C1076|error C1002|error C3859|error LNK1102|error LNK1171.*error code 1455'
      - 'paging file is too small|Not enough memory resources are available|Not enough storage is available'
      - 'Insufficient system resources exist|died with status 0xC0000017|exit code 0xC000012D'
      - '(?i)^\S*(?:cc1|cc1plus|lto1|ld|as|link|cicc|ptxas|xz|zstd|make|ninja|git)(?:\.\w+)?: (?:fatal: |error: )?out of memory'
      - 'what\(\): +std::bad_alloc|(?:instance of|exception of type|with description) \W?std::bad_alloc'
      - '^(?:E +)?(?:[\w.]+Array)?MemoryError\b'
      - 'java\.lang\.OutOfMemoryError|System\.OutOfMemoryException|insufficient memory for the Java Runtime'
      - 'JavaScript heap out of memory'
      - 'DefaultCPUAllocator: (?:can.t allocate|not enough) memory'
      - 'Sanitizer: out of memory|Sanitizer: out-of-memory'
      - '^(?:ninja|make)(?:\[\d+\])?: .*: Out of memory|^Out of memory!|error: Not enough memory'
      - 'cannot allocate vector of size|Allocation would exceed memory limit|exited with code -1073741801\b'
  - name: kernel-kill
    cause: out-of-memory
    priority: 80
    match:
      - '[Oo]ut of memory: Kill(?:ed)? process|invoked oom-killer|oom-kill:constraint'
      - '(?:[Rr]eason|[Ss]tatus|[Ee]rror|terminated)\W+OOMKilled|OOMKilled\W+true'
      - 'Detected \d+ oom.kill event|Exceeded job memory limit|task \d+: Out Of Memory|TERM_MEMLIMIT'
      - 'low on resource: memory'
  - name: process-killed
    cause: out-of-memory
    priority: 75
    advice: >-
      A process was killed with SIGKILL, which on a runner is nearly always for memory. Run fewer compilers or tests
      at once, or use a runner with more memory.
    match:
      - '^Killed(?:: 9)?\s*$'
      - ': +\d+ Killed\b'
      - 'Subprocess killed|died with <Signals\.SIGKILL'
      - '(?:failed with|exited with|returned non-zero|did not complete successfully:) exit (?:code|status):? (?:137|-9)\b'
      - 'returned a non-zero code: 137\b|exited with code \W?137\b'
      - 'Server terminated abruptly \(error code: 14'
      - 'failed with (?:code|status):? (?:137|-9)\b|non-zero exit value 137\b'

  # A test or a compiler that fails for one of these is not at fault, so they outrank both.
  - name: gpu-broken
    cause: gpu-fault
    retry: true
    priority: 78
    unless: &only-probed '(?i)warn|\] W |: W \S+\]|^W\d+ |falling back|fall back|skipp|static.assert|undeclared|not declared|is undefined'
    match:
      - '(?i)uncorrectable ECC error|uncorrectable NVLink error|contained ECC error|Uncorrectable ECC errors? detected'
      - '(?:[Ee]rror|[Ff]ail).*(?:cudaErrorECCUncorrectable)|(?:[Ee]rror|[Ff]ail).*(?:CUDA_ERROR_ECC_UNCORRECTABLE)'
      - 'has fallen off the bus|GPU is lost|Unable to determine the device handle for|GPU requires reset'
      - 'NVRM: Xid \S+ (?:48|6[234]|74|79|9[45]|119|120|140)\b|RmInitAdapter failed'
      - 'CUDA-capable device.* busy or unavailable|CUDA_ERROR_DEVICE_UNAVAILABLE: '
      - 'Failed to initialize NVML: Unknown Error|system not yet initialized'
      - 'CUDA unknown error - this may be due|CUDA error: unknown error|CUDA failure 999'
      - 'Invalid access of peer GPU memory over nvlink or a hardware error'
      - 'HW Exception by GPU node|GPU Hang Error'
  - name: gpu-driver
    cause: gpu-fault
    priority: 62
    unless: *only-probed
    advice: >-
      The runner's GPU driver does not fit this CUDA version, and a rerun will not change that. Update the driver and
      reboot, install cuda-compat, or build with an older CUDA.
    match:
      - 'driver version is insufficient for|NVIDIA driver on your system is too old'
      - 'Driver/library version mismatch|driver/library version mismatch|unsupported display driver / cuda driver combination'
      - 'forward compatibility was attempted on non supported|PTX was compiled with an unsupported toolchain'
      - 'unsatisfied condition: cuda>=|API call is not supported in the installed CUDA driver'
  - name: gpu-not-built-for
    cause: gpu-fault
    priority: 62
    unless: *only-probed
    advice: The binary has no code for this runner's GPU. Add its architecture to the build, or test on another GPU.
    match: 'no kernel image is available for execution|hipErrorNoBinaryForGpu: '
  # A build on a machine with no GPU prints these and goes on.
  - name: no-gpu
    cause: gpu-fault
    priority: 16
    unless: *only-probed
    advice: The job sees no GPU. Check its pool, the driver, CUDA_VISIBLE_DEVICES and the container's `--gpus`.
    match:
      - 'no CUDA-capable device is detected|No CUDA GPUs are available|Found no NVIDIA driver|No HIP GPUs are available'
      - 'NVIDIA-SMI has failed|could not select device driver|nvidia-container-cli: \w+ error|^No devices were found'

  - name: output-locked
    cause: file-locked
    within: link-error
    retry: true
    priority: 62
    match:
      - '(?i)failed to write (?:the )?output .*\.(?:exe|dll|pyd|pdb)\W+permission denied|cannot open output file \S+\.(?:exe|dll|pyd): Permission denied'
      - 'error LNK1168: |error LNK1104: cannot open file .*\.(?:exe|dll|pyd|ilk)\W|error LNK1114: .*error code (?:5|32)\b'
      - 'cannot open output file .*: Text file busy'
  - name: object-locked
    cause: file-locked
    within: compile-error
    retry: true
    priority: 62
    match:
      - 'error C1083: Cannot open compiler \w+ file: .*: Permission denied'
      - 'error C1041: cannot open program database'
  # rattler gives no reason here. Where the log has none either, a virus scanner held the package's folder.
  - name: cache-locked
    cause: file-locked
    retry: true
    priority: 60
    unless: '(?i)error sending|status|https?:|no space|mismatch'
    unless-after: [network, disk-full]
    more: 1
    match: 'failed to cache package: '
  # A clean-up often meets these after the real failure, so the build's own errors outrank them.
  - name: file-in-use
    cause: file-locked
    retry: true
    priority: 44
    unless: '(?i)\bwarn|retry|^Waiting for|Exception ignored|ignoring'
    match:
      - 'being used by another process|with a user-mapped section open|another process has locked a portion'
      - '\[WinError 32\]|\(os error 32\)|EBUSY: resource busy|ERROR_SHARING_VIOLATION|error MSB302[17]: .*locked by'
      - '\[WinError 5\] Access is denied: .*(?:\.(?:exe|dll|pyd|tmp)\W*$| -> )|EPERM: operation not permitted, (?:rename|unlink|rmdir)'
      - '(?i)(?:remove|rename|delete|persist|move).*Access is denied\. \(os error 5\)|mt\.exe.* error c101008d'
      - '(?:strip|ar|ranlib|objcopy)\.exe: (?:unable to|could not) .*Permission denied|unable to rename temporary .*(?i:permission denied)'
      - 'PermissionError: \[Errno 13\] Permission denied: .[A-Z]:[/\\]|[A-Z]:/\S+ \(Permission denied\)'
      - 'Text file busy|hdiutil: .*Resource busy|database is locked'
      - 'Could not get lock /|Unable to acquire the dpkg frontend lock|dpkg frontend (?:lock was|is) locked|Unable to lock directory /'
      - 'create transaction lock on .*Resource temporarily|System management is locked|unable to lock database'
      - '\.lock.: File exists|Another git process seems to be running|could not lock config file .*File exists'
      - 'LockError: |Could not set lock|Timeout waiting to lock |Timeout .* when waiting for lock|has already locked '
      - 'Another installation is (?:already )?in progress|failed to take the filesystem lock|Failed to take the filesystem lock'
