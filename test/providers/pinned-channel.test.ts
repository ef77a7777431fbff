import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { createSecureServer } from "node:http2";
import { expect, onTestFinished, test } from "vitest";
import { makeCredentials } from "../../src/providers/plugin/process/certificate.js";
import { pinnedChannel } from "../../src/providers/plugin/process/pinned-channel.js";

const served = makeCredentials();

test.each([
  ["the announced certificate is accepted", served, undefined],
  ["another with the same name is refused", makeCredentials(), "wrong certificate"],
])("%s", async (_name, announced, failure) => {
  const server = createSecureServer(served).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const address = { host: "127.0.0.1", port: server.address().port };
  const channel = pinnedChannel(address, makeCredentials(), new X509Certificate(announced.cert).raw);
  await channel.ready;
  expect(channel.failure?.message).toBe(failure);
  channel.close("the test is over");
});
