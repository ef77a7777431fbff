// What is inside a cluster goes with the object that its endpoint comes from, and with no other: not a tunnel, a tunnel's
// key or a credential. Each scene starts from the same state, with another way from the provider to the cluster.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { startAws } from "../../lib/aws.mjs";
import { addresses, assertNames } from "../../lib/disk.mjs";
import { assertStateMatches, startKubernetes } from "../../lib/kubernetes.mjs";
import { APPLY, DESTROY, alive, build, read, refused, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

const INSIDE = "kubernetes_config_map_v1.settings";
const SECOND = "-var=generation=second";
const QUICK = { own: ["-retry-for=0s"] };
const portOf = (text) => 20000 + (parseInt(createHash("sha1").update(text).digest("hex").slice(0, 4), 16) % 10000);

const route = (host, blocks = "") => `locals {\n host = ${host}\n}\n${blocks}\n`;
const relay = (to) =>
  `resource "terraform_data" "door" {\n input = { to = ${to}, key = terraform_data.credential.id }\n}`;
const override = (resource, setting) => `resource ${resource} {\n lifecycle {\n ${setting}\n }\n}\n`;
const MANAGED = `
resource "aws_eks_cluster" "cluster" {
  name     = var.generation
  role_arn = "arn:aws:iam::123456789012:role/cluster"
  vpc_config {
    subnet_ids = ["subnet-a", "subnet-b"]
  }
}

locals {
  cluster = { name = aws_eks_cluster.cluster.id, ca = file(aws_eks_cluster.cluster.id == "" ? "" : "cluster/ca.pem") }
}
`;

export default async function (t) {
  const kubernetes = await startKubernetes(t);
  const [first, second] = await Promise.all(
    ["first", "second"].map((name) => kubernetes.createCluster({ token: `token-${name}`, port: portOf(name) })),
  );
  await build(t);
  const start = Object.entries({ "world/cluster-first": "first", "override.tf": "" }).concat(
    ["route.tf", "terraform.tfstate"].map((name) => [name, read(t, name)]),
  );
  const failures = [];
  async function scene(name, files, play) {
    t.remove("world");
    for (const [file, text] of [...start, ...Object.entries(files)]) t.write(file, text);
    try {
      if (files["route.tf"]?.includes("resource ")) await build(t, "-refresh=false", `-exclude=${INSIDE}`);
      await play();
    } catch (error) {
      failures.push(`${name}: ${error.message}`);
    }
  }
  const dropsNothing = (args, names) => async () => {
    const before = addresses(t);
    assertNames(refused(await t.subject(args, QUICK), args[0]), ...names);
    same([addresses(t), alive(t)], [before, ["cluster-first"]], "in state and alive");
  };
  const dropsAll = async () => {
    assertNames(succeeded(await t.subject(["plan", "-destroy", "-out=saved"], QUICK)), INSIDE);
    assertNames(succeeded(await t.subject(["apply", "saved"])), "load balancers");
    same([addresses(t), alive(t)], [[], []], "in state and alive");
  };
  const moves = async () => {
    succeeded(await t.subject([...APPLY, SECOND], QUICK));
    same(alive(t), ["cluster-second"], "alive");
    await assertStateMatches(t, second, ["settings"]);
    await second.remove("kubernetes_config_map_v1", "settings");
  };

  first.disconnect();
  const unreachable = ["cannot be reached"];
  const throughRelay = { "route.tf": route("terraform_data.door.output.to", relay("local.endpoint")) };
  const fromData = 'data "external" "door" {\n program = ["cat"]\n query = { to = local.endpoint }\n}';
  await scene("a credential goes", {}, dropsNothing([...DESTROY, "-target=terraform_data.credential"], unreachable));
  await scene("a tunnel goes", throughRelay, dropsNothing([...DESTROY, "-target=terraform_data.door"], unreachable));
  await scene(
    "a tunnel to another stack's cluster goes, with its key",
    { "route.tf": route("terraform_data.door.output.to", relay(JSON.stringify(first.host))) },
    dropsNothing(DESTROY, unreachable),
  );
  await scene(
    "a tunnel with a port of its own goes",
    {
      "route.tf": route(
        '"https://127.0.0.1:${20000 + parseint(substr(local_file.tunnel.id, 0, 4), 16) % 10000}"',
        'resource "local_file" "tunnel" {\n filename = "tunnel"\n content = "first"\n}',
      ),
    },
    dropsNothing(DESTROY, unreachable),
  );
  await scene("the cluster goes, behind a tunnel", throughRelay, dropsAll);
  await scene(
    "the cluster goes, behind a data source",
    { "route.tf": route("data.external.door.result.to", fromData) },
    dropsAll,
  );
  await scene(
    "the cluster is replaced around an excluded object",
    {},
    dropsNothing([...APPLY, SECOND, `-exclude=${INSIDE}`], [INSIDE]),
  );
  const isProtected = { "override.tf": override('"kubernetes_config_map_v1" "settings"', "prevent_destroy = true") };
  await scene("it is replaced around a protected one", isProtected, dropsNothing([...APPLY, SECOND], [INSIDE]));
  await scene(
    "it alone is targeted, around a protected one",
    isProtected,
    dropsNothing([...APPLY, SECOND, "-target=terraform_data.cluster"], [INSIDE]),
  );
  const newFirst = { "override.tf": override('"terraform_data" "cluster"', "create_before_destroy = true") };
  await scene("it is replaced", {}, moves);
  await scene("it is replaced new-first", newFirst, moves);
  const published = [
    'resource "local_file" "address" {\n filename = "address"\n content = local.endpoint\n}',
    'data "local_file" "address" {\n filename = local_file.address.filename\n}',
  ].join("\n");
  await scene(
    "it is replaced, and its address is published and looked up",
    { "route.tf": route("data.local_file.address.content", published) },
    moves,
  );
  const stuck =
    'resource "terraform_data" "cluster" {\n provisioner "local-exec" {\n when = destroy\n command = "false"\n }\n}';
  await scene("its delete fails, and a second run finishes", { "override.tf": stuck }, async () => {
    await dropsNothing(DESTROY, [INSIDE])();
    refused(await t.subject([...APPLY, SECOND], QUICK), "the replacement");
    assert.ok(addresses(t).includes(INSIDE), "what is inside left state");
    t.write("override.tf", "");
    await dropsAll();
  });

  await first.reconnect();
  await scene("it is replaced new-first while it answers", newFirst, async () => {
    await moves();
    same(await first.alive(), [], "left in the old cluster");
  });

  // Refresh cannot find a scripted cluster gone, so these scenes start from one that a cloud made.
  const aws = await startAws(t);
  const lookUp =
    'data "external" "door" {\n program = ["sh", "-c", "ls world >&2 && cat"]\n query = { to = local.endpoint }\n}';
  t.remove("terraform.tfstate");
  t.write("override.tf", "");
  t.write("cluster.tf", MANAGED);
  t.write("route.tf", route("data.external.door.result.to", lookUp));
  t.write("world/cluster-first", "");
  await build(t);
  const managed = { "terraform.tfstate": read(t, "terraform.tfstate") };
  await aws.rest("eks", "DELETE", "/clusters/first");
  first.disconnect();
  const byHand = (play) => () => (t.remove("world"), play());
  await scene("it was deleted by hand, and the rest is destroyed", managed, byHand(dropsAll));
  await scene(
    "it was deleted by hand, and a data source looks it up",
    { ...managed, "route.tf": route("data.external.door.result.to", lookUp) },
    byHand(dropsAll),
  );
  await scene("it was deleted by hand, and is made anew", managed, async () => {
    succeeded(await t.subject([...APPLY, SECOND], QUICK));
    same(JSON.parse(await aws.rest("eks", "GET", "/clusters")).clusters, ["second"], "alive");
    await assertStateMatches(t, second, ["settings"]);
  });
  assert.equal(failures.join("; "), "");
}
