// The tables by which leftovers are found: how they read ids, and the sweep through the real azurerm provider.
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { HOME, startAzure } from "../trials/lib/azure.mjs";
import { apply, destroy, sweep } from "../../src/api.js";
import { asImported, namesOf } from "../../src/clouds/rules/leftovers.js";
import { sightArn } from "../../src/clouds/tables/aws/arns.js";
import { cloudOf } from "../../src/clouds/tables/registry.js";
import { matchCreate } from "../../src/inventory/leftovers/matching.js";
import { fromPlain, toPlain } from "../../src/values/plain.js";
import { initialised } from "../engine/in-process.js";
import { sourceOf } from "./support.js";

const AWS = sourceOf("aws");
const tableOf = (name: string) => cloudOf(sourceOf(name))!.leftovers!;
const arn = (service: string, resource: string) => `arn:aws:${service}:eu-west-1:111111111111:${resource}`;

test.each([
  [arn("logs", "log-group:/aws/lambda/a:*"), "aws_cloudwatch_log_group", "/aws/lambda/a"],
  [arn("iam", "role/a/path/name"), "aws_iam_role", "name"],
  [arn("iam", "role/name"), "aws_iam_role", "name"],
  [arn("ssm", "parameter/a/b"), "aws_ssm_parameter", "/a/b"],
  [arn("sqs", "jobs"), "aws_sqs_queue", "https://sqs.eu-west-1.amazonaws.com/111111111111/jobs"],
  [arn("elasticloadbalancing", "loadbalancer/web"), "aws_elb", "web"],
  [
    arn("elasticloadbalancing", "loadbalancer/app/web/1"),
    "aws_lb",
    arn("elasticloadbalancing", "loadbalancer/app/web/1"),
  ],
  [arn("eks", "nodegroup/shop/nodes/1"), "aws_eks_node_group", "shop:nodes"],
  [arn("dynamodb", "table/a/backup/1"), undefined, arn("dynamodb", "table/a/backup/1")],
  [arn("lambda", "function:a:live"), undefined, arn("lambda", "function:a:live")],
])("%s is imported as %s", (given, type, id) => {
  const found = sightArn(given);
  expect([found.types[0], found.id]).toEqual([type, id]);
});

test.each([
  ["aws_db_instance", { skip_final_snapshot: true }, { skip_final_snapshot: false }],
  ["aws_secretsmanager_secret", { recovery_window_in_days: null }, { recovery_window_in_days: 30 }],
])("an imported %s is deleted no more harshly than by default", (type, read, wanted) => {
  expect(toPlain(asImported(AWS, type, fromPlain(read)))).toEqual(wanted);
});

test.each([
  ["aws_ebs_volume", { id: "vol-1", final_snapshot: true }, "aws_ebs_snapshot", { id: "snap-1", volume_id: "vol-1" }],
  ["aws_db_instance", { final_snapshot_identifier: "Last" }, "aws_db_snapshot", { id: "last" }],
])("the final snapshot of a %s is known by its name", (type, value, snapshotType, snapshot) => {
  const [name] = tableOf("aws").finalSnapshots!(type, fromPlain(value));
  expect(namesOf(AWS, snapshotType, fromPlain(snapshot))).toContain(name);
});

test("a Kubernetes object has one name, whichever type manages it", () => {
  const metadata = { name: "a", namespace: "shop" };
  const names = (type: string, value: object) => namesOf(sourceOf("kubernetes"), type, fromPlain(value));
  const [name] = names("kubernetes_config_map_v1", { metadata: [metadata] });
  expect(names("kubernetes_config_map", { metadata: [metadata] })).toContain(name);
  expect(names("kubernetes_manifest", { manifest: { apiVersion: "v1", kind: "ConfigMap", metadata } })).toContain(name);
});

test("a label cannot change what a selector means", () => {
  expect(tableOf("kubernetes").byTags({ env: "a,!b" })).toEqual([]);
});

test.each([
  ["the same", { cidr_block: "10.0.0.0/16", size: 1, tags: { a: "b" } }, "same"],
  ["a switch that is yet to be set", { cidr_block: "10.0.0.0/16", size: 0, tags: { a: "b" } }, "same"],
  ["another size", { cidr_block: "10.0.0.0/16", size: 2, tags: { a: "b" } }, "other"],
  ["one more tag", { cidr_block: "10.0.0.0/16", size: 1, tags: { a: "b", c: "d" } }, "other"],
  [
    "an older one",
    { cidr_block: "10.0.0.0/16", size: 1, tags: { a: "b" }, create_date: "2020-01-01T00:00:00Z" },
    "other",
  ],
])("beside an unanswered create, %s", (_, value, match) => {
  const create = { since: "2026-01-01T00:00:00Z", arguments: { cidr_block: "10.0.0.0/16", size: 1, tags: { a: "b" } } };
  expect(matchCreate(create as never, fromPlain(value), tableOf("aws"))).toBe(match);
});

test("Azure: what is idle in the stack's group goes with a sweep, and a disk only by its tag", async () => {
  const root = mkdtempSync(join(tmpdir(), "azure-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const trial = { root, env: {}, defer: (end: () => unknown) => onTestFinished(() => void end()) };
  const azure = await startAzure(trial);
  const own = await initialised({
    "main.tf": `
      provider "azurerm" {
        features {}
      }
      resource "azurerm_resource_group" "a" {
        name     = "shop"
        location = "westeurope"
      }`,
  });
  const stack = { ...own, env: { ...own.env, ...trial.env }, retryForMs: 0 };
  expect((await apply(stack)).ok).toBe(true);

  const make = async (path: string, body = {}) =>
    (await azure.call("PUT", `/subscriptions/${HOME}/resourceGroups/${path}`, { location: "westeurope", ...body })).id;
  const names = () => azure.alive().map((id: string) => id.split("/").at(-1));
  const disk = {
    sku: { name: "Standard_LRS" },
    properties: {
      diskSizeGB: 1,
      publicNetworkAccess: "Enabled",
      networkAccessPolicy: "AllowAll",
      creationData: { createOption: "Empty" },
    },
  };
  const groups = "providers/Microsoft.Network/networkSecurityGroups";
  await make("shop-2");
  await make(`shop-2/${groups}/next-door`, { tags: { env: "pr-70" } });
  await make(`shop-2/${groups}/tagged`, { tags: { env: "pr-8" } });
  await make(`shop/${groups}/idle`);
  await make("shop/providers/Microsoft.Compute/disks/data", { ...disk, tags: { env: "pr-7" } });

  const first = await destroy({ ...stack, sweep: true });
  expect([first.ok, first.leftovers!.left.map(({ heldBack }) => heldBack)]).toEqual([false, ["it may hold data"]]);
  expect(names().sort()).toEqual(["data", "next-door", "shop", "shop-2", "tagged"]);
  expect(await destroy({ ...stack, sweep: true, tags: { env: "pr-7" } })).toMatchObject({ ok: true, diagnostics: [] });
  expect(await sweep({ ...stack, tags: { env: "pr-8" } })).toMatchObject({ ok: true, diagnostics: [] });
  expect(names()).toEqual(["shop-2", "next-door"]);
});
