import pytest

from memhold.memory.editing.quality import wording_warnings


def faults(content, title="", meant_to_pass=False):
    warnings = " ".join(wording_warnings(title, content, meant_to_pass=meant_to_pass))
    return [fault for fault in ("leans on", "passing status") if fault in warnings]


@pytest.mark.parametrize(
    "content",
    [
        "This fixes the crash.",
        "That approach is slower than expected",
        "We decided to go with this approach.",
        "Use the above for all new services",
        "Retry three times, as discussed.",
        "We chose option B.",
    ],
)
def test_a_save_that_leans_on_its_conversation(content):
    assert faults(content) == ["leans on"]


@pytest.mark.parametrize(
    "content",
    ["Tests are passing now.", "Currently debugging the login page", "I'm about to deploy", "Waiting for CI", "Done!"],
)
def test_a_passing_status(content):
    assert faults(content) == ["passing status"]
    assert faults(content, meant_to_pass=True) == []


@pytest.mark.parametrize(
    "content",
    [
        "This repository uses pnpm.",
        "It is safe to retry an upload, since the gateway removes repeats.",
        "The cache is per process. This means that a deploy empties it.",
        "Alert when latency stays above 200 ms.",
        "Tests pass only with TZ=UTC.",
        "The build is failing on ARM because the base image lacks libc6.",
        "Use this repository's own linter settings.",
    ],
)
def test_a_clear_lasting_statement_gets_no_warning(content):
    assert faults(content) == []


def test_a_title_can_say_what_this_is():
    assert faults("This fixes the crash.", title="Pin numpy below 2") == []


def test_a_poor_save_is_kept_and_a_near_repeat_names_only_what_the_caller_may_read(ada, ben):
    def warnings(agent, content):
        reply = agent.ok("memory_save", content=content)
        assert reply["status"] == "saved"
        return " ".join(reply["warnings"])

    assert "leans on" in warnings(ada, "This fixes the crash.")
    first = ada.save("Run make seed to fill the local database with sample orders.")
    again = "To fill the local database with sample orders, run make seed first."
    assert f"nearly repeats #{first}" in warnings(ada, again)
    assert warnings(ben, again) == ""
    ada.save("The customer Northwind paid invoice 1041 in full by bank transfer last spring.")
    assert warnings(ada, "The customer Northwind paid invoice 1042 in full by bank transfer last spring.") == ""
