export type { Encryption, EncryptionState } from "./encryption.ts";
