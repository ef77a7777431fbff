import { expect, test } from "vitest";
import {
  canCoexist,
  enclosingIds,
  identityConflict,
  isBackReference,
  ownIds,
  uniqueIdentity,
} from "../../src/clouds/rules/ids.js";
import { endpointSettings, hintedMs, isKnownCloud, leftOutside } from "../../src/clouds/rules/knowledge.js";
import { withMarks } from "../../src/values/marks.js";
import { fromPlain } from "../../src/values/plain.js";
import { STRING } from "../../src/values/types.js";
import { objectValue, SENSITIVE, stringValue, tupleValue, unknownValue } from "../../src/values/value.js";
import { sourceOf } from "./support.js";

const sourceFor = (type: string) => sourceOf(type.split("_")[0]!);
const GROUP = "/subscriptions/S/resourceGroups/Web";
const ROLE = "arn:aws:iam::111111111111:role/app";
const TOPIC = "arn:aws:sns:us-east-1:111111111111:alerts";
const QUEUE = "https://sqs.us-east-1.amazonaws.com/111111111111/jobs";
const LAYER = "arn:aws:lambda:us-east-1:111111111111:layer:tools,1";
const DATASET = "projects/p/datasets/d";

test.each([
  ["aws_vpc", { id: "vpc-0123abcd", arn: "arn:aws:ec2:r:1:vpc/v" }, ["vpc-0123abcd", "arn:aws:ec2:r:1:vpc/v"]],
  ["aws_iam_role", { id: "prod-app-01", arn: ROLE }, [ROLE]],
  ["aws_cloudwatch_event_target", { id: "rule-target", arn: ROLE }, []],
  ["azurerm_resource_group", { id: GROUP }, [GROUP.toLowerCase()]],
  ["azurerm_subnet_route_table_association", { id: `${GROUP}/providers/N/virtualNetworks/v/subnets/s` }, []],
  [
    "google_compute_network",
    {
      id: "projects/p/global/networks/n",
      self_link: "https://www.googleapis.com/compute/v1/projects/p/global/networks/n",
    },
    ["projects/p/global/networks/n"],
  ],
  ["kubernetes_secret_v1", { id: "default/login" }, []],
])("own ids of %s", (type, attributes, ids) => {
  expect(ownIds(sourceFor(type), type, fromPlain(attributes))).toEqual(ids);
});

test("an Azure id lies inside its parents, and no other kind does", () => {
  const nic = `${GROUP}/providers/N/networkInterfaces/a`;
  const parents = enclosingIds(`${nic}/ipConfigurations/b`);
  expect([parents[0], parents.at(-2)]).toEqual([nic.toLowerCase(), GROUP.toLowerCase()]);
  expect(enclosingIds("/srv/a/b/c/d/e")).toEqual([]);
});

test.each([
  ["azurerm_virtual_network", ["subnet", { key: stringValue("a") }, "id"], true],
  ["azurerm_virtual_network", ["subnet", "security_group"], false],
  ["aws_instance", ["tags"], true],
  ["aws_instance", ["subnet_id"], false],
])("back-reference in %s: %j", (type, path, expected) => {
  expect(isBackReference(sourceFor(type), type, path)).toBe(expected);
});

const plannedOf = (attributes: Record<string, string | undefined>) =>
  objectValue(
    Object.entries(attributes).map(([name, text]) => [
      name,
      text === undefined ? unknownValue(STRING) : stringValue(text),
    ]),
  );

test.each([
  ["aws_security_group", { name: "a" }, { name: "b" }, true],
  ["aws_security_group", { name: "a" }, { name: "A" }, false],
  ["aws_security_group", { name: "a" }, { name: undefined }, false],
  ["aws_security_group", { name: "a-1" }, { name: undefined, name_prefix: "a-" }, true],
  ["aws_sns_topic", { name: "a" }, { name: "a" }, false],
  ["aws_subnet", { name: "a" }, { name: "b" }, false],
  ["azurerm_public_ip", { name: "a" }, { name: "b" }, true],
  ["azurerm_public_ip", { name: "a", domain_name_label: "www" }, { name: "b", domain_name_label: "www" }, false],
  ["azurerm_public_ip", { name: "a", domain_name_label: "www" }, { name: "b", domain_name_label: undefined }, false],
  ["other_thing", { name: "a" }, { name: "b" }, false],
])("%s %j beside %j", (type, before, after, expected) => {
  expect(canCoexist(sourceFor(type), type, plannedOf(before), plannedOf(after)) !== undefined).toBe(expected);
});

test.each([
  ["an address that Azure picks", { private_ip_address: undefined }, true],
  ["another fixed address", { private_ip_address: "10.0.0.9" }, true],
  ["the same fixed address", { private_ip_address: "10.0.0.5" }, false],
  ["the same public address", { public_ip_address_id: "/IP" }, false],
  ["a public address that is not known", { public_ip_address_id: undefined }, false],
])("a renamed interface with %s", (_name, configuration, expected) => {
  const interfaceOf = (name: string, ...configurations: Record<string, string | undefined>[]) =>
    objectValue([
      ["name", stringValue(name)],
      ["ip_configuration", tupleValue(configurations.map(plannedOf))],
    ]);
  const second = { private_ip_address: "10.0.0.5", public_ip_address_id: "/ip" };
  const [before, after] = [
    interfaceOf("a", { private_ip_address: "10.0.0.4" }, second),
    interfaceOf("b", configuration),
  ];
  const type = "azurerm_network_interface";
  expect(canCoexist(sourceFor(type), type, before, after) !== undefined).toBe(expected);
});

test.each([
  ["aws_iam_role", { id: "app", arn: ROLE }, { id: "app", arn: ROLE }, true],
  ["aws_iam_role", { id: "app", arn: ROLE }, { id: "app", arn: ROLE.replace("1111", "2222") }, false],
  ["aws_iam_role_policy", { id: "app-1a2b3c4d" }, { id: "app-1a2b3c4d" }, false],
  ["aws_iam_role", { id: "app", arn: "arn:aws:iam:::role/app" }, { id: "app", arn: "arn:aws:iam:::role/app" }, false],
  ["aws_ram_resource_share_accepter", { id: ROLE }, { id: ROLE }, false],
  ["azurerm_storage_blob", { id: "https://a.example/c/x" }, { id: "https://a.example/c/X" }, false],
  ["aws_s3_bucket_policy", { id: "logs" }, { id: "logs" }, true],
  ["azurerm_resource_group", { id: GROUP }, { id: GROUP.toLowerCase() }, true],
  ["aws_sns_topic_policy", { id: TOPIC, arn: TOPIC }, { id: TOPIC, arn: TOPIC }, true],
  ["aws_sqs_queue_policy", { id: QUEUE }, { id: QUEUE }, true],
  ["aws_autoscaling_notification", { id: TOPIC, group_names: ["a"] }, { id: TOPIC, group_names: ["b"] }, false],
  ["aws_lambda_layer_version_permission", { id: LAYER, statement_id: "a" }, { id: LAYER, statement_id: "b" }, false],
  ["aws_cloudwatch_event_target", { id: "rule-a", arn: TOPIC }, { id: "rule-a", arn: TOPIC }, false],
  ["google_bigquery_dataset", { id: DATASET }, { id: DATASET }, true],
  ["google_bigquery_dataset_access", { id: DATASET, role: "READER" }, { id: DATASET, role: "WRITER" }, false],
  ["azurerm_management_group", { id: "/providers/M/groups/a" }, { id: "/providers/M/groups/a" }, false],
  ["other_thing", { id: "a" }, { id: "a" }, false],
])("one %s? %j %j", (type, a, b, expected) => {
  const [first, second] = [a, b].map((plain) => uniqueIdentity(sourceFor(type), type, fromPlain(plain)));
  expect(first !== undefined && first === second).toBe(expected);
});

test.each([
  ["aws_iam_user", { arn: ROLE }, { arn: ROLE.replace("1111", "2222") }, true],
  ["aws_iam_user", { arn: ROLE }, { arn: ROLE.replace("app", "team/app") }, false],
  ["aws_iam_user", { arn: ROLE }, { arn: "arn:aws:iam:::role/app" }, false],
  ["aws_iam_role", { arn: ROLE, unique_id: "AROA1" }, { arn: ROLE, unique_id: "AROA2" }, true],
  ["aws_cloudwatch_event_target", { arn: ROLE }, { arn: ROLE.replace("1111", "2222") }, false],
  ["kubernetes_secret_v1", { metadata: [{ uid: "a" }] }, { metadata: [{ uid: "b" }] }, true],
  ["kubernetes_secret_v1", { metadata: [{ uid: "" }] }, { metadata: [{ uid: "b" }] }, false],
])("conflict in %s: %j %j", (type, stored, read, expected) => {
  expect(identityConflict(sourceFor(type), type, fromPlain(stored), fromPlain(read)) !== undefined).toBe(expected);
});

test("a conflict does not quote a sensitive identity", () => {
  const role = (id: string) => objectValue([["unique_id", withMarks(stringValue(id), SENSITIVE)]]);
  expect(identityConflict(sourceOf("aws"), "aws_iam_role", role("AROA1"), role("AROA2"))).toBe(
    "its unique_id is not the one in state",
  );
});

test("time_sleep states its durations, and is no cloud", () => {
  const sleep = fromPlain({ create_duration: "1.5m", destroy_duration: null });
  expect(hintedMs(sourceOf("time"), "time_sleep", "create", sleep)).toBe(90_000);
  expect(hintedMs(sourceOf("time"), "time_sleep", "delete", sleep)).toBeUndefined();
  expect(isKnownCloud(sourceOf("time"))).toBe(false);
});

test.each([
  ["helm", [["kubernetes", "host"]]],
  ["mysql", [["endpoint"]]],
  ["aws", []],
  ["other", [["host"], ["endpoint"], ["address"], ["url"]]],
])("endpoint settings of %s", (provider, paths) => {
  expect(endpointSettings(sourceOf(provider))).toEqual(paths);
});

test("the warning about a cluster's leavings fits what was inside", () => {
  const warning = leftOutside(sourceOf("kubernetes"), ["kubernetes_persistent_volume_claim_v1"]);
  expect(warning).toMatch(/Look for volumes\.$/);
  expect(leftOutside(sourceOf("postgresql"), ["postgresql_role"])).toBeUndefined();
});
