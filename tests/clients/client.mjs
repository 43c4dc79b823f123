// The official TypeScript clients, driven by the Python tests. Each line of output is one JSON value.
//   node client.mjs ERA URL KEY CALLS    makes the calls with a bearer key
//   node client.mjs ERA URL CALLBACK     signs in: prints where to go, and reads the callback's URL from standard input
import { createInterface } from "node:readline/promises";

const [era, url, credential, calls] = process.argv.slice(2);
const modern = era === "2026-07-28";
const { Client, StreamableHTTPClientTransport, UnauthorizedError } = modern
  ? await import("@modelcontextprotocol/client")
  : {
      ...(await import("@modelcontextprotocol/sdk/client/index.js")),
      ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      ...(await import("@modelcontextprotocol/sdk/client/auth.js")),
    };

const say = (value) => console.log(JSON.stringify(value));
const newTransport = (options) => new StreamableHTTPClientTransport(new URL(url), options);

async function connect(transport) {
  const client = new Client({ name: "tests", version: "1" }, modern ? { versionNegotiation: { mode: "auto" } } : {});
  await client.connect(transport);
  return client;
}

async function withKey() {
  const transport = newTransport({ requestInit: { headers: { Authorization: `Bearer ${credential}` } } });
  const client = await connect(transport);
  const { tools } = await client.listTools();
  const results = [];
  for (const [name, args] of JSON.parse(calls)) results.push(await client.callTool({ name, arguments: args }));
  say({ version: transport.protocolVersion, tools: tools.map((tool) => tool.name), results });
  await client.close();
}

async function signingIn() {
  const kept = {};
  const authProvider = {
    redirectUrl: credential,
    clientMetadata: { client_name: "TypeScript", redirect_uris: [credential], token_endpoint_auth_method: "none" },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
    redirectToAuthorization: (address) => say({ authorize: address.href }),
  };
  const first = newTransport({ authProvider });
  await connect(first).catch((error) => {
    if (!(error instanceof UnauthorizedError)) throw error;
  });
  const input = createInterface({ input: process.stdin });
  const answer = new URL(await input.question("")).searchParams;
  input.close();
  await first.finishAuth(modern ? answer : answer.get("code"));

  const clients = await Promise.all([1, 2, 3, 4].map(() => connect(newTransport({ authProvider }))));
  const saved = await clients[0].callTool({ name: "memory_save", arguments: { content: "We deploy on Tuesdays" } });
  // Four connections meet a refused token at once, and each refreshes it.
  kept.tokens = { ...kept.tokens, access_token: "stale" };
  const get = (client) => client.callTool({ name: "memory_get", arguments: { id: saved.structuredContent.id } });
  say({ authors: (await Promise.all(clients.map(get))).map((result) => result.structuredContent.author) });
  await Promise.all(clients.map((client) => client.close()));
}

await (calls ? withKey() : signingIn());
