// Scope checks and guards through real providers. The services are a local Azure, and a stand-in for STS.
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { HOME, SECOND, startAzure } from "../trials/lib/azure.mjs";
import { checkScope } from "../../src/clients/scope/dimensions.js";
import type { ScopeObject } from "../../src/clients/scope/verdict.js";
import { findGuards } from "../../src/inventory/guards.js";
import type { Provider } from "../../src/providers/provider.js";
import { fromPlain, toPlain } from "../../src/values/plain.js";
import { configure, openProviders, settingsOf } from "./support.js";

const [HERE, THERE] = ["111111111111", "222222222222"];
let stsCalls = 0;
const sts = createServer((_, response) => {
  stsCalls++;
  const result = `<Account>${HERE}</Account><Arn>arn:aws:iam::${HERE}:user/me</Arn><UserId>me</UserId>`;
  response.end(
    `<GetCallerIdentityResponse><GetCallerIdentityResult>${result}</GetCallerIdentityResult></GetCallerIdentityResponse>`,
  );
});
sts.on("connect", (_, socket) => socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"));

let providers: ReturnType<typeof openProviders>;
let aws: Provider;
beforeAll(async () => {
  await once(sts.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(sts.address() as AddressInfo).port}`;
  providers = openProviders({ AWS_ENDPOINT_URL: url, HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: "127.0.0.1" });
  aws = await providers.start("aws");
  await configure(aws, { region: "us-east-1", access_key: "id", secret_key: "not-a-secret" });
});
afterAll(async () => {
  await providers.close();
  sts.close();
});

/** `given` lists the arguments in the configuration; null means that the configuration is gone. */
type Stored = [address: string, attributes: object, given?: string[] | null, identity?: object];

const stored = ([key, attributes, given = [], identity]: Stored): ScopeObject => ({
  key,
  address: { mode: key.startsWith("data.") ? "data" : "managed", type: key.replace(/^data\./, "").split(".")[0]! },
  attributes: JSON.stringify(attributes),
  identity: identity && { json: JSON.stringify(identity), schemaVersion: 0 },
  configured: (name) => given?.includes(name),
});

const check = (provider: Provider, objects: Stored[], settings = {}, env = {}) =>
  checkScope({ provider, settings: settingsOf(provider, settings), env, objects: objects.map(stored) });

const arn = (account: string, region = "us-east-1") => `arn:aws:ec2:${region}:${account}:vpc/vpc-1`;
const OK = { kind: "ok" };
const UNPROVED = { kind: "unproved" };

describe("AWS scope", () => {
  const wrongAccount = { kind: "mismatch", dimension: "account", recorded: THERE, signedIn: HERE, follow: undefined };
  const wrongRegion = { kind: "mismatch", dimension: "region", recorded: "eu-west-1", follow: { region: "eu-west-1" } };
  const abroad = { arn: arn(HERE, "eu-west-1"), region: "eu-west-1" };
  const route: Stored = ["aws_route.a", { id: "r-1", region: "us-east-1" }];

  test.each<[string, Stored[], object]>([
    ["the same account and region", [["aws_vpc.a", { arn: arn(HERE) }]], OK],
    [
      "another account",
      [
        ["aws_vpc.a", { arn: arn(HERE) }],
        ["aws_vpc.b", { arn: arn(THERE) }],
      ],
      { ...wrongAccount, keys: ["aws_vpc.b"] },
    ],
    ["an account only in the identity", [["aws_route.a", { id: "r-1" }, [], { account_id: THERE }]], wrongAccount],
    ["an account only in the owner", [["aws_route_table.a", { owner_id: THERE }]], wrongAccount],
    ["a region only in the ARN", [["aws_vpc.a", { arn: arn(HERE, "eu-west-1") }]], wrongRegion],
    ["a stored region that came from the sign-in", [["aws_vpc.a", abroad]], wrongRegion],
    ["the same, beside an object that is here", [["aws_vpc.a", abroad], route], OK],
    ["a region of its own", [["aws_vpc.a", abroad, ["region"]]], OK],
    ["a stored region and no configuration", [["aws_vpc.a", abroad, null]], OK],
    ["a global type", [["aws_iam_role.a", { arn: `arn:aws:iam::${HERE}:role/a` }]], OK],
    [
      "a held ARN",
      [
        ["aws_vpc.a", { arn: arn(HERE) }],
        ["aws_cloudwatch_event_target.a", { arn: arn(THERE, "eu-west-1") }],
      ],
      OK,
    ],
    [
      "an id that is a held ARN",
      [
        ["aws_vpc.a", { arn: arn(HERE) }],
        ["aws_ecs_tag.a", { id: `${arn(THERE)},k`, resource_arn: arn(THERE) }],
      ],
      OK,
    ],
    [
      "a cross-account type",
      [
        ["aws_vpc.a", { arn: arn(HERE) }],
        ["aws_sns_topic_subscription.a", { arn: arn(THERE) }],
      ],
      OK,
    ],
    [
      "an ARN that is an argument",
      [
        ["aws_vpc.a", { arn: arn(HERE) }],
        ["aws_secretsmanager_secret_version.a", { arn: arn(THERE), secret_id: arn(THERE) }],
      ],
      OK,
    ],
    [
      "a trail that a delegated administrator made",
      [
        ["aws_vpc.a", { arn: arn(HERE) }],
        ["aws_cloudtrail.a", { arn: arn(THERE) }],
      ],
      OK,
    ],
    ["a replica in another region", [["aws_dynamodb_table_replica.a", { arn: arn(HERE, "eu-west-1") }]], wrongRegion],
    ["a regional type whose ARN has no region", [["aws_dynamodb_global_table.a", { arn: arn(HERE, "") }]], UNPROVED],
    [
      "a region that the object is only about",
      [["aws_config_aggregate_authorization.a", { ...abroad, region: "us-east-1" }, ["region"]]],
      wrongRegion,
    ],
    [
      "a bucket in another partition",
      [["aws_s3_bucket.a", { arn: "arn:aws-us-gov:s3:::a" }]],
      { kind: "mismatch", dimension: "partition", recorded: "aws-us-gov", signedIn: "aws" },
    ],
    ["no record at all", [route], UNPROVED],
    ["a record in a data source", [route, ["data.aws_caller_identity.me", { account_id: THERE }]], wrongAccount],
    ["a data source and no object", [["data.aws_caller_identity.me", { account_id: THERE }]], OK],
  ])("%s", async (_name, objects, verdict) => {
    expect(await check(aws, objects)).toMatchObject(verdict);
  });

  test("STS is not called when no object records an account", async () => {
    const before = stsCalls;
    expect(await check(aws, [["aws_s3_bucket.a", { arn: "arn:aws:s3:::a" }]])).toEqual(OK);
    expect(stsCalls).toBe(before);
  });

  test("only the variables that are set are named", async () => {
    const verdict = await check(aws, [["aws_vpc.a", abroad]], {}, { AWS_REGION: "us-east-1", AWS_PROFILE: "" });
    expect(verdict).toMatchObject({ environment: ["AWS_REGION"] });
  });
});

describe("Azure scope", () => {
  let azure: Provider;
  beforeAll(async () => {
    const endings: (() => unknown)[] = [];
    const trial = { root: providers.dir, env: {}, defer: (end: () => unknown) => endings.push(end) };
    await startAzure(trial);
    const own = openProviders(trial.env);
    azure = await own.start("azurerm");
    await configure(azure, { features: [{}], resource_provider_registrations: "none" });
    return () => Promise.all([own.close(), ...endings.map((end) => end())]);
  });
  const group = (subscription: string): Stored => [
    "azurerm_resource_group.a",
    { id: `/subscriptions/${subscription}/resourceGroups/a` },
  ];
  const grant = (subscription: string): Stored => [
    "azurerm_role_assignment.a",
    { id: `/subscriptions/${subscription}/providers/A/roleAssignments/a`, scope: `/subscriptions/${subscription}` },
    ["scope"],
  ];
  const tenantWide: Stored = ["azurerm_management_group.a", { id: "/providers/M/managementGroups/a" }];
  const lastSignIn = (subscription_id: string): Stored => ["data.azurerm_client_config.me", { subscription_id }];

  test.each<[string, Stored[], object]>([
    ["another subscription", [group(SECOND)], { kind: "mismatch", follow: { subscription_id: SECOND } }],
    ["a parent elsewhere, beside an object that is here", [group(HOME), grant(SECOND)], OK],
    ["only a parent that is here", [grant(HOME)], OK],
    ["only parents, here and elsewhere", [grant(HOME), grant(SECOND)], UNPROVED],
    ["only an object of the tenant", [tenantWide], UNPROVED],
    ["the same, beside an object that is here", [tenantWide, group(HOME)], OK],
    ["the same, with the last sign-in", [tenantWide, lastSignIn(HOME)], OK],
    ["the same, after a sign-in to another subscription", [tenantWide, lastSignIn(SECOND)], UNPROVED],
  ])("%s", async (_name, objects, verdict) => {
    expect(await check(azure, objects)).toMatchObject(verdict);
  });
});

describe("OCI scope", () => {
  let oci: Provider;
  beforeAll(async () => {
    oci = await providers.start("oci");
    mkdirSync(join(providers.dir, ".oci"));
    writeFileSync(
      join(providers.dir, ".oci", "config"),
      "[DEFAULT]\r\nregion = us-phoenix-1\r\n[EU]\r\nregion=eu-frankfurt-1\r\n",
    );
  });
  const network = (region: string): Stored => ["oci_core_vcn.a", { id: `ocid1.vcn.oc1.${region}.abc` }];
  const wrong = {
    kind: "mismatch",
    recorded: "us-phoenix-1",
    signedIn: "eu-frankfurt-1",
    follow: { region: "us-phoenix-1" },
  };

  test.each<[string, Stored, object, object, object]>([
    ["a key stands for its region", network("phx"), { region: "us-phoenix-1" }, { OCI_REGION: "fra" }, OK],
    ["the environment", network("phx"), {}, { OCI_REGION: "eu-frankfurt-1" }, wrong],
    ["the default profile", network("phx"), {}, {}, OK],
    ["a named profile", network("phx"), { config_file_profile: "EU" }, {}, wrong],
    ["a global object", ["oci_dns_zone.a", { id: "ocid1.dns-zone.oc1..abc" }], { region: "fra" }, {}, OK],
    ["a key that is not listed", network("zzz"), {}, {}, UNPROVED],
  ])("%s", async (_name, object, settings, env, verdict) => {
    expect(await check(oci, [object], settings, { HOME: providers.dir, ...env })).toMatchObject(verdict);
  });
});

describe("Google", () => {
  let google: Provider;
  beforeAll(async () => {
    google = await providers.start("google");
    await configure(google, { project: "staging", access_token: "not-a-secret" });
  });
  const network = (project: string) => ({ id: `projects/${project}/global/networks/n`, project });

  test.each<[string, Stored, object]>([
    ["the same project", ["google_compute_network.a", network("staging")], OK],
    [
      "another",
      ["google_compute_network.a", network("live")],
      { kind: "mismatch", signedIn: "staging", follow: { project: "live" } },
    ],
    ["a project of its own", ["google_compute_network.a", network("live"), ["project"]], OK],
  ])("%s", async (_name, object, verdict) => {
    expect(await check(google, [object])).toMatchObject(verdict);
  });

  test("a protection inside a block is lifted with the rest of the block kept", async () => {
    const value = fromPlain({
      deletion_protection: true,
      settings: [{ tier: "small", deletion_protection_enabled: true }],
    });
    const request = {
      provider: google,
      type: "google_sql_database_instance",
      value,
      managed: [],
      configured: () => undefined,
    };
    expect((await findGuards({ ...request, unprotect: false })).blocking).toHaveLength(2);
    const { lifts } = await findGuards({ ...request, unprotect: true });
    expect(lifts.map((lift) => [lift.attribute, toPlain(lift.value), lift.needsUpdate])).toEqual([
      ["deletion_protection", false, false],
      ["settings", [{ tier: "small", deletion_protection_enabled: false }], true],
    ]);
  });
});

describe("guards", () => {
  const database = { deletion_protection: false, skip_final_snapshot: false, final_snapshot_identifier: null };
  const vault = { force_destroy: false, recovery_points: 3 };

  test.each<[string, object, Record<string, unknown>, boolean, number, string[]]>([
    ["aws_lb", { enable_deletion_protection: true }, {}, false, 1, []],
    ["aws_lb", { enable_deletion_protection: true }, { enable_deletion_protection: false }, false, 1, []],
    [
      "aws_lb",
      { enable_deletion_protection: true },
      {},
      true,
      0,
      ["enable_deletion_protection=false by -unprotect, updated"],
    ],
    ["aws_lb", { enable_deletion_protection: false }, {}, true, 0, []],
    [
      "aws_cognito_user_pool",
      { deletion_protection: "ACTIVE" },
      {},
      true,
      0,
      ["deletion_protection=INACTIVE by -unprotect, updated"],
    ],
    [
      "aws_instance",
      { disable_api_termination: true, force_destroy: false },
      { force_destroy: true },
      false,
      0,
      ["force_destroy=true by configuration"],
    ],
    ["aws_db_instance", { ...database, deletion_protection: true }, {}, false, 2, []],
    ["aws_db_instance", { ...database, final_snapshot_identifier: "last" }, {}, true, 0, []],
    [
      "aws_db_instance",
      database,
      { skip_final_snapshot: true },
      false,
      0,
      ["skip_final_snapshot=true by configuration, contents"],
    ],
    [
      "aws_db_instance",
      database,
      { final_snapshot_identifier: "last" },
      true,
      0,
      ["final_snapshot_identifier=last by configuration"],
    ],
    [
      "aws_db_instance",
      { ...database, skip_final_snapshot: true },
      { skip_final_snapshot: false },
      false,
      1,
      ["skip_final_snapshot=false by configuration"],
    ],
    ["aws_db_instance", database, {}, true, 0, ["skip_final_snapshot=true by -unprotect, contents"]],
    ["aws_backup_vault", vault, {}, false, 1, []],
    ["aws_backup_vault", { ...vault, recovery_points: 0 }, {}, false, 0, []],
    [
      "aws_backup_vault",
      { ...vault, force_destroy: true },
      { force_destroy: false },
      true,
      0,
      ["force_destroy=true by -unprotect, contents"],
    ],
  ])("%s %j, configured %j, unprotect %s", async (type, state, config, unprotect, blocking, lifts) => {
    const configured = (name: string) => (name in config ? fromPlain(config[name]) : undefined);
    const found = await findGuards({
      provider: aws,
      type,
      value: fromPlain(state),
      configured,
      managed: [],
      unprotect,
    });
    expect(found.blocking).toHaveLength(blocking);
    expect(
      found.lifts.map(
        ({ attribute, value, by, needsUpdate, takesContents }) =>
          `${attribute}=${toPlain(value)} by ${by}${needsUpdate ? ", updated" : ""}${takesContents ? ", contents" : ""}`,
      ),
    ).toEqual(lifts);
  });
});
