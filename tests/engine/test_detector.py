import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memhold.engine.contradictions.detector import Note, contradiction, contradictions
from tests.support.conflict_pairs import DATA, labelled_pairs


@pytest.mark.parametrize(
    ("earlier", "later", "reason", "was", "now"),
    [
        ("staging DB port is 5432", "staging DB port is 6432", "changed value", "5432", "6432"),
        ("Logs are kept for 90 days.", "Log retention is one year.", "changed value", "90 days", "one year"),
        ("The bot runs Python 3.1.", "The bot runs Python 3.10.", "changed value", "3.1", "3.10"),
        ("The page size is 20.", "Page size bumped from 20 to 50.", "changed value", "20", "50"),
        ("数据库端口是5432", "数据库端口是6432", "changed value", "5432", "6432"),
        ("I like olives", "I dislike olives", "negation", "", ""),
        ("Hotfixes can skip QA.", "Hotfixes can’t skip QA.", "negation", "", ""),
        ("We use Redux for state.", "We stopped using Redux.", "negation", "", ""),
        ("office is in Leeds", "office is in York", "replaced choice", "Leeds", "York"),
        ("Bea maintains the CLI.", "The CLI is maintained by Jonas.", "replaced choice", "Bea", "Jonas"),
        ("The package manager is yarn.", "We use pnpm rather than yarn.", "replaced choice", "yarn", "pnpm"),
    ],
)
def test_names_the_reason_and_what_changed(earlier, later, reason, was, now):
    found = contradiction(earlier, later)
    assert (found.reason, found.was, found.now) == (reason, was, now)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("we use Postgres for billing", "we use Postgres for analytics"),
        ("The staging DB port is 5432.", "The production DB port is 6432."),
        ("Experiment 41 used a batch size of 32.", "Experiment 42 used a batch size of 64."),
        ("Deployed build 881 to staging.", "Deployed build 902 to staging."),
        ("The sandbox resets at 18:00.", "The sandbox resets at 6pm."),
        ("The upload limit is 1 GB.", "The upload limit is 1024 MB."),
        ("The launch date is 2027-02-01.", "The launch date is 1 February."),
        ("Telemetry is off by default.", "Telemetry is not enabled by default."),
        ("The app supports French.", "The app supports German."),
        ("The cache is enabled.", "Is the cache disabled?"),
        ("The build uses Gradle.", "Maybe the build uses Bazel."),
        ("Mel: Thanks, Jo!", "Mel: Wow, Jo!"),
        ("```\ntimeout = 30\n```", "```\ntimeout = 60\n```"),
    ],
)
def test_leaves_related_notes_alone(earlier, later):
    assert contradiction(earlier, later) is None


def test_points_at_the_sentences_in_longer_notes():
    found = contradiction(
        "Notes from the sync.\r\n- The pricing service is ours.\r\n- It caches rates for 10 minutes.\r\n- Bye.",
        "Finance wanted fresher numbers. The pricing service caches rates for 60 seconds.",
    )
    assert found.earlier_sentence == "- It caches rates for 10 minutes."
    assert found.later_sentence == "The pricing service caches rates for 60 seconds."


@pytest.mark.parametrize("opening", ["Mel: ", "Update: ", "Hi Jo, ", "Yesterday, "])
def test_a_fact_is_found_behind_a_greeting(opening):
    assert contradiction(f"Thanks, Jo! {opening}the port is 80.", f"Wow, Jo! {opening}the port is 81.").now == "81"


def test_patience_counts_only_misses():
    new = Note("The staging DB port is 6432.")
    texts = ("The staging DB port is 6432!", "The staging DB port is 1.", "The staging DB port is 2.")
    pairs = [(Note(text), new) for text in texts]
    assert set(contradictions(pairs)) == {1, 2}
    assert contradictions(pairs, most_misses=1) == {}
    assert set(contradictions(pairs[1:], most_misses=1)) == {0, 1}


def test_titles_tell_subjects_apart():
    billing = Note("The port is 8080.", "Billing service")
    assert contradiction(billing, Note("The port is 9200.", "Search service")) is None
    assert contradiction(billing, Note("The port is 9200.", "Billing service")).now == "9200"


def test_a_note_that_contradicts_itself_does_not_conflict_with_its_copy():
    text = "The port is 80. The port is 81."
    assert contradiction(text, text) is None


def test_a_long_chain_of_pronouns_is_read():
    assert contradiction("The cap is 5. " + "It is. " * 560 + "It is 7.", "The cap is 6. It is 7 now.")


def test_meets_its_target_on_the_development_set():
    pairs = labelled_pairs(DATA / "conflicts-development.tsv")
    for conflict, low, high in ((True, 0.9, 1), (False, 0, 0.05)):
        flagged = [contradiction(a, b) is not None for label, a, b in pairs if label == conflict]
        assert low <= sum(flagged) / len(flagged) <= high


_PIECES = """the a is not no longer was to from for of with by and , : = ( ) . ; it we use replaced moved stopped every
    3 3.5 $5 5% 1e99 9am 25:99 May March 2027 2027-13-45 next last port `x` `` db-1 Redis instead over ² ٣ İ ß 端口 's
    if because In Update / #a // half an hour"""
_TEXTS = st.lists(st.sampled_from(_PIECES.split()), max_size=12).map(" ".join) | st.text(max_size=40)


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(_TEXTS, _TEXTS)
def test_reads_any_text_and_never_finds_a_note_at_odds_with_itself(one, other):
    contradiction(f"port {one}", f"port {other}")
    contradiction(one, other)
    assert contradiction(one, one) is None
