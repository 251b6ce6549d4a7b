import { readFileSync } from "node:fs";
import { HELP_RULES, type HelpRule } from "../../protocol/help.ts";

const SECRET_PREFIX = "whsec_";
/** The range that Standard Webhooks gives. */
const SECRET_BYTES = { min: 24, max: 64 };

export interface WebhookTarget {
  url: string;
  key: Buffer;
}

export interface HelpSettings {
  rules: readonly HelpRule[];
  webhook: WebhookTarget | undefined;
}

/**
 * The webhook comes from variables alone, since any user of the machine can read a command line, and an address often
 * holds a token too. For the same reason no error repeats a value.
 */
export function helpSettings(rules: (HelpRule | "none")[] | undefined, env: NodeJS.ProcessEnv): HelpSettings {
  return {
    rules: rules?.filter((rule) => rule !== "none") ?? HELP_RULES,
    webhook: env.REINS_WEBHOOK_URL ? webhookOf(env) : undefined,
  };
}

function webhookOf(env: NodeJS.ProcessEnv): WebhookTarget {
  const url = URL.parse(env.REINS_WEBHOOK_URL ?? "");
  if (url?.protocol !== "http:" && url?.protocol !== "https:")
    throw new Error("REINS_WEBHOOK_URL must start with http:// or https://");
  if (url.username || url.password)
    throw new Error(
      "REINS_WEBHOOK_URL cannot hold a user or a password: have the receiver check the signature",
    );
  const file = env.REINS_WEBHOOK_SECRET_FILE;
  const secret = (file ? readFileSync(file, "utf8") : (env.REINS_WEBHOOK_SECRET ?? "")).trim();
  const encoded = secret.startsWith(SECRET_PREFIX) ? secret.slice(SECRET_PREFIX.length) : "";
  const key = Buffer.from(encoded, "base64");
  if (
    /^[A-Za-z0-9+/]+={0,2}$/.test(encoded) &&
    key.length >= SECRET_BYTES.min &&
    key.length <= SECRET_BYTES.max
  )
    return { url: url.href, key };
  throw new Error(
    `a webhook needs REINS_WEBHOOK_SECRET or REINS_WEBHOOK_SECRET_FILE: "${SECRET_PREFIX}" and ${SECRET_BYTES.min} to ` +
      `${SECRET_BYTES.max} bytes in base64. Make one with: echo "${SECRET_PREFIX}$(openssl rand -base64 32)"`,
  );
}
