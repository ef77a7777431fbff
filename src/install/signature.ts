/** The id of the key that made a detached signature, or undefined when none of the keys did. */
export async function findSigner(
  document: Uint8Array,
  binarySignature: Uint8Array,
  armoredKeys: readonly string[],
): Promise<string | undefined> {
  const openpgp = await import("openpgp");
  // Publishers extend their keys after signing, and old releases are signed with DSA, as the stock engines allow.
  const config = { allowInsecureVerificationWithReformattedKeys: true, rejectPublicKeyAlgorithms: new Set<never>() };
  for (const armored of armoredKeys) {
    try {
      const key = await openpgp.readKey({ armoredKey: armored });
      await openpgp.verify({
        message: await openpgp.createMessage({ binary: document }),
        signature: await openpgp.readSignature({ binarySignature }),
        verificationKeys: key,
        expectSigned: true,
        format: "binary",
        config,
      });
      return key.getKeyID().toHex().toUpperCase();
    } catch {
      // Another of the keys may be the one.
    }
  }
  return undefined;
}
