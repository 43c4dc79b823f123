"""Keys and tokens that their issuer marks with a prefix or a fixed shape."""

from collections.abc import Iterator

from memhold.pacing import give_way, paced
from memhold.text import scanning
from memhold.text.secrets.spans import Span, compiled, is_placeholder, is_words

# A key starts a word, or follows an escape (`\n`, `%3D`, a terminal colour) that only looks like part of one.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\[;]\dm)|(?<=[\[;]\d\dm))"
_ALNUM = "[A-Za-z0-9]"
_END = f"(?!{_ALNUM})"

# Kind, literal cues (one must be present) and shape. If a shape has groups, the one that matched is the secret.
# To keep the scan linear, an unbounded repetition ends its shape, or a last alternative consumes the near miss.
_SHAPES: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("memhold-key", ("mhk_", "mho_", "mhr_"), r"mh[kor]_[\w-]{40,}"),
    ("anthropic-key", ("sk-ant-",), r"sk-ant-[\w-]{20,}"),
    ("openrouter-key", ("sk-or-",), r"sk-or-v1-[0-9a-f]{32,}"),
    ("openai-key", ("sk-",), rf"sk-(?:proj|svcacct|admin|None)-[\w-]{{20,}}|sk-{_ALNUM}{{20,}}"),
    ("api-key", ("sk-",), rf"sk-[a-z]{{2,10}}-{_ALNUM}{{20}}[\w-]*"),
    ("aws-key", ("AKIA", "ASIA", "ABIA", "ACCA"), rf"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{{16}}{_END}"),
    ("aws-key", ("ABSK",), r"ABSK[A-Za-z0-9+/]{100,}={0,2}"),
    ("github-token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), rf"gh[pousr]_{_ALNUM}{{30,}}"),
    ("github-token", ("github_pat_",), r"github_pat_\w{40,}"),
    ("gitlab-token", ("glpat-", "gldt-", "glrt-", "glptt-"), r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w{2}\.\w{9})?"),
    ("slack-token", ("xox", "xapp-"), r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{15,}"),
    ("slack-webhook", ("hooks.slack.com",), r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{30,})"),
    ("discord-webhook", ("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d{15,22}/([\w-]{50,})"),
    ("telegram-token", (":AA",), r"(?:bot)?(\d{8,12}:AA[\w-]{32,})"),
    ("stripe-key", ("k_live_", "k_test_"), rf"[sr]k_(?:live|test)_{_ALNUM}{{16,}}"),
    ("stripe-key", ("whsec_",), r"whsec_[A-Za-z0-9+/]{24,}={0,2}"),
    ("google-key", ("AIza",), r"AIza[\w-]{35,}"),
    ("google-key", ("GOCSPX-", "ya29.", "1//0"), r"GOCSPX-[\w-]{24,}|ya29\.[\w.-]{30,}[\w-]|1//0[\w-]{40,}"),
    ("azure-key", ("AccountKey=", "AccessKey="), r"(?:Account|SharedAccess)Key=([A-Za-z0-9+/]{40,}={0,2})"),
    ("azure-key", ("Q~",), r"[\w~.-]{3}\dQ~[\w~.-]{31,34}"),
    ("huggingface-token", ("hf_",), rf"hf_{_ALNUM}{{30,}}"),
    ("npm-token", ("npm_",), rf"npm_{_ALNUM}{{36,}}"),
    ("pypi-token", ("pypi-Ag",), r"pypi-Ag[\w-]{50,}"),
    ("rubygems-key", ("rubygems_",), r"rubygems_[0-9a-f]{48,}"),
    ("docker-token", ("dckr_",), r"dckr_[po]at_[\w-]{24,}"),
    ("sendgrid-key", ("SG.",), r"SG\.[\w-]{16,32}\.[\w-]{32,}"),
    ("twilio-key", ("SK",), rf"SK[0-9a-f]{{32}}{_END}"),
    ("mailchimp-key", ("-us",), rf"[0-9a-f]{{32}}-us\d{{1,2}}{_END}"),
    ("shopify-token", ("shpat_", "shpca_", "shppa_", "shpss_"), r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"),
    ("square-token", ("sq0",), r"sq0(?:atp|csp)-[\w-]{22,}"),
    ("digitalocean-token", ("_v1_",), r"do[opr]_v1_[0-9a-f]{64,}"),
    ("fly-token", ("fo1_", "fm2_", "fm1r_", "fm1a_"), r"fo1_[\w-]{43,}|fm(?:2|1[ar])_[A-Za-z0-9+/_-]{80,}={0,3}"),
    ("tigris-key", ("tsec_",), r"tsec_[\w+-]{50,}"),
    ("heroku-key", ("HRKU-",), r"HRKU-[\w-]{36,}"),
    ("netlify-token", ("nfp_",), rf"nfp_{_ALNUM}{{36,}}"),
    ("supabase-key", ("sbp_", "sb_secret_"), r"sbp_[0-9a-f]{40,}|sb_secret_[\w-]{24,}"),
    ("planetscale-token", ("pscale_",), r"pscale_(?:tkn|pw|oauth)_[\w-]{32,}"),
    ("databricks-token", ("dapi",), rf"dapi[0-9a-f]{{32}}(?:-\d)?{_END}"),
    ("vault-token", ("hvs.", "hvb."), r"hv[sb]\.[\w-]{24,}"),
    ("terraform-token", (".atlasv1.",), rf"{_ALNUM}{{14}}\.atlasv1\.[\w=-]{{60,}}"),
    ("doppler-token", ("dp.",), rf"dp\.(?:pt|st|sa|ct)\.(?:[\w-]{{2,35}}\.)?{_ALNUM}{{40,}}"),
    ("1password-token", ("ops_eyJ",), r"ops_eyJ[\w+/-]{100,}={0,2}"),
    ("tailscale-key", ("tskey-",), r"tskey-[\w-]{24,}"),
    ("grafana-token", ("glsa_", "glc_"), r"glsa_\w{41,}|glc_[A-Za-z0-9+/]{32,}={0,2}"),
    ("sentry-token", ("sntry",), r"sntry[su]_[\w+/=]{60,}"),
    ("newrelic-key", ("NRAK-",), r"NRAK-[A-Z0-9]{27,}"),
    ("atlassian-token", ("ATATT",), r"ATATT[\w=-]{60,}"),
    ("linear-key", ("lin_api_",), rf"lin_api_{_ALNUM}{{40,}}"),
    ("notion-token", ("ntn_", "secret_"), rf"ntn_{_ALNUM}{{40,}}|secret_{_ALNUM}{{43}}{_END}"),
    ("figma-token", ("figd_",), r"figd_[\w-]{38,}"),
    ("postman-key", ("PMAK-",), r"PMAK-[0-9a-f]{24}-[0-9a-f]{34,}"),
    ("groq-key", ("gsk_",), rf"gsk_{_ALNUM}{{48,}}"),
    ("xai-key", ("xai-",), rf"xai-{_ALNUM}{{60,}}"),
    ("perplexity-key", ("pplx-",), rf"pplx-{_ALNUM}{{40,}}"),
    ("replicate-token", ("r8_",), rf"r8_{_ALNUM}{{37,}}"),
    ("pinecone-key", ("pcsk_",), r"pcsk_\w{50,}"),
    ("langsmith-key", ("lsv2_",), r"lsv2_(?:pt|sk)_[0-9a-f_]{40,}"),
    ("private-key", ("AGE-SECRET-KEY-",), r"AGE-SECRET-KEY-1[A-Z0-9]{58,}"),
    ("jwt", ("eyJ",), r"(eyJ[\w-]{8,}+(?:\.eyJ[\w-]{4,}+\.[\w-]*+|(?:\.[\w-]*+){3}\.[\w-]{16,}+))|eyJ[\w-]*+"),
)
_CUES = tuple((cue, kind, shape) for kind, cues, shape in _SHAPES for cue in cues)
_SHORTEST = 20

KINDS = frozenset(kind for kind, _, _ in _SHAPES)


def find(text: str) -> Iterator[Span]:
    if len(text) < _SHORTEST:
        return
    cues = paced(_CUES) if len(text) > scanning.WINDOW else _CUES
    for kind, shape in {(kind, shape): None for cue, kind, shape in cues if cue in text}:
        pattern = compiled(f"{_START}(?:{shape})")
        give_way()
        for match in scanning.finditer(pattern, text):
            if pattern.groups and match.lastindex is None:
                continue
            group = match.lastindex or 0
            if not is_placeholder(match[group]) and not is_words(match[group]):
                yield Span(*match.span(group), kind)
