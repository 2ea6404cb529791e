# Built-in rules that give a log its structure: noise, tests, steps and endings. The other files name failures.
# docs/rules.md describes the keys. The first rule that matches a line decides what it is, and this file comes first.
# Every pattern but noise and last-line ones needs six bytes of plain text, which is what logs are searched for.
rules:
  - name: quoted-text
    kind: noise
    match:
      # Source lines under a diagnostic, traced commands, and weft's own report.
      - '^\d+ +\|(?: |$)|^\| +[\^~]|"\)*; *$|^\++ |^##\[(?:group|command|debug)\]|^weft: '
      # Warnings and notes of compilers and linkers, whatever they quote.
      - '^[^ ]+(?::\d+|\(\d+(?:,\d+)*\) ?): +(?:[Ww]arning|note|remark)\b|^\S*ld(?:\.\w+)?: warning: | : warning LNK'
      # Progress and probes, whose file and test names can be anything.
      - '^\[ *\d+(?:/\d+|%)\] (?:Building|Linking|Compiling|Generating|Built)|^-- (?:Performing Test|Looking for|Installing|Check)|^[Cc]hecking .*\.\.\. '
      # A test's source, and the text that it expected.
      - '^>?\s*(?:raise|assert|except|with|def|throw|catch|echo|printf?|return|if|(?:EXPECT|ASSERT)_\w+)[ (]|^(?:Expected|Which is|Actual)\b|^E\s+(?:assert|AssertionError)'
      # A commit's subject.
      - '^HEAD is now at '
      # Bazel tries the next mirror, and repeats the reason if that was the last.
      - '^WARNING: Download from \S+ failed'

  - name: nested-exec
    kind: nested
    priority: 39
    match: '(?:^|\W)weft: failed \(([a-z-]+)(, a rerun should pass)?\): (.*)'
  - name: nested-rescue
    kind: nested-rescue
    match: 'weft: rescued: .* is blocked on a full pipe'
  - name: nested-test
    kind: test-start
    match: '^weft: unfinished test: (.+)'

  # A test's result comes before its start, since pytest writes both on one line.
  - name: test-failed
    kind: test-fail
    priority: 60
    match:
      - '\[  FAILED  \] (\S+\.[^\s,]+)'
      - 'Test +#\d+: (\S+) \.*\s*\*\*\*Failed'
      - 'Test +#\d+: (\S+) \.*\s*\*\*\*Timeout'
      - 'Test +#\d+: (\S+) \.*[\w ]*\*\*\*Exception'
      - 'Test +#\d+: (\S+) \.*\s*\*\*\*Not Run +\d'
      - '^(\S+\.py::\S+?(?:\[.*\])?) (?:<- \S+ )?FAILED'
      - '^(\S+\.py::\S+?(?:\[.*\])?) ERROR\b'
      - '^(?:\[gw\d+\] (?:\[ *\d+%\] )?)?FAILED (\S+\.py::\S+?(?:\[.*?\])?)(?: |$)'
      - '^(?:\[gw\d+\] (?:\[ *\d+%\] )?)?ERROR (\S+\.py(?:::\S+)?)(?: |$)'
      - '^FAILED(?: +\[ *\d+%\])? *$'
      - '^--- FAIL: (\S+)'
      - '^test (\S+) \.\.\. FAILED'
  - name: test-passed
    kind: test-pass
    name-after: ['[       OK ] ', '[  SKIPPED ] ']
    match:
      - 'Test +#\d+: (\S+) \.* +Passed'
      - 'Test +#\d+: (\S+) \.*\s*\*\*\*Skipped'
      - 'Test +#\d+: (\S+) \.*\s*\*\*\*Not Run \(Disabled'
      - '^(\S+\.py::\S+?(?:\[.*\])?) (?:<- \S+ )?PASSED'
      - '^(\S+\.py::\S+?(?:\[.*\])?) (?:<- \S+ )?SKIPPED'
      - '^(\S+\.py::\S+?(?:\[.*\])?) XFAIL'
      - '^\[gw\d+\] (?:\[ *\d+%\] )?PASSED (.*\S)'
      - '^\[gw\d+\] (?:\[ *\d+%\] )?SKIPPED (.*\S)'
      - '^\[gw\d+\] (?:\[ *\d+%\] )?XFAIL (.*\S)'
      - 'PASSED(?: +\[ *\d+%\])? *$'
      - '^SKIPPED(?: \(.*\))?(?: +\[ *\d+%\])? *$'
      - '^--- PASS: (\S+)'
      - '^--- SKIP: (\S+)'
  - name: test-started
    kind: test-start
    name-after: '[ RUN      ] '
    match:
      - '^Start \s*\d+: (\S+) *$'
      - '^=== RUN   (\S+)'
  - name: pytest-started
    kind: test-start
    unless: ' (?:XFAIL|XPASS|RERUN)\b'
    match:
      - '^(\S+\.py(?:::\w+)*::test\w*(?:\[.*?\])?) '
  - name: test-in-progress
    kind: test-start
    last-line: true
    match:
      - '^(\S+\.py::\S+?(?:\[.*\])?) $'
      - '^(\S+\.py) [.sxXFE]*$'
      - '^test (\S+) \.\.\. $'
      - '^(test\w+ \(\S+\)) \.\.\. $'

  - name: job-time-limit
    kind: ending
    cause: session-cap
    priority: 70
    match:
      - 'exceeded the maximum execution time'
      - 'ran longer than the maximum time'
      - 'job exceeded the maximum (?:time limit|allowed time)'
      - 'execution took longer than \S+ seconds'
      - 'CANCELLED AT \S+ DUE TO TIME LIMIT'
      - 'job killed: walltime'
      - 'TERM_RUNLIMIT'
      - 'has reached the maximum allowed time'
  - name: step-time-limit
    kind: ending
    cause: timeout
    priority: 65
    match:
      - '^(?:Error: )?The action (?:\S.* )?has timed out'
      - '^(?:Error: )?The task has timed out'
      # Jenkins writes it into the middle of an unfinished line.
      - '^Build timed out \(after|Build timed out \(after \d+ minutes\)\. Marking'
      - '^Timeout has been exceeded'
      - '^Command took >\d+min, returning 124'
      - '^timeout: sending signal'
      - '^(?:Error: )?Process completed with exit code 124\b'
      - '^(?:Error: )?Bash exited with code .124\b'
  - name: no-output-limit
    kind: ending
    cause: stalled
    priority: 70
    match:
      - 'No output has been received in the last'
      - 'Too long with no output'
  - name: runner-gone
    kind: ending
    cause: runner-lost
    retry: true
    priority: 60
    match:
      - 'lost communication with the server'
      - 'We stopped hearing from agent'
      - 'has received a shutdown signal'
      - 'was not acquired by Runner'
      - 'was abandoned due to an infrastructure failure|has been abandoned because agent'
      - 'runner encountered an error while running your job'
      - 'GitHub Actions has encountered an internal error'
      - 'The agent did not connect within the alloted time'
      - 'received a deprovision request|Received request to deprovision'
      - 'agent has been shut down|Agent was removed|(?:Agent|Slave) went offline during the build'
      - 'Job failed \(system failure\)'
      - 'pod failed to come online'
      - 'Exited with status -1 \(agent lost'
      - '(?i)spot instance (?:interruption|termination)|instance was preempted'
      - 'CANCELLED AT \S+ DUE TO (?:NODE FAILURE|PREEMPTION)'
  - name: stopped
    kind: ending
    cause: unknown
    priority: 40
    advice: The job was stopped from outside, and the log does not say why. Look at who or what cancelled it.
    match:
      - '^(?:Error: )?The [Oo]peration (?:was|will be) cancell?ed\.'
      - '^(?:Error: )?The job was cancell?ed'
      - '^(?:Error: )?The run was cancell?ed by'
      - '^(?:Error: )?Canceling since a higher priority waiting request'
      - '^(?:Error: )?Process completed with exit code 1(?:43|30)\b'
      - '^(?:Error: )?Bash exited with code .1(?:43|30)\b'
      - '^ERROR: Job failed: (?:exit code 143|canceled)'
      - '\*\*\* JOB \d+ ON \S+ CANCELLED AT'

  - name: next-step
    kind: step
    recovers: [network, auth, file-locked, gpu-fault, dependency, load-error]
    match: '^##\[group\]Run |^Post job cleanup\.|^##\[section\]Starting: '
  # A step's last line. Its exit code is evidence only where nothing better is.
  - name: step-killed
    cause: out-of-memory
    priority: 55
    ends-step: true
    advice: >-
      A process was killed with SIGKILL, which on a runner is nearly always for memory. Run fewer compilers or tests
      at once, or use a runner with more memory.
    match:
      - '^(?:Error: )?Process completed with exit code 137\b'
      - '^(?:Error: )?Bash exited with code .137\b'
      - '^ERROR: Job failed: .*exit (?:code|status) 137\b'
  - name: step-crashed
    cause: crash
    priority: 6
    ends-step: true
    match:
      - '^(?:Error: )?Process completed with exit code 13[2459]\b'
      - '^(?:Error: )?Bash exited with code .13[2459]\b'
  - name: step-failed
    cause: unknown
    priority: 5
    ends-step: true
    match:
      - '^(?:Error: )?Process completed with exit code'
      - '^(?:Bash|Cmd\.exe|PowerShell) exited with code'
      - '^ERROR: Job failed: '

  - name: unread-output
    kind: hint
    cause: stalled
    priority: 50
    explains: [stalled, session-cap, timeout, unknown]
    advice: >-
      rattler-build stopped reading at output that is not UTF-8, and the build then blocked on its full pipe. Run it
      under `weft exec`, which drains that pipe, or update rattler-build.
    match: 'Error reading output: .*stream did not contain valid UTF-8'
  - name: output-held-open
    kind: hint
    cause: stalled
    priority: 50
    explains: [stalled, session-cap, timeout, unknown]
    advice: >-
      A background process (mspdbsrv, sccache, an MSBuild node) kept the step's output open after the build had ended.
      Stop it in the script, or run the build under `weft exec`, which ends it.
    match: 'STDIO streams did not close within'
  - name: low-memory
    kind: hint
    cause: out-of-memory
    priority: 50
    explains: [runner-lost, unknown, stalled]
    match: 'Free memory is lower than'
  - name: low-disk
    kind: hint
    cause: disk-full
    priority: 51
    explains: [runner-lost, unknown]
    match:
      - 'Free disk space on \S+ is lower than'
      - 'You are running out of disk space'
      - 'Disk space is below threshold of'

  # Signs that the job got past an error.
  - name: tool-retries
    kind: recovery
    recovers: [network]
    match:
      - 'Will retry in \d+ seconds?\. \d+ retries left'
      - '^warning: spurious network error'
      - 'Retry #\d+, Sleeping '
      - 'Download failed -- retrying after'
      - '^Retrying\. *$'
  - name: download-done
    kind: recovery
    recovers: [network, auth, file-in-use, unsolvable, no-such-package]
    match:
      - '^Successfully installed |^Successfully downloaded '
      - '^Executing transaction: .*done|^Transaction finished|^Transaction starting'
      - '^-- Downloading\.\.\. done|^-- verifying file.* done|^-- extracting\.\.\. done'
      - ' saved \[\d+'
      - '^Resolving deltas: 100%|^Receiving objects: 100%|^HEAD is now at |^Submodule path .* checked out'
      - '^Status: Downloaded newer image|^Status: Image is up to date'
      - '^Successfully set up |^Installed \d+ packages? in |^Linking \S+-\d\S*-\w+_\d+ *$'
      - '^Setting up \S+ \(|^added \d+ packages'
      - '\.gz: OK *$|\.xz: OK *$|\.bz2: OK *$|\.zst: OK *$|\.zip: OK *$|\.tgz: OK *$'
      - '(?i)^\W*download(?:ed)? (?:complete|succeeded|successful|finished)|succeeded (?:on|after) (?:attempt|retry|\d)'
  - name: build-progress
    kind: recovery
    recovers: [network, auth, file-in-use, dependency, patch, load-error, gpu-fault, low-memory, output-held-open]
    # A parallel build goes on for a while after one of its commands has failed.
    unless-after: [build-step, configure-error]
    match:
      - '^\[ *\d+(?:/\d+|%)\] Building |^\[ *\d+(?:/\d+|%)\] Linking |^\[ *\d+(?:/\d+|%)\] Compiling '
      - '^Compiling \S+ v\d'
      - '^-- The \w+ compiler identification'
  - name: patch-applied
    kind: recovery
    recovers: [patch]
    match: '^Patch analysis gives:|^Applying patch: .* with args:'
  - name: configured
    kind: recovery
    recovers: [network, compile-error, link-error, unknown]
    match:
      - '^-- Configuring done'
      - '^config\.status: creating'
      - '^Build targets in project: '
  - name: error-ignored
    kind: recovery
    recovers: [compile-error, link-error, network, unknown]
    match: '\] Error \d+ \(ignored\)'
  - name: built
    kind: recovery
    recovers: [network, compile-error, link-error, out-of-memory, disk-full, unknown, low-memory, low-disk]
    match:
      - '^Build succeeded\.|^BUILD SUCCESSFUL|^\*\* BUILD SUCCEEDED|Build completed successfully'
      - '^Successfully built '
      - 'Archive written to '
      - '^100% tests passed'
      - '^=+ \d+ passed(?:, \d+ (?:skipped|warnings?|deselected|xfailed))* in '
