# Failures of other machines: refused credentials, failing servers and broken connections.
rules:
  # The upload's own failure, which follows, would earn a retry.
  - name: feedstock-token
    cause: auth
    priority: 66
    advice: conda-forge no longer knows this feedstock's token. Have it reset through conda-forge/admin-requests.
    match: 'invalid feedstock token'
  - name: signing
    cause: auth
    priority: 47
    advice: >-
      There is no key, certificate or profile to sign with. Import it in an earlier step, or turn signing off where
      secrets are absent, as in a fork's pull request.
    match:
      - 'requires a development team|No signing certificate |requires a provisioning profile|No profiles for \S+ were found'
      - ': no identity found|errSecInternalComponent|item could not be found in the keychain|MAC verification failed during PKCS12'
      - 'gpg: (?:\S+ )*(?:signing|clear-?sign) failed|gpg: no default secret key|gpg failed to sign the data'
      - 'SignTool Error: (?:No certificates were found|The specified PFX password)|[Kk]eystore .*password was incorrect'
  - name: login-refused
    cause: auth
    within: network
    priority: 47
    unless: &not-final '(?i)rate limit|toomanyrequests|Will retry|Retry\(total=[1-9]|spurious network|Retry #\d|cache (?:miss|service)|Failed to (?:save|restore)'
    match:
      - 'The requested URL returned error: 401\b|\bHTTP Error:? 401\b|\bHTTP error:? 401\b|\bHTTP 401\b|\bERROR 401: |GET returned 401\b'
      - '(?i)\b401 Client Error|status client error \(401|\b401:? +Unauthorized|status code:? 401\b|\bcode E401\b'
      - '^fatal: Authentication failed|could not read (?:Username|Password) for|Permission denied \(publickey'
      - 'Username/Password Authentication Failed|^User for \S+: |authenticated registries require a credential-provider'
      - 'unauthorized: (?:authentication required|incorrect username)|error from registry: (?:denied|unauthorized)|insufficient_scope: '
      - 'denied: permission_denied|Error response from daemon: (?:.*: )?(?:denied|unauthorized)\b'
      - '^denied: requested access to the resource|^remote: Permission to \S+ denied to|^remote: Write access to repository not granted'
      - 'Invalid or non-existent authentication information|403 Invalid API Token'
  - name: credentials
    cause: auth
    priority: 47
    unless: *not-final
    match:
      - 'Unauthorized: \(|Authorization token is no longer valid|Authentication token is missing'
      - 'requires user authentication|release failed with status: 40[13]|Invalid npm token|EINVALIDNPMTOKEN'
      - 'Bad credentials|Resource not accessible by (?:integration|personal access token)|refusing to allow an? .* to create or update workflow'
      - '(?i)Input required and not supplied: \S*(?:token|password|key|secret)|Username and password required|Password required'
      - 'set the GH_TOKEN environment variable|Parameter token or opts\.auth is required|Unable to get ACTIONS_ID_TOKEN_REQUEST'
      - 'Trusted publishing exchange failure|invalid-publisher|\bENEEDAUTH\b|Cannot perform an interactive login'
      - 'Unable to locate credentials|Could not load credentials from any providers|Not authorized to perform sts:'
      - '\(ExpiredToken|\(InvalidAccessKeyId|\(InvalidClientTokenId|\(SignatureDoesNotMatch|\(AccessDenied(?:Exception)?\) when calling'
      - 'security token included in the request is|default credentials were not found|\bAADSTS\d+: |no basic auth credentials'
      - '(?i)token (?:has expired|is expired|is invalid|has been revoked)\b|Token required (?:because|- not valid)|Cannot access gated repo'

  - name: upload-failed
    cause: network
    retry: true
    priority: 41
    advice: conda-forge's service did not answer or did not copy the package. Rerun; if that fails, reset the feedstock's token.
    match:
      - 'ERROR getting output validation information'
      - 'copy from staging to production channel failed'
  # It outranks the tool that reports the failed compiler command.
  - name: cache-server
    cause: network
    retry: true
    priority: 58
    advice: sccache could not reach its server or its storage. Rerun; if it keeps happening, build without it.
    match: 'sccache: error: Timed out waiting for server|sccache: error: Server startup failed: .*\(temporary\)'

  - name: remote-cache
    cause: network
    retry: true
    priority: 58
    advice: Bazel's remote cache or executor lost a file or the connection. Rerun; if it keeps happening, build without it.
    match:
      - 'Remote connection/protocol failed|Missing digest: \w+/\d|Failed to fetch blobs because they do not exist remotely'
      - '^ERROR: .*(?:Failed to query remote execution capabilities).*(?:UNAVAILABLE|DEADLINE_EXCEEDED)'

  # Network errors. A rerun helps unless the server has answered no.
  - name: request-refused
    cause: network
    priority: 46
    unless: *not-final
    advice: The server refused the request, and will again. Check the URL, the version in it, and the credentials.
    match:
      - 'The requested URL returned error: 4(?:0[0-79]|1\d|22|51)\b'
      - '(?i)\bHTTP error:? 4(?:0[0-79]|1\d)\b|\bHTTP 40[134]\b|\bHTTP 410\b|GET returned 40[134]\b|\bERROR 4(?:0[0-79]|1\d): '
      - '\b4(?:0[0-79]|1\d) Client Error|status client error \(4(?:0[0-79]|1\d)'
      - '(?i)\b404:? +Not Found|\b403:? +Forbidden|\b410 Gone\b'
      - '(?i)status code:? 40[134]\b|HTTP response:? 40[134]\b|does not indicate success: 40[134]\b'
      - 'UnavailableInvalidChannel|RepositoryNotFoundError|\bcode E40[134]\b'
      - 'Repository not found|^fatal: repository \S+ not found'
      - 'Host key verification failed'
      - 'couldn.t find remote ref|Remote branch \S+ not found|not our ref '
      - 'manifest unknown|pull access denied'
      - 'over its data quota|exceeded its LFS budget'
      - '^(?:< )?HTTP/2 4(?:03|04|10)\b'
      - 'Transfer finalized, status: 4(?:0[0-79]|1\d)\b|failed to get successful HTTP response .*, got 4(?:0[0-79]|1\d)\b'
      - 'denied: requested access to the resource'
      - 'failed to resolve source metadata for .*: not found|no matching manifest for '
      - 'Artifact not found for name|Artifact storage quota has been hit|an artifact with this name already exists'
  - name: certificate
    cause: network
    priority: 46
    unless: *not-final
    advice: The server's certificate was refused. Update the runner's CA certificates, or check its clock and proxy.
    match:
      - '(?i)certificate verify failed|SSL certificate problem|server certificate verification failed'
      - '(?i)certificate has expired|self.signed certificate|unable to get local issuer certificate|invalid peer certificate'
      - 'certificate signed by unknown authority|cannot verify \S+ certificate|PKIX path building failed'
      - '^curl: \((?:51|60|77)\)|SSL peer certificate or SSH remote key was not OK'
      - 'error setting certificate|ALERT_HANDSHAKE_FAILURE|alert protocol version'
  - name: package-repository
    cause: network
    priority: 39
    advice: A package repository has moved or has changed its key. Update its address or key, or the image.
    match:
      - '^E: The repository .* (?:have|has) a Release file|^E: The repository .* is not signed|^E: Repository .* changed its'
      - 'GPG check FAILED|Failed to download metadata for repo|invalid or corrupted package \(PGP signature'
  - name: checksum
    cause: network
    priority: 36
    advice: The download is not the file that was expected. If its source has changed it, check it and update the checksum.
    match:
      - '(?i)(?:SHA256|MD5|SHA512|checksum|hash) mismatch|checksum validation failed'
      - 'does not match expected value|computed checksums? did NOT match|DO NOT MATCH THE HASHES'
      - 'Checksum was \S+ but wanted|does not have (?:the )?expected hash|had an unexpected hash'
      - '(?i)checksum (?:verification |check )?failed|did not pass the validity check|^(?:\S+ )?Error: ChecksumError'
  # A service that the job should have started. A client's earlier lines about it do not name the host.
  - name: local-service
    cause: unknown
    priority: 12
    recovers: [connection-failed]
    advice: Nothing listens on that port of the runner. Start the service, and wait until it answers.
    match: '(?i)failed to connect to localhost port|\blocalhost\b.*connection refused'
  - name: server-error
    cause: network
    retry: true
    priority: 42
    unless: &not-fatal '(?i)\.sock\b|Will retry|Retry\(total=[1-9]|spurious network|Retry #\d|cache (?:miss|service)|Failed to (?:save|restore)'
    advice: The server was failing or limiting requests. Rerun; if it keeps happening, cache or mirror what is fetched.
    match:
      - 'The requested URL returned error: (?:5\d\d|408|429)\b'
      - '(?i)\bHTTP error:? (?:5\d\d|408|429)\b|\bHTTP 50[0-4]\b|\bHTTP 52\d\b|\bHTTP 429\b|\bERROR (?:5\d\d|429): '
      - '\b5\d\d Server Error|\b429 Client Error|status server error \(5|status client error \(4(?:08|29)'
      - '(?i)\b500:? +Internal Server Error|\b502:? +Bad Gateway|\b503:? +Service (?:Temporarily )?Unavailable|\b504:? +Gateway Time|\b429:? +Too Many Requests'
      - '(?i)status code:? (?:50[0-4]|429)\b|HTTP response:? (?:50[0-4]|429)\b|HTTP status:? (?:50[0-4]|429)\b'
      - 'does not indicate success: (?:50[0-4]|429)\b|too many 5\d\d error responses'
      - 'Transfer finalized, status: (?:5\d\d|408|429)\b|failed to get successful HTTP response .*, got (?:5\d\d|408|429)\b'
      - 'GET returned (?:5\d\d|408|429)\b|^(?:< )?HTTP/2 (?:50[0-4]|429)\b'
      - 'failed to receive HTTP 200 response: got (?:5\d\d|429)\b|transfer failed for \S+ status: (?:5\d\d|429)\b'
      - '(?i)rate limit exceeded|toomanyrequests|pull rate limit|secondary rate limit'
      - 'HTTPS Error (?:5\d\d|429) - '
      - '(?i)(?:error|failed).*(?:\bBad Gateway)|(?:error|failed).*(?:\bService Unavailable)|(?:error|failed).*(?:\bGateway Time-?out)'
      - 'No server is currently available to service|Received status code (?:5\d\d|429) from server|File has unexpected size'
      - 'Hash Sum mismatch|Mirror sync in progress'
      - '^binstar_client\.errors\.ServerError|temporary error \(try again later\)|keyserver receive failed'
  - name: download-failed
    cause: network
    retry: true
    priority: 41
    unless: *not-fatal
    match:
      - 'status_string: "(?:Timeout|Could|SSL connect|Failure when|Failed sending|Transferred a partial|Server returned nothing|Stream error|Error in the HTTP2)'
      - 'CondaHTTPError|HTTP 000 CONNECTION FAILED|CondaSSLError|Download error \((?:5|6|7|16|18|28|35|52|55|56|92)\)'
      - 'error sending request for|connection closed before message completed|error decoding response body'
      - 'Request failed after \d+ retries|stream closed because of a broken pipe|bytes remaining on stream'
      - 'The command "curl .* exited with code (?:6|7|18|28|35|52|56|92)\.'
      - 'WinHttp\w+(?:\(\))? failed'
      - 'Retry\(total=0,.* after connection broken'
      - 'Error downloading \[http.*: (?:Unknown host|Connection reset|Premature EOF|Tried to reconnect|Bytes read \d+ but)'
      - 'Failed\. Status: (?:5|6|7|16|18|28|35|52|55|56|92);|Could not reach any registry endpoint'
      - 'SSL connect error|Failure when receiving data from the peer|Transferred a partial file|Error in the HTTP2 framing layer'
      - '(?:failed|Exception): Connection reset|stream ended at an unexpected time|network failure seems to have happened'
      - 'error reading a body from connection|end of file before message length reached|due to network timeout'
  - name: connection-failed
    cause: network
    retry: true
    priority: 40
    unless: *not-fatal
    match:
      - 'curl: \((?:5|6|7|16|18|28|35|52|55|56|92)\) '
      - '(?i)could(?: not|n.t) resolve (?:host|proxy)|unable to resolve host|Could not resolve \W'
      - 'Temporary failure in name resolution|Temporary failure resolving|Name or service not known|nodename nor servname'
      - 'getaddrinfo failed|No such host is known|remote name could not be resolved|failed to lookup address|: no such host'
      - '(?i)connection timed out|connection reset by peer|connection was reset|network is unreachable|no route to host'
      - '(?i)connect timed out|operation timed out|operation has timed out|Request timeout: '
      - 'TLS connection was non-properly terminated|without sending TLS close_notify|Could(?: not|n.t) connect to server'
      - '(?i)(?:connect|https?://).*connection refused|failed to connect to \S+ port|unable to connect to the remote server'
      - 'forcibly closed by the remote host|connected party did not properly respond|underlying connection was closed'
      - 'Remote end closed connection|Connection aborted\.|Connection broken: |IncompleteRead\(|Max retries exceeded with url'
      - 'ReadTimeoutError|ConnectTimeoutError|Read timed out|read operation timed out|handshake operation timed out|urlopen error'
      - 'TLS handshake timeout|Client\.Timeout exceeded|(?:dial|read) tcp\b.*i/o timeout'
      - 'SSL_ERROR_SYSCALL|EOF occurred in violation of protocol|gnutls_handshake\(\) failed|GnuTLS recv error|Unable to establish SSL connection'
      - 'RPC failed; |remote end hung up unexpectedly|^fatal: early EOF|unexpected disconnect while reading|^fatal: unable to access .http'
      - 'Timeout was reached|Operation too slow|transfer closed with \d+ bytes|Empty reply from server|was not closed cleanly'
      - '\bECONNRESET\b|\bETIMEDOUT\b.*\d|\bEAI_AGAIN\b|getaddrinfo ENOTFOUND|socket hang up|ERR_SOCKET_TIMEOUT'
      - 'UnknownHostException|SocketTimeoutException'
      - 'Failed to fetch http|Cannot download repomd|Curl error \(\d+\)|All mirrors were tried|Cannot find a valid baseurl'
      - '"https?://\S+": EOF *$|"https?://\S+": unexpected EOF|stream error: stream ID \d+|UNEXPECTED_EOF_WHILE_READING|DECRYPTION_FAILED_OR_BAD_RECORD_MAC'
      - '^Connection failed \[IP: |^Could not connect to \S+:\d+ \(|^fatal: unable to connect to |(?:kex|ssh)_exchange_identification: '
      - 'did not match Content-Length|not enough bytes were received|error in socket IO \(code 10\)'
      - '^httpx\.(?:Connect|Read|RemoteProtocol)(?:Timeout|Error)|UND_ERR_(?:CONNECT_TIMEOUT|HEADERS_TIMEOUT|SOCKET)'
  # The provider or a solver has just named this file, so it exists.
  - name: transfer-failed
    cause: network
    retry: true
    priority: 35
    unless: *not-fatal
    match:
      - 'Failed to download (?:action|task)|failed to fetch \S+\.conda|^fatal: fetch-pack: invalid index-pack output'
      - 'Unable to download (?:and extract )?artifact|Failed to CreateArtifact'
  # These tools say the same for a dead link as for a dead server. Only a reason, matched above, earns a retry.
  - name: fetch-failed
    cause: network
    priority: 33
    unless: *not-fatal
    advice: A download failed for a reason that no rule knows. Try its URL, and rerun if that works.
    match:
      - 'Each download failed|error: downloading \S+ failed|Failed to clone repository|file DOWNLOAD cannot compute hash'
      - 'Failed to download (?:file|from|http|source|package|resource)|^error: failed to download|Error downloading \[http'
      - 'Could not transfer artifact|Could not (?:GET|HEAD) .http|Could not download |Multi-download failed|Download error \(\d+\)'
      - '^error: failed to get \S+ as a dependency of package'
      - 'Smudge error: Error downloading|Failed to fetch mirror|^failed to download https?://'
  - name: bad-archive
    cause: network
    priority: 31
    advice: >-
      What was downloaded is no whole archive, and may be an error page. Give curl `--fail --location --retry 3` to see
      the server's answer.
    match:
      - 'not in gzip format|^gzip: .*unexpected end of file|^xz: .*File format not recognized|is not a bzip2 file'
      - 'does not look like a tar archive|Unrecognized archive format|End-of-central-directory signature not found|Unexpected EOF in archive'
