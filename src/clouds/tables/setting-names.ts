// What the name of a provider's setting, or of an environment variable, says of it. These hold for every provider.

/** Matches whole words of a name in lower case, between underscores and dots. */
const words = (...patterns: string[]): RegExp => new RegExp(`(?:^|[_.])(?:${patterns.join("|")})(?:$|[_.])`);

/** They label what is made, or pace the calls. A read or a delete does the same without them. */
export const NOT_NEEDED = words(
  "(?:default|ignore|ignore_defined)_(?:tags|labels|annotations)",
  "tag_policy|user_agent|partner_id|attribution|request_reason|correlation_request_id",
  "timeouts?|retry|retries|backoff|rate_limit(?:er)?|qps|rps|burst|batching|poll_interval|parallelism",
  "max_(?:open_)?conn(?:s|ections)?|debug|trace|log|logging|telemetry",
);

/** They say how the provider works or connects, and not where or as whom. */
export const MANNER = words(
  "features|experiments|deletion_policy|expected_version|api_version|superuser",
  "insecure|skip|verify|ssl_?mode|sslinline|sslrootcert|ca_bundle|scheme|path_style|fips|dual_?stack",
  "proxy|cache|plugins|registries|(?:registry|repository)_config|tags|duration|ttl|session_name|pager",
  "execution_env|metadata_disabled|sdk_load_config|default_output|colou?r|verbose|quiet|editor|browser",
);

/** Their words are those of a place, but they lead to a short-lived credential, and differ in each job. */
export const CREDENTIAL_SOURCE = words(
  "oidc|id_token|web_identity_token|msi|identity_endpoint|container_credentials|exec",
);

/** The last word names a place or an owner. Such a value is seldom secret. */
export const PLACE = new RegExp(
  "(?:^|[_.])(?:host(?:name|s)?|endpoints?|ur[il]s?|addr(?:ess)?(?:es)?|servers?|port|dsn|connection_string|region|zone|" +
    "account|project|tenant|tenancy|subscription|org|organi[sz]ation|owner|namespace|partition|datacenter|domain|site|" +
    "realm|cluster|database|profile|role|user(?:name)?|environment|ca(?:_cert(?:ificate)?|_pem)?)" +
    "(?:_(?:id|ocid|arn|name))?$|^endpoints\\.|endpoint_url",
);

export const CREDENTIAL = words(
  "pass(?:word|wd|phrase)?|pwd|secrets?|tokens?|(?:api)?keys?|credentials?|creds|jwt|pat|http_auth|fingerprint",
  "(?:client)?cert(?:ificate)?|headers?|expiration",
);

export const AUTHORITY = words("ca(?:cert|file)?|(?:ssl)?root_?cert");

/** Their value may be the path of a file. */
export const NAMES_FILE = words(
  "paths?|files?|filename|(?:kube)?config|credentials|key|(?:client|ca)?cert(?:ificate)?|ca",
);

/** Every machine or CI job has its own. Go's libraries name many of them, so they are in most binaries. */
export const OF_THE_MACHINE =
  /^(?:TF|TOFU|REWILD|CI|GITHUB|GITLAB|RUNNER|BUILD|BUILDKITE|CIRCLE|JOB|RUN|SYSTEM|AGENT|XDG|SSH|SSL|LC|DBUS|TERM|OTEL|GRPC|PLUGIN|NODE|KUBERNETES_(?:SERVICE|PORT))_/;
