"""validate.py schema SCHEMA FILE: holds a YAML file against a JSON Schema, as an editor would.
validate.py openapi DOCUMENT EXCHANGES: holds a JSON list of answers against an OpenAPI document.
"""
import json
import sys

import jsonschema
import yaml


def load(name):
    with open(name, encoding="utf-8-sig") as file:
        return yaml.safe_load(file)


def close(node):
    """Makes a field that is not documented an error, and one that is documented required."""
    if isinstance(node, dict) and "properties" in node:
        node.setdefault("additionalProperties", False)
        node.setdefault("required", list(node["properties"]))
    if isinstance(node, (dict, list)):
        for child in node.values() if isinstance(node, dict) else node:
            close(child)


def hold(document, route, status, body):
    method, path = route.split()
    responses = document["paths"][path][method.lower()]["responses"]
    response = responses.get(str(status)) or responses.get(f"{status // 100}XX") or responses["default"]
    if "$ref" in response:
        response = document["components"]["responses"][response["$ref"].rpartition("/")[2]]
    if content := response["content"].get("application/json"):
        schema = {**content["schema"], "components": document["components"]}
        jsonschema.validate(json.loads(body), schema, jsonschema.Draft202012Validator)


mode, rules, subject = sys.argv[1], load(sys.argv[2]), sys.argv[3]
if mode == "schema":
    jsonschema.validate(load(subject), rules)
else:
    close(rules)
    with open(subject, encoding="utf-8") as exchanges:
        for exchange in json.load(exchanges):
            print(exchange["route"], exchange["status"], flush=True)
            hold(rules, **exchange)
