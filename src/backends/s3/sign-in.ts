// The stock order of AWS credentials, taken from the stack's environment and not from the process's.
import type { AssumeRoleCommandInput } from "@aws-sdk/client-sts";
import type { fromIni } from "@aws-sdk/credential-providers";
import { fail } from "../../base/diagnostic.js";
import { parseDuration } from "../../lang/functions/timestamps.js";
import type { BackendContext } from "../backend.js";
import { pathIn, readNamedFile, unless, type Calls } from "../remote.js";
import type { Settings } from "../settings.js";
import { clientOptions, profileOf, type ClientOptions, type Service } from "./connection.js";
import { FLAT_ROLE_SETTINGS } from "./schema.js";

type CredentialSource = () => ReturnType<ReturnType<typeof fromIni>>;
type Credentials = Awaited<ReturnType<CredentialSource>>;

const RENEW_BEFORE_MS = 300_000;
/** A profile with none of these holds only preferences, such as a region. */
const SIGN_IN_KEY = /^(aws_access_key_id|role_arn|credential_process|credential_source|login_session|sso_\w+)$/;

const providers = (): Promise<typeof import("@aws-sdk/credential-providers")> =>
  import("@aws-sdk/credential-providers");
const orNothing = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);

function secondsOf(role: Settings): number | undefined {
  const text = role.string("duration");
  if (!text) return role.wholeNumber("assume_role_duration_seconds");
  const seconds = Number((parseDuration(text) ?? 0n) / 1_000_000_000n);
  return seconds >= 900 && seconds <= 43_200 ? seconds : role.invalid("duration", "must be from 15m to 12h");
}

/** `prefix` is what the flat spellings put before some of the names. */
function roleRequest(role: Settings, prefix = ""): AssumeRoleCommandInput {
  return {
    RoleArn: role.string("role_arn"),
    RoleSessionName: role.string("session_name") ?? `rewild-${Date.now()}`,
    DurationSeconds: secondsOf(role),
    ExternalId: role.string("external_id"),
    Policy: role.string(`${prefix}policy`)?.trim(),
    PolicyArns: orNothing(role.strings(`${prefix}policy_arns`).map((arn) => ({ arn }))),
    Tags: orNothing([...role.stringMap(`${prefix}tags`)].map(([Key, Value]) => ({ Key, Value }))),
    TransitiveTagKeys: orNothing(role.strings(`${prefix}transitive_tag_keys`)),
  };
}

export class SignIn {
  private readonly role: AssumeRoleCommandInput;
  private readonly files: Readonly<{ filepath: string; configFilepath: string; ignoreCache: true }>;
  private current: Credentials | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly context: BackendContext,
    private readonly calls: Calls,
  ) {
    settings.exclusive("assume_role", ...Object.keys(FLAT_ROLE_SETTINGS));
    settings.exclusive("allowed_account_ids", "forbidden_account_ids");
    settings.exclusive("shared_credentials_file", "shared_credentials_files");
    for (const name of ["ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode"]) {
      settings.unsupported(name, `Set AWS_${name.toUpperCase()} instead`);
    }
    const nested = settings.nested("assume_role");
    if (settings.has("assume_role")) nested.required("role_arn");
    this.role = settings.has("assume_role") ? roleRequest(nested) : roleRequest(settings, "assume_role_");
    this.files = {
      filepath: this.sharedFile("credentials", "AWS_SHARED_CREDENTIALS_FILE"),
      configFilepath: this.sharedFile("config", "AWS_SHARED_CONFIG_FILE", "AWS_CONFIG_FILE"),
      // Another program may renew the keys in them during a run.
      ignoreCache: true,
    };
  }

  readonly credentials: CredentialSource = async () => {
    const remainingMs = (this.current?.expiration?.getTime() ?? Infinity) - Date.now();
    if (this.current && remainingMs > RENEW_BEFORE_MS) return this.current;
    const base = await this.base();
    const credentials = this.hidden(this.role.RoleArn ? await this.assumeRole(base, this.role) : base);
    await this.checkAccount(credentials);
    return (this.current = credentials);
  };

  async options(service: Service): Promise<ClientOptions> {
    return clientOptions(this.settings, this.context, service, (await this.profileSettings()).ca_bundle);
  }

  private hidden(credentials: Credentials): Credentials {
    this.calls.secret(credentials.secretAccessKey);
    this.calls.secret(credentials.sessionToken);
    return credentials;
  }

  private sharedFile(kind: string, ...variables: string[]): string {
    const [first, second] = this.settings.strings(`shared_${kind}_files`);
    if (second) this.settings.invalid(`shared_${kind}_files`, "is supported by rewild with one file only");
    return pathIn(this.context, first ?? this.settings.string(`shared_${kind}_file`, ...variables) ?? `~/.aws/${kind}`);
  }

  private async base(): Promise<Credentials> {
    const { settings } = this;
    const { env } = this.context;
    if (settings.has("assume_role_with_web_identity")) return this.webIdentity();
    if (settings.string("access_key") ?? settings.string("secret_key")) {
      const [accessKeyId, secretAccessKey] = [settings.required("access_key"), settings.required("secret_key")];
      return { accessKeyId, secretAccessKey, sessionToken: settings.string("token") };
    }
    if (!settings.string("profile")) {
      const accessKeyId = env.AWS_ACCESS_KEY_ID || env.AWS_ACCESS_KEY;
      const secretAccessKey = env.AWS_SECRET_ACCESS_KEY || env.AWS_SECRET_KEY;
      const sessionToken = env.AWS_SESSION_TOKEN || undefined;
      if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, sessionToken };
      if (env.AWS_WEB_IDENTITY_TOKEN_FILE) return this.webIdentity();
    }
    const keys = Object.keys(await this.profileSettings());
    // A profile that was asked for by name, or whose sign-in fails, must not give way to the machine's own role.
    const usesProfile = profileOf(settings) !== undefined || keys.some((key) => SIGN_IN_KEY.test(key));
    return usesProfile ? this.profile(keys) : this.machine();
  }

  private async profile(keys: readonly string[]): Promise<Credentials> {
    const { fromIni, fromSSO, fromWebToken } = await providers();
    const sts = await this.options("sts");
    // STS is called apart, since the SDK would give its endpoint to the client for single sign-on too.
    const options = {
      ...this.files,
      profile: sts.profile ?? "default",
      clientConfig: { requestHandler: sts.requestHandler },
    };
    // `fromIni` looks for a single sign-on in the usual files, whichever it was given.
    const isSingleSignOn =
      keys.includes("sso_role_name") && !keys.includes("role_arn") && !keys.includes("aws_access_key_id");
    if (isSingleSignOn) return fromSSO(options)();
    return fromIni({
      ...options,
      roleAssumer: (source, request) => this.assumeRole(source, request),
      roleAssumerWithWebIdentity: ({ RoleArn, RoleSessionName, WebIdentityToken }) =>
        fromWebToken({
          roleArn: RoleArn,
          roleSessionName: RoleSessionName,
          webIdentityToken: this.calls.secret(WebIdentityToken.trim()),
          clientConfig: sts,
        })(),
    })();
  }

  private async machine(): Promise<Credentials> {
    const { env } = this.context;
    const { fromHttp, fromInstanceMetadata } = await providers();
    // The SDK would fill in what is undefined from the process's environment.
    const container = (name: string): string => env[`AWS_CONTAINER_${name}`] ?? "";
    if (container("CREDENTIALS_RELATIVE_URI") || container("CREDENTIALS_FULL_URI")) {
      return fromHttp({
        awsContainerCredentialsRelativeUri: container("CREDENTIALS_RELATIVE_URI"),
        awsContainerCredentialsFullUri: container("CREDENTIALS_FULL_URI"),
        awsContainerAuthorizationToken: this.calls.secret(container("AUTHORIZATION_TOKEN")),
        awsContainerAuthorizationTokenFile: container("AUTHORIZATION_TOKEN_FILE"),
      })();
    }
    const skip = this.settings.boolean("skip_metadata_api_check", "AWS_EC2_METADATA_DISABLED");
    const found = skip ? undefined : await unless(() => true, fromInstanceMetadata({ maxRetries: 2 })());
    const places = `the settings, the environment, the shared files${skip ? "" : " or the instance's metadata"}`;
    return (
      found ??
      fail(
        "sign-in-failed",
        "No valid credential sources found",
        `The ${this.settings.owner} found no AWS credentials in ${places}.`,
      )
    );
  }

  private async webIdentity(): Promise<Credentials> {
    const role = this.settings.nested("assume_role_with_web_identity");
    role.exclusive("web_identity_token", "web_identity_token_file");
    const fromFile = (): string => {
      const path = role.required("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE");
      return readNamedFile(this.context, "web_identity_token_file", path).toString().trim();
    };
    const direct = role.has("web_identity_token_file")
      ? undefined
      : role.string("web_identity_token", "AWS_WEB_IDENTITY_TOKEN");
    const { DurationSeconds, Policy, PolicyArns, RoleSessionName } = roleRequest(role);
    return (await providers()).fromWebToken({
      roleArn: role.required("role_arn", "AWS_ROLE_ARN"),
      roleSessionName: role.string("session_name", "AWS_ROLE_SESSION_NAME") ?? RoleSessionName,
      webIdentityToken: this.calls.secret(direct ?? fromFile()),
      durationSeconds: DurationSeconds,
      policy: Policy,
      policyArns: PolicyArns,
      clientConfig: await this.options("sts"),
    })();
  }

  private async assumeRole(source: Credentials, request: AssumeRoleCommandInput): Promise<Credentials> {
    const { fromTemporaryCredentials } = await providers();
    const options = {
      masterCredentials: this.hidden(source),
      params: { ...request },
      clientConfig: await this.options("sts"),
    };
    return fromTemporaryCredentials(options)();
  }

  /** What the shared files say of the profile in use. */
  private async profileSettings(): Promise<Readonly<Record<string, string | undefined>>> {
    const { parseKnownFiles } = await import("@smithy/core/config");
    return (await parseKnownFiles(this.files))[profileOf(this.settings) ?? "default"] ?? {};
  }

  private async checkAccount(credentials: Credentials): Promise<void> {
    const allowed = this.settings.strings("allowed_account_ids");
    const forbidden = this.settings.strings("forbidden_account_ids");
    if (allowed.length + forbidden.length === 0) return;
    const { STS } = await import("@aws-sdk/client-sts");
    const sts = new STS({ ...(await this.options("sts")), credentials });
    const { Account = "" } = await sts.getCallerIdentity({});
    if (allowed.length > 0 ? allowed.includes(Account) : Account && !forbidden.includes(Account)) return;
    const rule = allowed.length > 0 ? "allowed_account_ids does not list" : "forbidden_account_ids lists";
    fail(
      "sign-in-failed",
      "Invalid account ID",
      `The ${this.settings.owner} is signed in to the account ${Account}, which ${rule}.`,
    );
  }
}
