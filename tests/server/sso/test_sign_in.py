"""The protocol: what is believed of a browser and of a provider."""

import json

import jwt

from memhold.auth.context import AccountLimits
from memhold.auth.sso import profiles
from memhold.storage.accounts.sso import SsoProvider
from tests.support.identity_provider import IdentityProvider, person, whoami
from tests.support.oauth import Connector, query_of
from tests.support.servers import ThreadServer
from tests.support.sign_in import Visitor


def test_a_newcomer_becomes_a_member_and_is_known_by_subject(server, team, provider, people, logged):
    provider.rotate("RS256")
    assert whoami(server, provider.sign_in(team, person("ada", email="Ada.L+x@ACME.test"))) == "ada.l-x"
    assert whoami(server, provider.sign_in(team, person("ada", email="new@else.test"))) == "ada.l-x"
    assert whoami(server, provider.sign_in(team, person("eve", email="ada.l+x@acme.test"))) == "ada.l-x-2"
    assert {(user["role"], user["sign_in"]) for user in people().values()} == {("member", "company")}
    assert [len(logged(action)) for action in ("user.add", "sso.link", "user.sign_in")] == [2, 2, 3]


def test_the_button_on_a_connectors_sign_in_leads_back_to_consent(server, team, provider):
    connector, visitor = Connector(server), Visitor(server.url)
    form = visitor.get(connector.authorize_path()).form().values
    assert "No team of that name" in visitor.send("POST", "/sso", form | {"team": "nobody"}).text
    visitor.get(provider.approve(visitor.send("POST", "/sso", form | {"team": team.name}).location, person("ada")))
    assert query_of(visitor.submit(decision="approve").location)["code"]


def test_a_sign_in_leads_only_to_this_server(server, team, provider):
    visitor = Visitor(server.url)
    url = visitor.get(f"/sso/{team.name}?next=//other.example").location
    assert visitor.get(provider.approve(url, person("ada")), follow=False).location == "/"


def test_a_wrong_claim_lets_nobody_in(server, team, provider, people):
    for claims, reason in [
        ({"nonce": "another"}, "`nonce`"),
        ({"nonce": None}, "`nonce`"),
        ({"aud": "another-app"}, "`aud`"),
        ({"aud": ["memhold-app", "another-app"], "azp": "another-app"}, "`azp`"),
        ({"iss": "http://127.0.0.1:1"}, "`iss`"),
        ({"exp": 1}, "`exp`"),
        ({"exp": "never"}, "refused"),
        ({"at_hash": "AAAA"}, "`at_hash`"),
        ({"sub": None}, "`sub`"),
        ({"sub": "a\0b"}, "`sub`"),
        ({"email_verified": False}, "not verified"),
        ({"email_verified": "false"}, "not verified"),
        ({"email_verified": None}, "not verified"),
        ({"email": None}, "no e-mail address"),
        ({"email": "ada@acme.test@else.test"}, "no e-mail address"),
        ({"email": "ada@sub.acme.test"}, "may not join"),
        ({"email": "ada@notacme.test"}, "may not join"),
    ]:
        visitor = provider.sign_in(team, person("ada", **claims))
        assert (visitor.page.status, whoami(server, visitor)) == (403, None), claims
        assert reason in visitor.page.text, claims
    assert people() == {}


def test_only_the_providers_own_keys_count(server, team, provider, other_provider, people):
    def signed(key, algorithm):
        usual = {"iss": provider.url, "iat": int(server.clock()), "exp": int(server.clock()) + 60}
        return lambda claims: jwt.encode(usual | claims, key, algorithm, {"kid": provider.key_id})

    other_provider.set_up(server.team())
    for sign in (
        signed(None, "none"),
        signed("s" * 32, "HS256"),
        signed(other_provider.key, "ES256"),
        other_provider.sign,
        lambda claims: provider.sign(claims, typ="oauth-id-jag+jwt"),
        lambda claims: "not a token",
    ):
        assert "ID token was refused" in provider.sign_in(team, person("ada"), sign=sign).page.text
    assert people() == {}


def test_a_rotation_holds_at_once(server, team, provider):
    provider.sign_in(team, person("ada"))
    visitor = Visitor(server.url)
    signed_before = provider.approve(visitor.get(f"/sso/{team.name}").location, person("ada"))
    provider.rotate()
    assert visitor.get(signed_before).status == 403
    assert whoami(server, provider.sign_in(team, person("ada"))) == "ada"


def test_an_answer_works_once_in_its_own_browser_and_not_for_ever(server, team, provider):
    visitor, other = Visitor(server.url), Visitor(server.url)
    callback, late = (provider.approve(visitor.get(f"/sso/{team.name}").location, person("ada")) for _ in range(2))
    for wrong in (callback.replace("state=", "state=x"), callback.partition("&state")[0], callback + "&state=x"):
        assert visitor.get(wrong).status in (400, 403)
    assert other.get(callback).status == 403 and "/token" not in provider.calls
    visitor.get(callback)
    assert whoami(server, visitor) == "ada" and "used already" in visitor.get(callback).text
    server.clock.advance(900)
    assert "expired" in visitor.get(late).text


def test_a_code_from_another_flow_fails_pkce(server, team, provider):
    victim, thief = Visitor(server.url), Visitor(server.url)
    code = query_of(provider.approve(victim.get(f"/sso/{team.name}").location, person("ada")))["code"]
    state = query_of(thief.get(f"/sso/{team.name}").location)["state"]
    assert "invalid_grant" in thief.get(f"/sso/callback?code={code}&state={state}").text


def test_an_answer_from_another_issuer_is_sent_nowhere(server, team, provider):
    assert "did not come from" in provider.sign_in(team, person("ada"), iss="https://other.example").page.text
    provider.metadata["authorization_response_iss_parameter_supported"] = True
    assert "did not come from" in provider.sign_in(team, person("ada")).page.text
    assert "/token" not in provider.calls
    assert whoami(server, provider.sign_in(team, person("ada"), iss=provider.url)) == "ada"


def test_a_code_that_went_to_another_tenants_provider_is_spent(server, team, provider, other_provider):
    """The mix-up of RFC 9700 §4.4, at a provider that sends no `iss`."""
    other_provider.set_up(other_team := server.team())
    victim, thief = Visitor(server.url), Visitor(server.url)
    thiefs_flow = thief.get(f"/sso/{team.name}").location
    state = query_of(victim.get(f"/sso/{other_team.name}").location)["state"]
    for_victim = provider.approve(thiefs_flow, person("ada"), state=state)
    victim.get(for_victim)
    assert "/token" in other_provider.calls
    thief.get(f"/sso/callback?code={query_of(for_victim)['code']}%3D&state={query_of(thiefs_flow)['state']}")
    assert whoami(server, thief) is None and "/token" not in provider.calls


def test_a_code_for_a_tenants_own_redirect_uri_goes_to_no_other_provider(server, team, provider, other_provider):
    own = provider.set_up(team, own_redirect_uri=True)["redirect_uri"]
    assert own == f"{server.url}/sso/callback/{team.name}"
    other_provider.set_up(other_team := server.team())
    victim, thief = Visitor(server.url), Visitor(server.url)
    state = query_of(victim.get(f"/sso/{other_team.name}").location)["state"]
    page = victim.get(provider.approve(thief.get(f"/sso/{team.name}").location, person("ada"), state=state))
    assert "did not come from" in page.text and "/token" not in other_provider.calls
    assert whoami(server, provider.sign_in(team, person("ada"))) == "ada"


def test_a_flow_ends_when_the_provider_is_changed(server, team, provider, other_provider):
    visitor = Visitor(server.url)
    callback = provider.approve(visitor.get(f"/sso/{team.name}").location, person("ada"))
    other_provider.set_up(team)
    assert "was changed" in visitor.get(callback).text and "/token" not in other_provider.calls


def test_userinfo_fills_in_what_a_thin_token_lacks(server, team, provider, people):
    provider.metadata |= {
        "userinfo_endpoint": f"{provider.url}/userinfo",
        "token_endpoint_auth_methods_supported": ["client_secret_post"],
    }
    provider.set_up(team, groups={"Eng": "eng"})
    thin = person("ada", email_verified=None)
    for provider.userinfo, reason in [
        (person("ben"), "someone else"),
        (person("ada", email="x@y.test"), "not verified"),
    ]:
        assert reason in provider.sign_in(team, thin).page.text
    provider.userinfo = person("ada", groups=["Eng"])
    provider.sign_in(team, thin)
    assert people()["ada"]["groups"] == ["eng"]


def test_how_each_provider_says_that_an_address_is_verified(server, team, provider):
    assert whoami(server, provider.sign_in(team, person("ada", email_verified=None, xms_edov=True))) == "ada"
    provider.set_up(team, trust_email=True)
    assert whoami(server, provider.sign_in(team, person("ben", email_verified=None))) == "ben"
    assert whoami(server, provider.sign_in(team, person("eve", email_verified=False))) is None
    google = SsoProvider("t", profiles.GOOGLE, "id", "")
    assert not profiles.read(google, person("ada")).email_verified
    assert profiles.read(google, person("ada", hd="acme.test")).email_verified


def test_a_refusal_at_the_provider_shows_none_of_its_words(server, team, provider):
    page = provider.sign_in(team, person("ada"), error="access_denied", error_description="Call 555").page
    assert "access_denied" in page.text and "555" not in page.text


def test_a_provider_that_is_down_gets_a_clear_page_and_stops_nobody(server, team):
    with IdentityProvider(server.clock) as provider:
        provider.set_up(team)
        ada, late, connector = provider.sign_in(team, person("ada")), Visitor(server.url), Connector(server)
        tokens = connector.connect(ada)
        callback = provider.approve(late.get(f"/sso/{team.name}").location, person("ben"))
    for page in (late.get(callback), late.get(f"/sso/{team.name}")):
        assert page.status == 503 and "provider is not available" in page.text
    assert ada.get("/account").status == 200 and connector.works(connector.refresh(tokens).json())


def test_an_unknown_team_looks_like_one_without_a_provider(server, team):
    pages = [Visitor(server.url).get(f"/sso/{name}") for name in (team.name, "nobody", "%00")]
    assert {json.dumps([page.status, page.text]) for page in pages} == {json.dumps([404, pages[0].text])}


def test_a_flood_of_sign_ins_is_bounded_and_harms_no_other_tenant(tmp_path):
    server = ThreadServer(tmp_path, trusted_hosts="127.0.0.1", account_limits=AccountLimits(company_sign_ins=3))
    with server, IdentityProvider(server.clock) as provider:
        quiet, flooded, visitor = server.team(), server.team(), Visitor(server.url)
        provider.set_up(quiet), provider.set_up(flooded)
        urls = [visitor.get(f"/sso/{team.name}").location for team in (quiet, *[flooded] * 4)]
        statuses = [visitor.get(provider.approve(url, person("ada")), follow=False).status for url in urls]
        assert statuses == [303, 403, 403, 303, 303]


def test_another_site_cannot_sign_a_browser_in_unasked(server, team, provider):
    visitor = Visitor(server.url)
    for site in ("same-site", "cross-site"):
        page = visitor.get(f"/sso/{team.name}?next=/account", headers={"Sec-Fetch-Site": site})
        assert (page.status, page.location) == (200, None) and team.name in page.text and provider.url in page.text
    assert provider.carry_on(visitor, person("ada")).path == "/account"
    assert visitor.get(f"/sso/{team.name}", headers={"Sec-Fetch-Site": "none"}).status == 303
