def test_a_token_is_created_listed_and_revoked_on_every_console(
    console, serving, tmp_path, eventually
):
    admin = console.client()
    for name in ("kafka.properties", "redis.url"):
        (tmp_path / name).write_bytes((console.settings.home / name).read_bytes())
    with serving(console.settings.model_copy(update={"home": tmp_path})) as other:
        created = admin.post("/v1/tokens", json={"name": "gateway", "role": "ingest"}).json()
        client = other.client_with(created["token"])
        eventually(
            lambda: client.get("/v1/session").json() == {"name": "gateway", "role": "ingest"}
        )
        listed = admin.get("/v1/tokens")
        assert [token["name"] for token in listed.json()] == ["gateway"]
        assert created["token"] not in listed.text
        assert admin.delete("/v1/tokens/gateway").json()["revoked"] == "gateway"
        eventually(lambda: client.get("/v1/session").status_code == 401)


def test_no_request_makes_or_revokes_an_admins_token(shared_console):
    admin = shared_console.client()
    for body in ({"name": "root", "role": "admin"}, {"name": "admin"}, {"name": "a", "rol": "b"}):
        assert admin.post("/v1/tokens", json=body).status_code == 400
    assert admin.delete("/v1/tokens/admin").status_code == 400
    assert admin.get("/v1/tokens").json() == []
