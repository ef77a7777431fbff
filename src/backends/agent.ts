import { Agent as HttpAgent, type ClientRequest } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { isIPv6 } from "node:net";
import { Agent, type AgentConnectOpts } from "agent-base";
import type { BackendContext } from "./backend.js";
import type { HttpOptions } from "./http-client.js";
import { proxyAgent } from "./proxy.js";
import { readNamedFile } from "./remote.js";

/** The authorities in `SSL_CERT_FILE`, which the stock engines trust in place of the system's bundle. */
export function trustedAuthorities(context: BackendContext): Buffer | undefined {
  const path = context.env.SSL_CERT_FILE;
  return path ? readNamedFile(context, "SSL_CERT_FILE", path) : undefined;
}

/** Makes an SDK use a stack's proxy and TLS settings, whichever hosts it calls. */
export class StackAgent extends Agent {
  constructor(
    private readonly env: BackendContext["env"],
    private readonly tls: HttpOptions["tls"],
  ) {
    super();
  }

  async connect(_request: ClientRequest, options: AgentConnectOpts): Promise<HttpAgent> {
    const { secureEndpoint, host = "localhost", port } = options;
    Object.assign(options, this.tls);
    const url = new URL(`${secureEndpoint ? "https" : "http"}://${isIPv6(host) ? `[${host}]` : host}:${port}`);
    return (await proxyAgent(url, this.env)) ?? (secureEndpoint ? new HttpsAgent() : new HttpAgent());
  }
}
