import { Agent as HttpAgent, type ClientRequest } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { isIPv6 } from "node:net";
import { Agent, type AgentConnectOpts } from "agent-base";
import { proxyAgent } from "./proxy.js";
import { connectionOptions, type Network } from "./tls.js";

/** Makes an SDK use a stack's proxy and TLS settings, whichever hosts it calls. */
export class StackAgent extends Agent {
  constructor(private readonly network: Network) {
    super();
  }

  async connect(_request: ClientRequest, options: AgentConnectOpts): Promise<HttpAgent> {
    const { secureEndpoint, host = "localhost", port } = options;
    if (secureEndpoint) Object.assign(options, connectionOptions(this.network));
    const url = new URL(`${secureEndpoint ? "https" : "http"}://${isIPv6(host) ? `[${host}]` : host}:${port}`);
    return (await proxyAgent(url, this.network.env)) ?? (secureEndpoint ? new HttpsAgent() : new HttpAgent());
  }
}
