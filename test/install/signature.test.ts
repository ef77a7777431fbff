import * as openpgp from "openpgp";
import { expect, test } from "vitest";
import { checkSignature } from "../../src/install/origins/signature.js";

const SUMS = Buffer.from("the checksums");
const LONG_AGO = new Date("2020-01-01");
const userIDs = [{ name: "Publisher" }];
const generate = (more = {}) => openpgp.generateKey({ userIDs, format: "object", date: LONG_AGO, ...more });

const sign = async (signingKeys: openpgp.PrivateKey, config = {}) =>
  openpgp.sign({
    ...{ message: await openpgp.createMessage({ binary: SUMS }), signingKeys, config },
    detached: true,
    format: "binary",
  });

test("a key whose listed copy expired before it signed is accepted as expired, for the right text only", async () => {
  const old = await generate({ keyExpirationTime: 3600 });
  const renewed = await openpgp.reformatKey({ privateKey: old.privateKey, userIDs, format: "object" });
  const signature = await sign(renewed.privateKey);
  const [listed, fresh] = [old.publicKey.armor(), renewed.publicKey.armor()];
  expect(await checkSignature(SUMS, signature, [listed])).toMatchObject({ kind: "signed", expired: true });
  expect(await checkSignature(SUMS, signature, [listed, fresh])).toMatchObject({ kind: "signed", expired: false });
  expect(await checkSignature(Buffer.from("others"), signature, [listed])).toMatchObject({ kind: "refused" });
});

test("any key of a ring may sign, also a short one", async () => {
  const config = { minRSABits: 1024 };
  const [first, second] = [await generate(), await generate({ type: "rsa", rsaBits: 1024, config })];
  const ring = openpgp.armor(
    openpgp.enums.armor.publicKey,
    Buffer.concat([first.publicKey.write(), second.publicKey.write()]),
  );
  const keyId = second.publicKey.getKeyID().toHex().toUpperCase();
  expect(await checkSignature(SUMS, await sign(second.privateKey, config), [ring])).toMatchObject({ keyId });
});

test("a revoked key is refused, with the reason", async () => {
  const { privateKey } = await generate();
  const { publicKey } = await openpgp.revokeKey({ key: privateKey });
  expect(await checkSignature(SUMS, await sign(privateKey), [publicKey])).toEqual({
    kind: "refused",
    reason: expect.stringContaining("revoked"),
  });
});
