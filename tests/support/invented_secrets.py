"""Invented secrets in their issuers' shapes. They are made at run time so that no scanner trips on this repository."""

import base64
import json
import random
import string
from collections.abc import Callable

ALNUM = string.ascii_letters + string.digits
URLSAFE = ALNUM + "-_"
BASE64 = ALNUM + "+/"
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"
DIGITS = string.digits

# Repeated, each of these is a worst case for one of the detectors.
AWKWARD = (
    *("a", "sk-", "eyJ-", "eyJaaaaaaaaaa.", "token=", "token:a(", 'password="', "pwd=a.b", "://a:b@", "://a:", "curl "),
    *("<private>", "<private ", "-----BEGIN " + "PRIVATE KEY-----", "bearer ", "1:AA", "Q~-", "SG.-", "--token "),
)

# A string is literal; a pair is an alphabet and a length.
Part = str | tuple[str, int]
KEYS: dict[str, list[Part]] = {
    "memhold key": ["mhk_", (URLSAFE, 43)],
    "memhold access token": ["mho_", (URLSAFE, 43)],
    "memhold refresh token": ["mhr_", (URLSAFE, 43)],
    "Anthropic": ["sk-ant-api03-", (URLSAFE, 93), "AA"],
    "OpenAI project": ["sk-proj-", (URLSAFE, 156)],
    "OpenAI legacy": ["sk-", (ALNUM, 48)],
    "OpenRouter": ["sk-or-v1-", (HEX, 64)],
    "DeepSeek": ["sk-", (HEX, 32)],
    "AWS key id": ["AKIA", (UPPER, 16)],
    "AWS session key id": ["ASIA", (UPPER, 16)],
    "GitHub classic": ["ghp_", (ALNUM, 36)],
    "GitHub app": ["ghs_", (ALNUM, 36)],
    "GitHub fine-grained": ["github_pat_", (ALNUM, 22), "_", (ALNUM, 59)],
    "GitLab": ["glpat-", (URLSAFE, 20)],
    "Slack bot": ["xoxb-", (DIGITS, 12), "-", (DIGITS, 13), "-", (ALNUM, 24)],
    "Slack app": ["xapp-1-A", (UPPER, 10), "-", (DIGITS, 13), "-", (HEX, 64)],
    "Telegram": [(DIGITS, 10), ":AA", (URLSAFE, 33)],
    "Stripe": ["sk_live_", (ALNUM, 99)],
    "Stripe webhook": ["whsec_", (ALNUM, 32)],
    "Google API": ["AIza", (URLSAFE, 35)],
    "Google client secret": ["GOCSPX-", (URLSAFE, 28)],
    "Google access token": ["ya29.", (URLSAFE, 160)],
    "Azure client secret": [(ALNUM, 3), "8Q~", (URLSAFE, 34)],
    "Hugging Face": ["hf_", (string.ascii_letters, 34)],
    "npm": ["npm_", (ALNUM, 36)],
    "PyPI": ["pypi-Ag", (URLSAFE, 150)],
    "Docker": ["dckr_pat_", (URLSAFE, 27)],
    "SendGrid": ["SG.", (URLSAFE, 22), ".", (URLSAFE, 43)],
    "Twilio": ["SK", (HEX, 32)],
    "Mailchimp": [(HEX, 32), "-us14"],
    "Shopify": ["shpat_", (HEX, 32)],
    "DigitalOcean": ["dop_v1_", (HEX, 64)],
    "Fly.io": ["fm2_", (BASE64, 400)],
    "Supabase": ["sbp_", (HEX, 40)],
    "Databricks": ["dapi", (HEX, 32)],
    "Vault": ["hvs.", (URLSAFE, 95)],
    "Tailscale": ["tskey-auth-", (ALNUM, 12), "-", (ALNUM, 32)],
    "Atlassian": ["ATATT3", (URLSAFE, 186)],
    "Linear": ["lin_api_", (ALNUM, 40)],
    "Notion": ["ntn_", (DIGITS, 11), (ALNUM, 35)],
    "Groq": ["gsk_", (ALNUM, 52)],
    "xAI": ["xai-", (ALNUM, 80)],
    "Replicate": ["r8_", (ALNUM, 37)],
}
# Places where a key with a shape of its own turns up. None names it as a secret.
SURROUNDINGS = (
    "{}",
    "Deploys use {}.",
    "use `{}` for staging",
    '{{"value": "first line\\n{}"}}',
    "https://example.com/hook?v%3D{}&page=2",
    "\x1b[32m{}\x1b[0m",
    "鍵は{}です",
    "| ci | {} |\r\n",
)
# Places that give away a secret with no shape, and what stands there.
PLACES: dict[str, list[Part]] = {
    "AWS_SECRET_ACCESS_KEY={}": [(BASE64, 40)],
    "aws_secret_access_key = {}": [(BASE64, 40)],
    'export DATADOG_API_KEY="{}"': [(HEX, 32)],
    '{{"client_secret": "{}", "scope": "read"}}': [(URLSAFE, 32)],
    "db:\n  password: {}\n  port: 5432": [(ALNUM, 13), (DIGITS, 1)],
    "connect(user='app', password='{}')": [(ALNUM + "!#%&*", 14)],
    "The staging password is {}.": [(string.ascii_letters, 8), (DIGITS, 2)],
    "deploy --api-key {} --yes": [(ALNUM, 32)],
    "https://example.com/v1/items?access_token={}&page=2": [(ALNUM, 40)],
    "postgres://app:{}@db.example.com:5432/app": [(ALNUM, 16)],
    "redis://:{}@cache:6379": [(ALNUM, 6), "@", (ALNUM, 6)],
    "Server=db;User Id=app;Password={};Encrypt=true": [(ALNUM, 14), (DIGITS, 1)],
    "curl -H 'Authorization: Bearer {}' https://example.com": [(URLSAFE, 40)],
    "Authorization: Basic {}": [(BASE64, 27), "="],
    "curl -s -u deploy:{} https://example.com": [(ALNUM, 12)],
    "AccountName=files;AccountKey={};EndpointSuffix=x": [(BASE64, 86), "=="],
    "https://hooks.slack.com/services/{}": ["T", (UPPER, 10), "/B", (UPPER, 10), "/", (ALNUM, 24)],
}


def build(parts: list[Part], rng: random.Random) -> str:
    return "".join(part if isinstance(part, str) else "".join(rng.choices(part[0], k=part[1])) for part in parts)


def jwt(rng: random.Random) -> str:
    header, claims = {"alg": "HS256", "typ": "JWT"}, {"sub": build([(HEX, 12)], rng)}
    pieces = [json.dumps(header).encode(), json.dumps(claims).encode(), rng.randbytes(32)]
    return ".".join(base64.urlsafe_b64encode(piece).decode().rstrip("=") for piece in pieces)


def private_key(rng: random.Random) -> str:
    label = rng.choice(["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "]) + "PRIVATE KEY"
    return f"-----BEGIN {label}-----\n{base64.encodebytes(rng.randbytes(400)).decode()}-----END {label}-----"


MAKERS: dict[str, Callable[[random.Random], str]] = {
    **{name: lambda rng, parts=parts: build(parts, rng) for name, parts in KEYS.items()},
    "JWT": jwt,
    "private key": private_key,
}
