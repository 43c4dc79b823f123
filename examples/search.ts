// Saves and searches for one end user, with every path, argument and reply typed from the server's OpenAPI document.
// README.md in this folder says how to generate memhold.d.ts, and how to run this.

import { createHash, randomUUID } from "node:crypto";
import createClient from "openapi-fetch";
import type { paths } from "./memhold.d.ts";

const { MEMHOLD_URL, MEMHOLD_TOKEN } = process.env;

function forUser(id: string) {
  // This bearer token holds the bot's key, so it stays on your server. A browser gets one from /end-user/token.
  const digest = createHash("sha256").update(id).digest("hex");
  return createClient<paths>({
    baseUrl: `${MEMHOLD_URL}/api/v1`,
    headers: { Authorization: `Bearer ${MEMHOLD_TOKEN}~${digest}` },
  });
}

const memory = forUser("auth0|AbC");

const saved = await memory.POST("/tools/memory_save", {
  body: { content: "Prefers invoices as PDF, in Norwegian", metadata: { topic: "billing" } },
  headers: { "Idempotency-Key": randomUUID() }, // a retry under the same key saves nothing again
});
if (saved.error) throw new Error(saved.error.message);
console.log(`Saved #${saved.data.result.id}`);

const found = await memory.POST("/tools/memory_search", {
  body: { query: "how to send an invoice", metadata: { topic: "billing" } },
});
if (found.error) throw new Error(found.error.message);
for (const hit of found.data.result.results) console.log(`Found #${hit.id}: ${hit.snippet}`);
