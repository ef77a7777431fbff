import { join } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import { readIfPresent, type Environment } from "../../config/files.js";
import { homeOf } from "../../config/user/cli-config.js";

type Login = { login?: string; password?: string };

/** The first entry for the host. A `default` entry is not used, so that no password goes to a host it was not meant for. */
function findLogin(netrc: string, url: URL): Login | undefined {
  const words = netrc
    .replace(/^\s*#.*/gm, "")
    .trim()
    .split(/\s+/)
    .values();
  let found: Login | undefined;
  for (const word of words) {
    if (found && (word === "machine" || word === "default")) break;
    if (word !== "machine" && word !== "login" && word !== "password" && word !== "account") continue;
    const [value] = words;
    if (word === "machine" && (value === url.host || value === url.hostname)) found = {};
    if (found && (word === "login" || word === "password")) found[word] = value;
  }
  return found;
}

export function basicHeader({ login = "", password = "" }: Login): string {
  return `Basic ${Buffer.from(`${login}:${password}`).toString("base64")}`;
}

/** From the URL itself, or else from `.netrc`. */
export function basicAuthorization(url: URL, env: Environment): string | undefined {
  if (url.username || url.password)
    return basicHeader({ login: unescapeUrl(url.username), password: unescapeUrl(url.password) });
  const path = env.NETRC || join(homeOf(env), process.platform === "win32" ? "_netrc" : ".netrc");
  const found = findLogin(readIfPresent(path) ?? "", url);
  return found && basicHeader(found);
}
