import stat

from evalign.store.projects import stored_connections
from evalign.studio.guards import UPLOAD
from tests.support.model_server import ModelServer
from tests.support.studio import POLITE, rude_every_fourth

KEY = "sk-made-up-for-this-test"


def test_foreign_hosts_and_origins_are_refused(api):
    def create(**headers):
        return api.client.post("/api/projects", json={"name": "Shop"}, headers=headers).status_code

    assert create(host="elsewhere.example") == 400
    for origin in ("http://elsewhere.example", "http://localhost:9", "null"):
        assert create(origin=origin) == 403
    assert create(origin="http://localhost") == 201
    policy = api.client.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_an_upload_past_the_limit_is_refused_unread(api, store):
    project, _ = api.upload("small.csv", b"a\n1\n")
    length = {"content-length": str(UPLOAD.most + 1)}
    answer = api.client.post(f"/api{project}/uploads?name=big.csv", content=b"a", headers=length)
    assert answer.status_code == 413
    assert "upload size limit" in answer.json()["detail"]
    assert len(list((store.home / "uploads").iterdir())) == 1


def test_a_key_is_used_but_never_shown_or_stored_in_the_clear(api, server, store):
    model = api.connect(server, key=KEY)
    table = api.table(rude_every_fourth(1))
    column = table.add(POLITE)
    table.run()
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    pages = ("/models", "/api/models", f"/models/form?connection_id={model['id']}")
    for path in (*pages, f"{table.prefix}/config", f"{table.prefix}/columns/{column}/cells/0"):
        assert KEY not in api.client.get(path).raise_for_status().text
    assert KEY not in str(api.refused(422, "POST", "/models", {"key": KEY}))
    with store.read() as connection:
        assert KEY not in str(stored_connections(connection))
    assert stat.S_IMODE((store.home / "secret.key").stat().st_mode) == 0o600


def test_a_key_never_goes_to_a_changed_address(api, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    model = api.connect(server, key=KEY, base_url=None)
    form, path = {"provider": "openai", "model": "scripted"}, f"/models/{model['id']}"
    assert api("PUT", path, form | {"concurrency": 2})["has_key"]
    with ModelServer() as other:
        moved = form | {"base_url": other.url}
        api.refused(422, "PUT", path, moved)
        api.refused(422, "POST", "/model-tests", moved | {"connection_id": model["id"]})
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        assert "another address" in api.client.post(f"{path}/test").text
        assert not api("PUT", path, moved | {"forget_key": True})["has_key"]
        assert "It answered" in api.client.post(f"{path}/test").text
        assert ["Authorization" in request.headers for request in other.requests] == [False]


def test_only_connected_models_can_be_used(api):
    table = api.table(rude_every_fourth(1))
    assert "not connected" in table.refused(422, "POST", "/columns", {"spec": POLITE})["detail"]
    unnamed = {"spec": {"use": "fluency"}}
    assert "Choose a model" in table.refused(422, "POST", "/columns", unnamed)["detail"]
