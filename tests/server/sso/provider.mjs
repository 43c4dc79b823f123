// An OpenID Connect provider from npm, on loopback. Any name signs in. Arguments: its port, and the redirect URI.
import Provider from "oidc-provider";

const [port, redirect] = process.argv.slice(2);
const provider = new Provider(`http://localhost:${port}`, {
  clients: [{ client_id: "memhold-app", client_secret: "s3cret+with/odd~signs", redirect_uris: [redirect] }],
  claims: { openid: ["sub"], email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: `${sub}@acme.test`, email_verified: true, groups: ["Engineering"] }),
  }),
});
provider.listen(Number(port), "127.0.0.1");
