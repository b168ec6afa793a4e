"""Traces as rows of a table."""

from pathlib import Path


def test_evaligns_own_json_is_imported_as_a_trace(api, cli):
    span = {"traceId": "1" * 32, "spanId": "1" * 16, "name": "agent"}
    span |= {"startTimeUnixNano": "1", "endTimeUnixNano": "2"}
    span["attributes"] = [{"key": "output.value", "value": {"stringValue": "Hello."}}]
    api.client.post("/v1/traces", json={"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
    [project] = api("GET", "/projects")
    download = api.client.get(f"/api/projects/{project['id']}/traces/{'1' * 32}").content
    Path("trace.json").write_bytes(download)
    for content in (download, cli("trace", "trace.json", "--json").out):
        project, upload = api.upload("trace.json", content)
        preview = api("GET", f"{project}/uploads/{upload}")
        assert (preview["content"], preview["rows"][0][2]) == ("traces", "Hello.")
