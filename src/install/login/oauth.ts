// The `login.v1` service: an OAuth authorization code, with PKCE (RFC 7636), that comes back to a port on loopback.
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { fail } from "../../base/diagnostic.js";
import { describeUrl } from "../../base/http/url.js";
import { listField, parseJson, textField, textsField } from "../../config/json.js";
import type { Installation } from "../installation.js";
import { invalidAnswer, linkIn } from "../services.js";

const MAX_PORTS_TRIED = 200;

export function refuseLogin(detail: string): never {
  return fail("sign-in-failed", "Login failed", detail);
}

/** With no range, the system chooses. */
async function listen(server: Server, ports: readonly unknown[]): Promise<number> {
  const [least = 0, most = 0] = ports.map(Number);
  for (let port = least; port <= Math.min(most, least + MAX_PORTS_TRIED); port++) {
    try {
      await once(server.listen(port, "127.0.0.1"), "listening");
      const address = server.address();
      if (address && typeof address === "object") return address.port;
    } catch {
      // The next may be free.
    }
  }
  return refuseLogin(`The host sends the browser back to a port from ${least} to ${most}, and none of them is free.`);
}

/** Any program on the machine can reach the port, so only a request with this login's `state` counts. */
function awaitAnswer(
  server: Server,
  state: string,
  signal: AbortSignal | undefined,
): Promise<URLSearchParams | undefined> {
  return new Promise((resolve) => {
    if (signal?.aborted) resolve(undefined);
    signal?.addEventListener("abort", () => resolve(undefined), { once: true });
    server.on("request", (request, response) => {
      const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ""));
      if (query.get("state") !== state) return void response.writeHead(400).end();
      response.on("close", () => resolve(query));
      response
        .writeHead(200, { "content-type": "text/plain" })
        .end("You can close this page, and go back to rewild.\n");
    });
  });
}

/** `service` is the object that the host's discovery document has, and `base` that document's address. */
export async function tokenByCode(
  service: unknown,
  base: URL,
  open: (url: string) => void,
  { services, signal }: Installation,
): Promise<string> {
  const endpoint = (field: string): URL => {
    const url = linkIn(service, field, base);
    return url.protocol === "https:" ? url : invalidAnswer(base, `gives an address for "${field}" that is not HTTPS`);
  };
  const [page, exchange] = [endpoint("authz"), endpoint("token")];
  const [state, verifier] = [randomBytes(16).toString("hex"), randomBytes(32).toString("base64url")];
  const server = createServer();
  try {
    const port = await listen(server, listField(service, "ports"));
    const client = { client_id: textField(service, "client") ?? "", redirect_uri: `http://localhost:${port}/login` };
    const code_challenge = createHash("sha256").update(verifier).digest("base64url");
    const scope = textsField(service, "scopes").join(" ");
    const query = { ...client, response_type: "code", state, scope, code_challenge, code_challenge_method: "S256" };
    for (const [name, value] of Object.entries(query)) if (value) page.searchParams.set(name, value);
    const answered = awaitAnswer(server, state, signal);
    open(page.href);
    const answer = (await answered) ?? fail("interrupted", "Interrupted", "The login was stopped.");
    const code = answer.get("code") || refuseLogin(`The host refused: ${answer.get("error") ?? "it gave no reason"}.`);
    const { status, body } = await services.http.post(exchange, {
      ...client,
      grant_type: "authorization_code",
      code,
      code_verifier: verifier,
    });
    const data = parseJson(body.toString()) ?? Object.fromEntries(new URLSearchParams(body.toString()));
    return (
      (status === 200 && textField(data, "access_token")) ||
      refuseLogin(`${describeUrl(exchange)} gave no token, and the status ${status}.`)
    );
  } finally {
    server.close().closeAllConnections();
  }
}
