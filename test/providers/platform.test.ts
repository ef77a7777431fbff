import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { makeCredentials } from "../../src/providers/plugin/process/certificate.js";
import { residentKib } from "../../src/providers/plugin/process/memory.js";

test("the client's certificate is on a curve that the oldest providers know", () => {
  const certificate = new X509Certificate(makeCredentials().cert);
  expect(certificate.publicKey.asymmetricKeyDetails).toEqual({ namedCurve: "prime256v1" });
  expect(certificate.verify(certificate.publicKey)).toBe(true);
});

test.each(["linux", "darwin"] as const)("a process's memory is found in the way of %s", async (platform) => {
  expect((await residentKib(process.pid, platform)) * 1024).toBeGreaterThan(process.memoryUsage.rss() / 2);
  expect(await residentKib(2 ** 30, platform)).toBe(0);
});
