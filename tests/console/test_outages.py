from pydantic import SecretStr

from feedsift.console.access.tokens import Tokens
from feedsift.transport.control import Control
from harness.postgres import private_postgres

LABEL = [{"id": "a", "text": "hello", "labels": {"scam": False}}]
NEED_SERVERS = ("/v1/posts", "/v1/labels", "/v1/reports")
READ_THE_STORE = (
    "/v1/review",
    "/v1/review/summary",
    "/v1/flagged",
    "/v1/labels",
    "/v1/lookup?id=a",
)
WRITE_THE_STORE = {"/v1/labels": LABEL, "/v1/labels/undo": ["a"], "/v1/review/lease": {}}


def test_classify_and_tokens_outlast_kafka_and_redis(own_stack, serving, eventually, tmp_path):
    settings = own_stack.settings
    elsewhere = Tokens(settings.model_copy(update={"home": tmp_path}))
    secret = elsewhere.create("ana", "admin")
    with Control(settings) as control:
        elsewhere.share(control)

    with serving(settings) as console:
        ana = console.client_with(secret)
        eventually(lambda: ana.post("/v1/labels", json=LABEL).is_success)
        own_stack.redis.kill()
        assert ana.get("/v1/review").json() == []
        assert ana.post("/v1/labels", json=LABEL).json()[0]["id"] == "a"

        own_stack.kafka.kill()
        for path in NEED_SERVERS:
            refused = ana.post(path, json=LABEL)
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "2")
            assert "Kafka" in refused.json()["detail"]
        assert ana.post("/v1/classify", json=["hello"]).json()[0]["scores"]

    with serving(settings) as cold:
        ana = cold.client_with(secret)
        assert ana.post("/v1/classify", json=["hello"]).json()[0]["scores"]
        assert ana.post("/v1/session").is_success
        Tokens(settings).revoke("ana")
        assert ana.post("/v1/classify", json=["hello"]).status_code == 401


def test_a_store_that_is_down_gives_503_until_it_is_back(settings, serving, eventually):
    with (
        private_postgres() as postgres,
        serving(settings.model_copy(update={"database": SecretStr(postgres.url)})) as console,
    ):
        admin = console.client()
        assert admin.post("/v1/labels", json=LABEL).json()[0]["id"] == "a"
        postgres.kill()
        responses = [admin.get(path) for path in READ_THE_STORE]
        responses += [admin.post(path, json=body) for path, body in WRITE_THE_STORE.items()]
        for refused in responses:
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "2")
            assert "review store" in refused.json()["detail"]
        assert admin.post("/v1/classify", json=["hello"]).json()[0]["scores"]
        assert admin.post("/v1/posts", json=LABEL).json() == [{"id": "a"}]
        with serving(console.settings) as cold:
            assert cold.client().post("/v1/classify", json=["hello"]).json()[0]["scores"]
        postgres.start()
        assert eventually(lambda: admin.get("/v1/labels").json().get("labels"))[0]["id"] == "a"
