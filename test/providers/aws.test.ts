import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { readLogEntry } from "../../src/clouds/rules/knowledge.js";
import { toPlain } from "../../src/values/plain.js";
import { blockOf, object, ok, open, providerPids, remove, source } from "./support.js";

const AWS = source("aws");

/** Refuses every call, and names the VPC that it was about. */
async function refusingEc2() {
  const server = createServer(async (request, response) => {
    const id = new URLSearchParams(await text(request)).get("VpcId");
    const error = `<Code>DependencyViolation</Code><Message>${id} is in use</Message>`;
    response.writeHead(400).end(`<Response><Errors><Error>${error}</Error></Errors></Response>`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("aws works from a cached schema, and each delete hears only its own refusals", async () => {
  const url = await refusingEc2();
  const env = { AWS_ENDPOINT_URL: url, AWS_EC2_METADATA_DISABLED: "true", HTTPS_PROXY: url, NO_PROXY: "127.0.0.1" };
  const cold = open({ env });
  await cold.catalog.schema(AWS);
  await cold.catalog.close();

  const { catalog } = open({ dir: cold.dir, env: { ...env, HOME: cold.dir } });
  const schema = await catalog.schema(AWS);
  expect(providerPids()).toEqual([]);
  expect(schema.typeNames("managed").length).toBeGreaterThan(1000);
  expect(schema.resource("managed", "aws_vpc")).toBe(schema.resource("managed", "aws_vpc"));

  const provider = await catalog.start(AWS, { watchLog: true });
  const settings = {
    region: "us-east-1",
    access_key: "test",
    secret_key: "test",
    skip_credentials_validation: true,
    skip_requesting_account_id: true,
    skip_metadata_api_check: "true",
  };
  await ok(provider.configure(object(schema.settings, settings)));

  const identity = object(schema.identity("aws_vpc")!.block, { id: "vpc-1" });
  const { objects } = await ok(provider.import("aws_vpc", { identity }));
  expect([toPlain(objects[0].value), JSON.parse(objects[0].identity!.json)]).toMatchObject([
    { id: "vpc-1" },
    { id: "vpc-1" },
  ]);

  const ids = ["vpc-1", "vpc-12"];
  const heard = ids.map(() => new Set<string>());
  const deletes = ids.map((id, index) =>
    remove(
      provider,
      "aws_vpc",
      { value: object(blockOf(provider, "aws_vpc"), { id, region: "us-east-1" }) },
      (entry) => {
        const event = readLogEntry(AWS, entry);
        if (event?.kind === "refused") heard[index].add(event.text);
      },
    ),
  );
  await vi.waitFor(() => expect(heard.map(({ size }) => size)).not.toContain(0), { timeout: 60_000 });
  await provider.stop();
  expect((await Promise.all(deletes)).map(({ value }) => toPlain(value))).toMatchObject(ids.map((id) => ({ id })));
  expect(heard.map((texts) => [...texts])).toEqual(ids.map((id) => [expect.stringContaining(`${id} is in use`)]));
});
