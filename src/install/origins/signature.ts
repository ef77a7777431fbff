import type { Config, Key } from "openpgp";
import { messageOf } from "../../base/diagnostic.js";

export type SignatureCheck =
  | Readonly<{ kind: "signed"; keyId: string; expired: boolean }>
  /** `reason` is missing when none of the keys made the signature. */
  | Readonly<{ kind: "refused"; reason?: string }>;

/** Checks a detached signature. Each armored text may hold several keys. */
export async function checkSignature(
  document: Uint8Array,
  binarySignature: Uint8Array,
  armoredRings: readonly string[],
): Promise<SignatureCheck> {
  const openpgp = await import("openpgp");
  const { hash, signature: types } = openpgp.enums;
  // Old releases are signed with DSA, short RSA keys or SHA-1, and the stock engines install them.
  const config: Config = {
    ...openpgp.config,
    rejectPublicKeyAlgorithms: new Set(),
    rejectMessageHashAlgorithms: new Set([hash.md5, hash.ripemd]),
    minRSABits: 1024,
  };
  let reason: string | undefined;
  const note = (error: unknown): never[] => {
    reason = messageOf(error);
    return [];
  };
  const rings = await Promise.all(armoredRings.map((armoredKeys) => openpgp.readKeys({ armoredKeys }).catch(note)));
  const signatures = await openpgp.readSignature({ binarySignature }).then(({ packets }) => [...packets], note);
  const [content = {}] = (await openpgp.createMessage({ binary: document })).packets;

  let expired: SignatureCheck | undefined;
  for (const signature of signatures) {
    const { issuerKeyID, signatureType, created } = signature;
    if (!created || (signatureType !== types.binary && signatureType !== types.text)) continue;
    const signerAt = (key: Key, date: Date | null): ReturnType<Key["getSigningKey"]> =>
      key.getSigningKey(issuerKeyID, date, undefined, config);
    for (const key of rings.flat().filter((one) => one.getKeys(issuerKeyID).length > 0)) {
      try {
        // Publishers renew a key and leave the old copy in the registry, so no date decides. A revocation does.
        const { keyPacket } = await signerAt(key, null);
        await signature.verify(keyPacket, signatureType, content, created, true, config);
      } catch (error) {
        note(error);
        continue;
      }
      const [now] = await Promise.allSettled([signerAt(key, new Date())]);
      const keyId = key.getKeyID().toHex().toUpperCase();
      if (now.status === "fulfilled" && !signature.isExpired()) return { kind: "signed", keyId, expired: false };
      expired = { kind: "signed", keyId, expired: true };
    }
  }
  return expired ?? { kind: "refused", reason };
}
