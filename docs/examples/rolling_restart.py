"""A plan as a plain script: restarts a node's instances one at a time, and tests each before the next.

Usage: rolling_restart.py APPLICATION NODE, with TOPOPLAN_SERVER and TOPOPLAN_TOKEN set.
"""

import json
import os
import sys
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen


def call(path, body=None):
    request = Request(
        f"{os.environ['TOPOPLAN_SERVER']}/api/v1/{path}",
        data=body and json.dumps(body).encode(),
        headers={"Authorization": f"Bearer {os.environ['TOPOPLAN_TOKEN']}", "Content-Type": "application/json"},
    )
    try:
        with urlopen(request) as reply:
            return json.load(reply)
    except HTTPError as refusal:
        sys.exit(json.load(refusal)["detail"])


def invoke(application, node, operation):
    result = call("invocations?wait=30", {"application": application, "node": node, "operation": operation})
    while result["status"] in ("queued", "running", "interrupted"):
        result = call(f"invocations/{result['id']}?wait=30")
    if result["status"] != "done":
        sys.exit("\n".join(failure["message"] for failure in result["failures"]) or result["status"])
    return result


application, node = sys.argv[1:]
for instance in call(f"applications/{quote(application)}")["nodes"]:
    if instance["node"] == node:
        for operation in ("stop", "start", "test"):
            result = invoke(application, instance["label"], operation)
            print(instance["label"], operation, result["stdout"].strip())
