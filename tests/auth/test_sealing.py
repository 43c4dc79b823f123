import pytest

from memhold.auth.sealing import CannotUnseal, Sealer


def test_a_secret_opens_only_with_its_key_and_for_its_purpose():
    sealed = Sealer(["old"]).seal("pässword", "sso t_1")
    assert "ssword" not in sealed and sealed != Sealer(["old"]).seal("pässword", "sso t_1")
    assert Sealer(["new", "old"]).unseal(sealed, "sso t_1") == "pässword"
    for keys, text, purpose in [
        (["new"], sealed, "sso t_1"),
        (["old"], sealed, "sso t_2"),
        (["old"], sealed[:-4], "sso t_1"),
        (["old"], "v1.é", "sso t_1"),
    ]:
        with pytest.raises(CannotUnseal, match="another key"):
            Sealer(keys).unseal(text, purpose)
    with pytest.raises(CannotUnseal, match="newer memhold"):
        Sealer(["old"]).unseal(sealed.replace("v1.", "v2."), "sso t_1")
