import { execFileSync } from "node:child_process";
import { ContainerSASPermissions } from "@azure/storage-blob";
import { beforeAll, expect, test } from "vitest";
import { scratch, object } from "../state/support.js";
import { startAzure } from "../support/azure-server.js";
import { servers } from "../support/servers.js";
import { tool } from "../support/tools.js";
import { asBlock, expectRoundTrip, openStore, readError, testLostLock, unique, type Given } from "./direct.js";
import { testInterop } from "./interop.js";

const running = servers();
let azure: Awaited<ReturnType<typeof startAzure>>;
beforeAll(async () => void (azure = await startAzure(running)));

const place = (settings: Given = { access_key: azure.key }) => ({
  type: "azurerm",
  settings: { ...azure.settings, key: `team/${unique()}.tfstate`, use_cli: false, ...settings },
  env: azure.env,
});

testInterop(() => asBlock(place()));
testLostLock(place);

test("a SAS token signs in", async () => {
  const expiresOn = new Date(Date.now() + 3_600_000);
  const url = await azure.container.generateSasUrl({ permissions: ContainerSASPermissions.parse("rcwdl"), expiresOn });
  await expectRoundTrip(await openStore(place({ sas_token: new URL(url).search })));
});

function archive() {
  const { certFile, keyFile } = azure.tls;
  return execFileSync(tool("openssl"), [
    "pkcs12",
    "-export",
    "-in",
    certFile,
    "-inkey",
    keyFile,
    "-passout",
    "pass:open",
  ]);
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

test("snapshot keeps the state from before a run", async () => {
  const where = place({ access_key: azure.key, snapshot: true });
  await expectRoundTrip(await openStore(where));
  const session = await scratch({ "main.tf": `terraform {\n${asBlock(where).block}\n}` }, where.env).session({
    selfInit: true,
  });
  session.record({ put: [object("terraform_data.more")] });
  expect(await session.close()).toEqual([]);
  const listing = azure.container.listBlobsFlat({ prefix: where.settings.key, includeSnapshots: true });
  expect((await listing.byPage().next()).value.segment.blobItems).toHaveLength(2);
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
