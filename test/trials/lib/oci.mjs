// A small stand-in for Oracle Cloud's core API: networks, subnets, instances and volumes. Signatures are not checked.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { listen } from "./daemon.mjs";

const KINDS = { vcns: "vcn", subnets: "subnet", instances: "instance", volumes: "volume" };
const CLIENTS = ["VirtualNetworkClient", "ComputeClient", "BlockstorageClient"];

/**
 * Points `t.env` at a fresh OCI and returns its handle.
 * - `alive()`: the display names of the objects that are not terminated, sorted.
 * - `failLaunch`: display names of instances that the cloud accepts and then terminates, as when a host fails.
 * - `launch(fields)`: makes an instance out of band, and returns its id.
 * - `requests`: what the provider sent, as "METHOD path".
 */
export async function startOci(t) {
  const objects = new Map();
  const living = () => [...objects.values()].filter((object) => !object.lifecycleState.startsWith("TERMINAT"));
  const oci = {
    failLaunch: [],
    requests: [],
    launch: (fields) => create("instance", fields)[1].id,
    alive: () =>
      living()
        .map((object) => object.displayName)
        .sort(),
  };

  function create(kind, fields) {
    const id = `ocid1.${kind}.oc1.phx.${randomUUID().replaceAll("-", "")}`;
    const object = {
      ...fields,
      id,
      lifecycleState: kind === "instance" ? "PROVISIONING" : "AVAILABLE",
      timeCreated: new Date().toISOString(),
    };
    objects.set(id, object);
    return [200, object];
  }

  // Each read moves a launching instance on by one state.
  function read(object) {
    const next = {
      PROVISIONING: oci.failLaunch.includes(object.displayName) ? "TERMINATING" : "RUNNING",
      TERMINATING: "TERMINATED",
    };
    object.lifecycleState = next[object.lifecycleState] ?? object.lifecycleState;
    return [200, object];
  }

  function terminate(object) {
    const holder = living().find((other) => [other.vcnId, other.createVnicDetails?.subnetId].includes(object.id));
    if (holder)
      return [409, { code: "Conflict", message: `${object.id} is associated with ${holder.id}, which is in use.` }];
    object.lifecycleState = "TERMINATED";
    return [204];
  }

  function answer(method, [, , collection, id], body) {
    if (method === "POST" && KINDS[collection] && !id) return create(KINDS[collection], JSON.parse(body));
    if (method === "GET" && !id) return [200, []];
    if (!objects.has(id))
      return [
        404,
        { code: "NotAuthorizedOrNotFound", message: "Authorization failed or requested resource not found." },
      ];
    return method === "DELETE" ? terminate(objects.get(id)) : read(objects.get(id));
  }

  const server = createServer(async (request, response) => {
    const [path] = request.url.split("?");
    oci.requests.push(`${request.method} ${path}`);
    const [status, body] = answer(request.method, path.split("/"), await text(request));
    response
      .writeHead(status, { "content-type": "application/json", "opc-request-id": randomUUID() })
      .end(JSON.stringify(body));
  });
  const url = `http://127.0.0.1:${await listen(t, server)}`;
  Object.assign(t.env, {
    CLIENT_HOST_OVERRIDES: CLIENTS.map((client) => `oci_core.${client}=${url}`).join(";"),
    // The stand-in is also the proxy, and opens no tunnels, so a request for any other host name ends here.
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    OCI_AUTH: "ApiKey",
    OCI_REGION: "us-phoenix-1",
    OCI_TENANCY_OCID: "ocid1.tenancy.oc1..trial",
    OCI_USER_OCID: "ocid1.user.oc1..trial",
    OCI_FINGERPRINT: Array(16).fill("00").join(":"),
    OCI_PRIVATE_KEY: generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
      type: "pkcs1",
      format: "pem",
    }),
  });
  return oci;
}
