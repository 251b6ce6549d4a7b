const IV_BYTES = 12;

/** Where a part belongs. It is authenticated with the part, so a hub cannot reorder, swap or cut a file. */
export interface PartPlace {
  id: string;
  offset: number;
  size: number;
}

export interface PartCipher {
  encrypt(data: Uint8Array, place: PartPlace): Promise<Uint8Array>;
  /** Rejects for a part that was changed or belongs elsewhere. */
  decrypt(data: Uint8Array, place: PartPlace): Promise<Uint8Array>;
}

/** AES-GCM for an incident's parts on their way through a hub, with a key of its own derived from the media key. */
export async function partCipher(mediaSecret: string): Promise<PartCipher> {
  const { subtle } = crypto;
  const bytes = (text: string) => new TextEncoder().encode(text);
  const material = await subtle.importKey("raw", bytes(mediaSecret), "HKDF", false, ["deriveKey"]);
  const key = await subtle.deriveKey(
    { name: "HKDF", hash: "SHA-256", salt: new Uint8Array(), info: bytes("reins incident 1") },
    material,
    { name: "AES-GCM", length: 128 },
    false,
    ["encrypt", "decrypt"],
  );
  const settings = (iv: Uint8Array<ArrayBuffer>, { id, offset, size }: PartPlace) => ({
    name: "AES-GCM",
    iv,
    additionalData: bytes(`${id} ${offset} ${size}`),
  });
  return {
    async encrypt(data, place) {
      const iv = crypto.getRandomValues(new Uint8Array(IV_BYTES));
      const encrypted = new Uint8Array(await subtle.encrypt(settings(iv, place), key, new Uint8Array(data)));
      const part = new Uint8Array(IV_BYTES + encrypted.length);
      part.set(iv);
      part.set(encrypted, IV_BYTES);
      return part;
    },
    async decrypt(data, place) {
      const part = new Uint8Array(data);
      const iv = part.subarray(0, IV_BYTES);
      return new Uint8Array(await subtle.decrypt(settings(iv, place), key, part.subarray(IV_BYTES)));
    },
  };
}
