// A local Azure for the real azurerm provider (3.x and 4.x): sign-in, three subscriptions, and a Resource Manager
// that stores whatever it is given and refuses what Azure refuses. A 3.x provider needs `skip_provider_registration`.
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { Manager } from "./azure-manager.mjs";
import { Resources, childrenOf, kindOf } from "./azure-resources.mjs";
import { CLIENT, TENANT, makeCertificate, signInAnswer } from "./azure-sign-in.mjs";
import { listen } from "./daemon.mjs";
import { SetupError } from "./trial.mjs";

/** The subscriptions, all reached by the same credentials. The environment signs in to HOME. */
export const HOME = "aaaa1111-0000-4000-8000-00000000000a";
export const SECOND = "bbbb2222-0000-4000-8000-00000000000b";
export const THIRD = "cccc3333-0000-4000-8000-00000000000c";

const JSON_TYPE = { "content-type": "application/json; charset=utf-8" };

/**
 * Points `t.env` at a fresh Azure and returns its handle. A `kind` is the last type in an id, in lower case.
 * - `alive(subscription)`: the ids of all objects and subnets, sorted; in every subscription if none is given.
 * - `call(method, id, body)`: acts out of band, by the same rules, and returns the response body.
 * - `requests`: what the providers sent to Resource Manager, as `{ method, id, kind, subscription, body, status, error }`.
 *   `error` is the code of a refusal, at once or at the end of the operation.
 * - `takes(method, kind, seconds)`: makes a DELETE, or a PUT of what exists, a long-running operation.
 * - `intercept(hook)`: `await hook(request, forward)` sees each request first. It may return
 *   `{ status, code, message }` to answer with that error, and may `await forward()` to let it take effect first.
 *   With `late: true` a write is accepted and its operation fails. Returns a function that removes the hook.
 */
export async function startAzure(t) {
  const { caFile, key, cert } = makeCertificate(t.root);
  const server = createServer({ key, cert }, (incoming, outgoing) =>
    answer(incoming).then(
      ({ status, headers, body }) =>
        outgoing.writeHead(status, { ...(body && JSON_TYPE), ...headers }).end(JSON.stringify(body)),
      (error) => outgoing.writeHead(501).end(error.stack),
    ),
  );
  const host = `127.0.0.1:${await listen(t, server)}`;
  const url = `https://${host}`;
  const resources = new Resources();
  const manager = new Manager(resources, [HOME, SECOND, THIRD], url);

  const hooks = new Set();
  const azure = {
    url,
    requests: [],
    alive: (subscription = "") =>
      resources
        .all()
        .flatMap((object) => [
          object.id,
          ...childrenOf(object)
            .map(({ id }) => id)
            .filter((id) => kindOf(id) === "subnets"),
        ])
        .filter((id) => id.startsWith(`/subscriptions/${subscription}`))
        .sort(),
    takes: (method, kind, seconds) => manager.durations.set(`${method} ${kind}`, seconds),
    intercept: (hook) => (hooks.add(hook), () => hooks.delete(hook)),
    async call(method, id, body) {
      const response = await manager.answer(method, id, body);
      if (response.error) throw new SetupError(`${response.error}: ${response.body.error.message}`);
      return response.body;
    },
  };

  async function answer(incoming) {
    const target = new URL(url + incoming.url.replace(/^\/+/, "/"));
    const sent = await text(incoming);
    const signIn = signInAnswer(url, target);
    if (signIn) return { status: 200, body: signIn };

    const { method } = incoming;
    const id = decodeURIComponent(target.pathname).replace("/resourcegroups/", "/resourceGroups/");
    const request = { method, id, kind: kindOf(id), subscription: id.split("/")[2], body: JSON.parse(sent || "{}") };
    azure.requests.push(request);
    let forwarded;
    const forward = () => (forwarded ??= manager.answer(method, id, request.body));
    let fault;
    for (const hook of hooks) fault ??= await hook(request, forward);
    const response = fault ? manager.refuse(id, fault) : await forward();
    Object.assign(request, { status: response.status, error: response.error });
    response.ended?.then((error) => (request.error = error));
    return response;
  }

  Object.assign(t.env, {
    ARM_METADATA_HOSTNAME: host,
    ARM_TENANT_ID: TENANT,
    ARM_CLIENT_ID: CLIENT,
    ARM_CLIENT_SECRET: "not-a-secret",
    ARM_SUBSCRIPTION_ID: HOME,
    ARM_USE_CLI: "false",
    ARM_RESOURCE_PROVIDER_REGISTRATIONS: "none",
    GO_AZURE_SDK_SKIP_POLLING_DELAY: "true", // the SDK's switch for test servers: no ten-second pause before each poll
    ARM_PROVIDER_ENHANCED_VALIDATION: "false",
    SSL_CERT_FILE: caFile,
    NODE_EXTRA_CA_CERTS: caFile,
  });
  return azure;
}
