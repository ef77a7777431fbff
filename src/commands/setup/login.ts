import { fail } from "../../base/diagnostic.js";
import { fieldOf, parseJson, textsField } from "../../config/json.js";
import { normalizeHost } from "../../config/sources/provider-source.js";
import { loadCliConfig } from "../../config/user/cli-config.js";
import { tokenFor } from "../../config/user/credentials.js";
import { openInstallation, type Installation } from "../../install/installation.js";
import { refuseLogin, tokenByCode } from "../../install/login/oauth.js";
import { tokenStore } from "../../install/login/token-store.js";
import { linkIn } from "../../install/services.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";

export type LogoutOptions = StackOptions & Readonly<{ hostname: string }>;

export type LoginOptions = LogoutOptions &
  Readonly<{
    /** Asked first, with where the token will be kept. */
    approve?: (place: string) => Promise<boolean>;
    /** The page on which the user signs in, or makes a token. */
    open: (url: string) => void;
    /** For a host, such as HCP Terraform, on which the user makes the token and pastes it. */
    askToken: () => Promise<string | undefined>;
  }>;

function hostOf({ hostname }: Request<LogoutOptions>): string {
  return (
    normalizeHost(hostname) ??
    fail("invalid-option", "Invalid hostname", "Give a host's name, such as app.terraform.io, and not a URL.")
  );
}

async function pastedToken(
  host: string,
  api: URL,
  request: Request<LoginOptions>,
  { services }: Installation,
): Promise<string> {
  if (api.protocol !== "https:") refuseLogin(`${host} offers its API at an address that is not HTTPS.`);
  request.open(new URL("/app/settings/tokens?source=terraform-login", api).href);
  const token = (await request.askToken())?.trim();
  if (!token || /[^!-~]/.test(token)) refuseLogin("That is not a token.");
  const account = new URL("account/details", api.href.replace(/\/?$/, "/"));
  const { status, body } = await services.http.get(account, { authorization: `Bearer ${token}` });
  const isKnown = status === 200 && fieldOf(parseJson(body.toString()), "data");
  return isKnown ? token : refuseLogin(`${host} does not accept the token: it answered with status ${status}.`);
}

/** Gets a token for a registry or for HCP Terraform, and keeps it where the stock engines find it too. */
export async function login(request: Request<LoginOptions>): Promise<{ declined: boolean }> {
  const { dir, env, signal, diagnostics } = request;
  const host = hostOf(request);
  const installation = openInstallation({ dir, dataDir: dir, env, signal, emit: request.onEvent });
  const { services, cliConfig } = installation;
  const store = tokenStore(host, cliConfig, env);
  // The token that is stored may have expired, so it is not sent.
  const discovery = await services.http.get(new URL(`https://${host}/.well-known/terraform.json`));
  const offered = parseJson(discovery.body.toString());
  const oauth = fieldOf(offered, "login.v1");
  const grants = textsField(oauth, "grant_types");
  const byCode = oauth && (grants.length === 0 || grants.includes("authz_code"));
  if (!byCode && !fieldOf(offered, "tfe.v2"))
    refuseLogin(`${host} offers no way to log in. Get a token from it, and set a TF_TOKEN_ variable.`);
  if (request.approve && !(await request.approve(store.place))) return { declined: true };

  const token = byCode
    ? await tokenByCode(oauth, discovery.url, request.open, installation)
    : await pastedToken(host, linkIn(offered, "tfe.v2", discovery.url), request, installation);
  await store.save(token);
  if ((await tokenFor(host, loadCliConfig(request), env)) !== token) {
    const detail = `The token is saved, but a TF_TOKEN_ variable, TF_CLI_CONFIG_FILE or a credentials block keeps it from being used.`;
    diagnostics.warn("invalid-cli-config", "The new token is not in use", detail);
  }
  return { declined: false };
}

/** The token stays valid until it is revoked on the host. */
export async function logout(request: Request<LogoutOptions>): Promise<{ removed: boolean }> {
  return { removed: await tokenStore(hostOf(request), loadCliConfig(request), request.env).forget() };
}
