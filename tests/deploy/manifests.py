"""Checks the Kubernetes and Compose files. Run from deploy/."""
import glob
import os
import re

import yaml
from kubernetes import client


def conform(value, kind, at):
    """Compares a manifest with the client's models of the API. Their constructors refuse a missing field."""
    if inner := re.fullmatch(r"list\[(.*)\]", kind):
        assert type(value) is list, f"{at} is not a list"
        for item in value:
            conform(item, inner[1], at)
    elif inner := re.fullmatch(r"dict\(str, (.*)\)", kind):
        for key, item in value.items():
            conform(item, inner[1], f"{at}.{key}")
    elif kind.startswith("V1"):
        model = getattr(client, kind)
        names = {key: name for name, key in model.attribute_map.items()}
        for key, item in value.items():
            assert key in names, f"{at}.{key} is unknown"
            conform(item, model.openapi_types[names[key]], f"{at}.{key}")
        model(**{names[key]: item for key, item in value.items()})
    else:
        assert kind in ("object", type(value).__name__), f"{at} is not a {kind}"


objects = {each["kind"]: each for each in yaml.safe_load_all(open("kubernetes/scanbound.yaml"))}
for kind, each in objects.items():
    conform(each, "V1" + kind, kind)
deployment = objects["Deployment"]["spec"]
pod = deployment["template"]["spec"]
[container] = pod["containers"]
assert (deployment["replicas"], deployment["strategy"]["type"]) == (1, "Recreate"), "daemons would share the state"
assert objects["Service"]["spec"]["selector"] == deployment["selector"]["matchLabels"] \
    == deployment["template"]["metadata"]["labels"], "a selector misses the pod"
assert {m["name"] for m in container["volumeMounts"]} == {v["name"] for v in pod["volumes"]}, "a mount has no volume"
assert [container[p]["httpGet"]["path"] for p in ("livenessProbe", "readinessProbe")] == ["/-/healthy", "/-/ready"], \
    "a probe must not depend on the database"
security = pod["securityContext"] | container["securityContext"]
restricted = {"runAsNonRoot": True, "allowPrivilegeEscalation": False, "readOnlyRootFilesystem": True,
              "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}}
for key, value in restricted.items():
    assert security.get(key) == value, f"{key} is not {value}"

for text in objects["ConfigMap"]["data"].values():
    yaml.safe_load(text)
for path in ["container/scanbound.yaml", *glob.glob("grafana/provisioning/*/*")]:
    yaml.safe_load(open(path))
for service in yaml.safe_load(open("container/compose.yaml"))["services"].values():
    for port in service.get("ports", []):
        assert port.startswith("127.0.0.1:"), f"{port} is not on loopback"
    for source in (volume.split(":")[0] for volume in service["volumes"] if volume.startswith(".")):
        assert os.path.exists("container/" + source), f"{source} does not exist"
