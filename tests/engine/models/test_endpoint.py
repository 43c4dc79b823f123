"""Search with a model at an embeddings endpoint."""

import threading
from functools import cache
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from memhold.engine.models import samples
from memhold.engine.models.endpoint import Endpoint, EndpointFault, embeddings_url
from memhold.engine.models.model import Model
from memhold.engine.models.model_files import label_of
from memhold.engine.models.options import EndpointOptions, ModelOptions
from memhold.errors import CannotStart, Unavailable
from memhold.server.settings import load_settings
from tests.support.embeddings import KEY, FaultyEndpoint, LlamaServer, write_gguf
from tests.support.servers import MODEL_DIR, ThreadServer, free_port, wait_until

NOTES = (
    "The van is green.",
    "Staging's database listens on port 5433.",
    "We chose Kafka for the event log because consumers must replay it.",
    "Priya owns the notification service.",
)


@pytest.fixture(scope="module")
def embed(server):
    model = wait_until(server.runtime.services.search.embedder.ready_model)
    return cache(lambda text: model.embed(text).vector.tolist())


@pytest.fixture
def endpoint(embed):
    with FaultyEndpoint(embed) as running:
        yield running


def client(endpoint, **options):
    return Endpoint("small", EndpointOptions(**{"url": endpoint.url, "key": KEY, **options}))


def served(folder, endpoint, **settings):
    return ThreadServer(folder, model="small", embedding_url=endpoint.url, embedding_key=KEY, **settings)


def check_search(agent):
    ids = [agent.save(note) for note in NOTES]
    assert agent.search("vehicle colour")[0] == ids[0]
    found = agent.ok("memory_search", query="why did we pick Kafka for events")
    assert (found["results"][0]["id"], found["match"], found.get("degraded")) == (ids[2], "strong", None)
    for unanswered in ("what is the wifi password", "how do I bake sourdough", "when is the office closed"):
        assert agent.ok("memory_search", query=unanswered)["match"] != "strong"
    return ids


def check_outage(agent, ids, stop, start, cause):
    stop()
    found = agent.ok("memory_search", query="green vans")
    assert [hit["id"] for hit in found["results"]] == ids[:1]
    assert found["degraded"].startswith(f"Keywords only: the embeddings endpoint {cause}")
    puppy = agent.save("Marta has adopted a puppy.")
    status = agent.ok("memory_status")
    assert (status["verdict"], status["pending_embeddings"]) == ("degraded", 1)
    start()
    agent.settle()
    found = agent.ok("memory_search", query="new dog")
    assert (found["results"][0]["id"], found.get("degraded")) == (puppy, None)


def test_search_uses_the_endpoint_and_goes_on_by_keyword_while_it_is_down(endpoint, tmp_path, caplog):
    def fail_with(fault):
        return lambda: setattr(endpoint, "fault", lambda texts: fault)

    with served(tmp_path, endpoint) as running:
        agent = running.team().agent("bot")
        ids = check_search(agent)
        check_outage(agent, ids, fail_with((503, {})), fail_with(None), "answered HTTP 503")
    assert "Marta" not in caplog.text and KEY not in caplog.text


@pytest.mark.services
def test_llama_cpp_serves_a_model_with_prefixes_and_close_cosines(tmp_path):
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        folder = Path(hf_hub_download("intfloat/e5-small-v2", name, cache_dir=MODEL_DIR)).parent
    with LlamaServer(write_gguf(folder, tmp_path / "e5.gguf"), tokens=64) as llama:
        settings = {"embedding_url": f"{llama.url}/v1", "embedding_key": KEY, "embedding_timeout": 30}
        with ThreadServer(tmp_path, model="e5-small-v2", **settings) as running:
            assert running.runtime.services.search.await_idle()
            agent = running.team().agent("bot")
            ids = check_search(agent)
            too_long = agent.save("The orchestra rehearses with violins, cellos, oboes and bassoons. " * 6)
            agent.settle()
            assert agent.search("classical music")[0] == too_long
            check_outage(agent, ids, llama.stop, llama.start, "")


def test_a_model_that_overrates_a_teams_kind_of_text_is_less_sure_of_the_same_hits(embed, tmp_path):
    technical = {text for pair in samples.TEAM_PAIRS for text in pair}
    replies = []
    for shared in (0, 1):
        with (
            FaultyEndpoint(lambda text, shared=shared: [*embed(text), shared * (text in technical)]) as endpoint,
            served(tmp_path / str(shared), endpoint) as running,
        ):
            assert running.runtime.services.search.await_idle()
            agent = running.team().agent("bot")
            for note in NOTES:
                agent.save(note)
            replies.append(agent.ok("memory_search", query="vehicle colour", explain=True)["results"][0])
    fair, overrating = replies
    assert (fair["id"], fair["score"]) == (overrating["id"], overrating["score"])
    assert overrating["confidence"] < 0.8 * fair["confidence"]


def test_after_a_timeout_no_search_waits_for_the_endpoint(endpoint, tmp_path):
    with served(tmp_path, endpoint, embedding_timeout=0.5) as running:
        agent = running.team().agent("bot")
        van = agent.save(NOTES[0])
        agent.settle()
        released = threading.Event()
        endpoint.fault = lambda texts: released.wait(30) and None
        for query in ("green", "van"):
            found = agent.ok("memory_search", query=query)
            assert (found["results"][0]["id"], "took too long" in found["degraded"]) == (van, True)
        released.set()
        assert ["van"] not in [request["input"] for request in endpoint.requests]


def test_another_model_under_the_same_name_is_noticed_after_an_outage(endpoint, embed, tmp_path):
    model = Model("small", tmp_path, ModelOptions(EndpointOptions(endpoint.url, KEY)))
    model.check_endpoint()
    for other in (lambda text: embed(text)[::-1], lambda text: embed(text)[:128]):
        endpoint.embed = other
        with pytest.raises(EndpointFault, match="another model"):
            model.check_endpoint()


def test_prefixes_are_sent_and_only_the_documents_changes_the_label(endpoint, embed, tmp_path):
    endpoint.embed = lambda text: embed(text.partition(": ")[2])
    address = EndpointOptions(endpoint.url, KEY, dimensions=384)
    model = Model("intfloat/e5-small-v2", tmp_path, ModelOptions(address))
    model.embed("van", query=True)
    model.embed("van")
    assert [request["input"] for request in endpoint.requests[-2:]] == [["query: van"], ["passage: van"]]
    assert endpoint.requests[-1].items() >= {"model": "intfloat/e5-small-v2", "dimensions": 384}.items()
    assert (model.label, model.multilingual) == ("1:endpoint:intfloat/e5-small-v2:384", False)
    plain = label_of("small", ModelOptions(address))
    assert label_of("small", ModelOptions(EndpointOptions("http://moved"), query_prefix="ask: ")) == plain
    assert label_of("small", ModelOptions(address, document_prefix="text: ")) != plain


def test_an_endpoint_that_gives_every_text_one_vector_is_refused(endpoint, tmp_path):
    endpoint.embed = lambda text: [1.0, 2.0]
    with pytest.raises(Unavailable, match="no embedding model"):
        Model("chat", tmp_path, ModelOptions(EndpointOptions(endpoint.url, KEY)))


def test_texts_go_in_batches_and_come_back_in_order(endpoint):
    endpoint.embed = lambda text: [float(text)]
    vectors = client(endpoint).vectors([str(number) for number in range(70)], background=True)
    assert [vector[0] for vector in vectors] == list(range(70))
    assert [len(request["input"]) for request in endpoint.requests] == [32, 32, 6]


@pytest.mark.parametrize("status", [400, 413, 422, 500])
def test_a_refused_text_holds_up_no_other(endpoint, status):
    endpoint.embed = lambda text: [len(text)]
    endpoint.fault = lambda texts: (
        (status, {}) if len(texts) > 2 or any(len(t) > 100 or "!" in t for t in texts) else None
    )
    vectors = client(endpoint).vectors(["a", "b" * 400, "c!", "", "eeeee"], background=True)
    assert [vector[0] for vector in vectors] == [1, 100, 0, 1, 5]


def test_a_passing_fault_is_tried_again_unless_the_server_asks_for_a_long_pause(endpoint):
    faults = [(429, {"Retry-After": "120"}), None, (503, {})]
    endpoint.fault = lambda texts: faults.pop()
    assert client(endpoint).vectors(["van"], background=False)[0].any()
    with pytest.raises(EndpointFault, match="rate limit") as raised:
        client(endpoint).vectors(["van"], background=False)
    assert (raised.value.retry_after, faults) == (120, [])


def test_a_rate_limit_on_the_backlog_leaves_queries_whole(endpoint, tmp_path):
    with served(tmp_path, endpoint) as running:
        agent, other = running.team().agent("bot"), running.team().agent("bot")
        van = agent.save(NOTES[0])
        agent.settle()
        endpoint.fault = lambda texts: (429, {"Retry-After": "30"}) if "Kafka" in texts[0] else None
        other.save(NOTES[2])
        wait_until(lambda: "Kafka" in endpoint.requests[-1]["input"][0])
        assert agent.search("vehicle colour") == [van]


def test_each_mistake_names_its_cause_and_repeats_nothing_from_the_reply(endpoint):
    def cause(**options):
        with pytest.raises(EndpointFault) as raised:
            client(endpoint, **options).vectors(["private words"], background=False)
        assert "private" not in raised.value.message
        return raised.value.message

    assert "MEMHOLD_EMBEDDING_KEY" in cause(key="private")
    assert "MEMHOLD_EMBEDDING_URL" in cause(url=f"{endpoint.url}/api")
    assert "cannot be reached" in cause(url=f"http://127.0.0.1:{free_port()}")
    for vector, expected in (
        ([float("nan")], "one vector"),
        ([[1.0]], "one vector"),
        ("AAAA", "format"),
        ([0.123] * 99999, "too long"),
    ):
        endpoint.embed = lambda text, vector=vector: vector
        assert expected in cause()
    for fault, expected in (
        ((500, {}), "HTTP 500"),
        ((307, {"Location": endpoint.url}), "HTTP 307"),
        ((200, {}), "format"),
    ):
        endpoint.fault = lambda texts, fault=fault: fault
        assert expected in cause()


def test_the_url_may_be_the_servers_the_apis_or_the_routes():
    for given in ("", "/", "/v1", "/v1/", "/v1/embeddings"):
        assert embeddings_url(f"http://models:8080{given}") == "http://models:8080/v1/embeddings"
    assert embeddings_url("https://models/team/a?version=2") == "https://models/team/a/embeddings?version=2"
    for bad in ("models:8080", "ftp://models", "https://me:secret@models/v1"):
        with pytest.raises(CannotStart, match="MEMHOLD_EMBEDDING_URL should be like"):
            load_settings(embedding_url=bad)
