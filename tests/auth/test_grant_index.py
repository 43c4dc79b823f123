from hypothesis import given, settings
from hypothesis import strategies as st

from memhold.auth.grant_index import GrantIndex
from memhold.schemas.names import matches
from memhold.storage.records import Grant

NAMES = st.text("ab/*", min_size=1, max_size=5)


@settings(max_examples=200)
@given(st.sets(NAMES, max_size=30), NAMES)
def test_the_index_finds_the_same_grants_as_trying_each(patterns, namespace):
    grants = [Grant(subject, pattern, "read") for pattern in patterns for subject in ("*", "user:ada")]
    found = list(GrantIndex(grants).covering(namespace))
    assert len(found) == len(set(found))
    assert set(found) == {grant for grant in grants if matches(grant.namespace, namespace)}
