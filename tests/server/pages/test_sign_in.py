from tests.support.sign_in import Visitor, join


def test_an_invited_person_signs_in_and_out(server, team):
    assert join(team, "ada").signed_in
    visitor = Visitor(server.url)
    visitor.sign_in(team.name, "ada")
    assert visitor.signed_in
    visitor.get(team.api("POST", "/users/ada/reset")["path"])
    visitor.post("/sign-out")
    assert not visitor.signed_in
