import { chmodSync } from "node:fs";
import { execFileSync } from "node:child_process";
import { ContainerSASPermissions } from "@azure/storage-blob";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { object, scratch } from "../state/support.js";
import { startAzure } from "../support/azure-server.js";
import { servers } from "../support/servers.js";
import { tool } from "../support/tools.js";
import { expectRoundTrip, openStore, overtakenStore, readError, stackOn, STATE, unique, type Given } from "./direct.js";
import { testRemoteBackend } from "./interop.js";
import { standInForMachine } from "./machine.js";

const running = servers();
const machine = standInForMachine(running);
let azure: Awaited<ReturnType<typeof startAzure>>;
beforeAll(async () => void (azure = await startAzure(running)));

const place = (settings: Given = { access_key: azure.key }, env = {}) => ({
  type: "azurerm",
  settings: { ...azure.settings, key: `team/${unique()}.tfstate`, use_cli: false, ...settings },
  env: { ...machine.env, ...azure.env, ...env },
});

testRemoteBackend(place);

test("a write is noticed by another store", async () => {
  expect(await (await overtakenStore(place())).isUntouched?.()).toBe(false);
});

test("a SAS token signs in", async () => {
  const expiresOn = new Date(Date.now() + 3_600_000);
  const url = await azure.container.generateSasUrl({ permissions: ContainerSASPermissions.parse("rcwdl"), expiresOn });
  await expectRoundTrip(await openStore(place({ sas_token: new URL(url).search })));
});

function archive() {
  const { certFile, keyFile } = azure.tls;
  const args = "pkcs12 -export -passout pass:open".split(" ");
  return execFileSync(tool("openssl"), [...args, "-in", certFile, "-inkey", keyFile]);
}

test.each([
  ["a secret", () => ({ client_secret: "shh" }), "client_secret", /^shh$/],
  [
    "a certificate",
    () => ({ client_certificate: archive().toString("base64"), client_certificate_password: "open" }),
    "client_assertion",
    /^ey/,
  ],
  ["an OIDC token", () => ({ use_oidc: true, oidc_token: "given" }), "client_assertion", /^given$/],
  [
    "a CI job's token",
    () => ({ use_oidc: true, oidc_request_url: azure.oidcUrl, oidc_request_token: "of-the-job" }),
    "client_assertion",
    /^from-the-ci$/,
  ],
])("%s signs in to Entra ID", async (_name, settings, field, expected) => {
  await expectRoundTrip(
    await openStore(place({ use_azuread_auth: true, tenant_id: "tenant", client_id: unique(), ...settings() })),
  );
  expect(azure.signIns.at(-1)?.get(field)).toMatch(expected);
});

test("without use_azuread_auth, the account's key is looked up", async () => {
  const principal = { tenant_id: "tenant", client_id: unique(), client_secret: "shh" };
  await expectRoundTrip(await openStore(place({ ...principal, subscription_id: "sub", resource_group_name: "group" })));
});

test("a workload identity signs in with the token in its file", async () => {
  const file = scratch({ token: "of-the-pod\n" }).path("token");
  const env = { AZURE_TENANT_ID: "tenant", AZURE_CLIENT_ID: unique(), AZURE_FEDERATED_TOKEN_FILE: file };
  await expectRoundTrip(await openStore(place({ use_azuread_auth: true, use_aks_workload_identity: true }, env)));
  expect(Object.fromEntries(azure.signIns.at(-1)!)).toMatchObject({
    client_id: env.AZURE_CLIENT_ID,
    client_assertion: "of-the-pod",
  });
});

test("a managed identity is chosen by its client id", async () => {
  const expires_on = String(Math.floor(Date.now() / 1000) + 86_400);
  machine.answer = () => [200, { access_token: "of-the-machine", expires_on, token_type: "Bearer" }];
  const settings = { use_msi: true, client_id: "chosen", subscription_id: "sub", resource_group_name: "group" };
  await expectRoundTrip(await openStore(place(settings)));
  expect(machine.requests.map(({ url }) => url.searchParams.get("client_id"))).toEqual(["chosen"]);
});

test("the Azure CLI gives a token and its subscription", async () => {
  const shown = JSON.stringify({ id: "sub", accessToken: "of-the-user", expires_on: 4_102_444_800 });
  const bin = scratch({ az: `#!/bin/sh\necho "$*" >> "$0.log"\necho '${shown}'\n` });
  chmodSync(bin.path("az"), 0o755);
  const { PATH } = process.env;
  vi.stubEnv("PATH", bin.dir);
  onTestFinished(() => void vi.stubEnv("PATH", PATH));
  const settings = { use_cli: true, tenant_id: "tenant", resource_group_name: "group" };
  await expectRoundTrip(await openStore(place(settings, { PATH: bin.dir })));
  expect(bin.read("az.log").trim().split("\n")).toEqual([
    "account get-access-token --output json --resource https://front.azure.test --tenant tenant",
    "account show --output json",
  ]);
});

test("snapshot keeps the state from before a run", async () => {
  const where = place({ access_key: azure.key, snapshot: true });
  await expectRoundTrip(await openStore(where));
  const session = await stackOn(where).session({ config: "needed" });
  session.record({ put: [object("terraform_data.more")] });
  expect(await session.close()).toEqual([]);
  const listing = azure.container.listBlobsFlat({ prefix: where.settings.key, includeSnapshots: true });
  expect((await listing.byPage().next()).value.segment.blobItems).toHaveLength(2);
  const [earlier] = await (await openStore(where)).versions();
  expect(await earlier.read()).toEqual(STATE);
});

test("a lease that nobody described can be forced", async () => {
  const where = place();
  const store = await openStore(where);
  await expectRoundTrip(store);
  const blob = azure.container.getBlobClient(where.settings.key);
  await blob.getBlobLeaseClient().acquireLease(-1);
  await store.forceUnlock("any");
  expect((await blob.getProperties()).leaseStatus).toBe("unlocked");
});

test.each([
  [() => ({ access_key: azure.key, container_name: "absent" }), "ContainerNotFound"],
  [() => ({ access_key: "very+secret=" }), "Authentication"],
  [() => ({ sas_token: "sv=2020-01-01&sig=very+secret" }), "403"],
  [() => ({ use_azuread_auth: true }), "No valid credential sources"],
  [() => ({ endpoint: "https://front.azure.test" }), "is not supported"],
])("a read that fails is not an empty state (%#)", async (settings, expected) => {
  const error = await readError(place(settings()));
  expect(error).toContain(expected);
  expect(error).not.toContain("very");
});

test("a job of Azure Pipelines signs in through its service connection, and never as someone else", async () => {
  const job = { SYSTEM_OIDCREQUESTURI: azure.oidcUrl, SYSTEM_ACCESSTOKEN: "of-the-job" };
  const settings = { use_azuread_auth: true, use_oidc: true, tenant_id: "tenant", client_id: unique() };
  await expectRoundTrip(await openStore(place(settings, { ...job, ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID: "prod" })));
  expect(azure.signIns.at(-1)?.get("client_assertion")).toBe("for-prod");
  expect(await readError(place(settings, job))).toContain("ado_service_connection_id");
});
