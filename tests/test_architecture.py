"""The layout rules of docs/reference/architecture.md, and the size of the tool definitions."""

import ast
import json
import os
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from servers.build import build_services
from servers.common.schema import ROLES
from servers.common.settings import Settings

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
    for package in ("agent", "servers", "evals")
    for path in (ROOT / package).rglob("*.py")
}
MAY_IMPORT = {
    "agent": r"agent|servers\.(common|build|(zendesk|git|sentry)\.schema)",
    "agent.rules": r"agent\.(rules|investigate|report)|servers",
    "agent.guards": r"agent\.(guards|connect|investigate|report)|servers",
    "servers": r"servers",
    "servers.common": r"servers\.common",
    "servers.hosting": r"servers\.(common|hosting)",
    "servers.git.repo": r"servers\.(common|git\.(repo|schema))",
    "evals": r"evals|agent|servers",
    **{f"servers.{role}": rf"servers\.(common|hosting|{role})" for role in ROLES},
}


def imports_of(module):
    """Our own modules that it imports, inside functions too."""
    for node in ast.walk(MODULES[module]):
        if isinstance(node, ast.Import):
            names = [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            submodules = [f"{node.module}.{each.name}" for each in node.names]
            names = [name if name in MODULES else node.module for name in submodules]
        else:
            continue
        yield from (name for name in names if name in MODULES or name.startswith("tests"))


def modules_in(package):
    return [module for module in MODULES if f"{module}.".startswith(f"{package}.")]


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_what_it_may(package):
    imports = [(module, imported) for module in modules_in(package) for imported in imports_of(module)]
    assert imports
    assert [pair for pair in imports if not re.match(rf"({MAY_IMPORT[package]})\b", pair[1])] == []


def test_there_is_no_import_cycle():
    TopologicalSorter({module: set(imports_of(module)) for module in MODULES}).prepare()  # raises CycleError


def test_hosting_names_no_server():
    source = "\n".join(ast.unparse(MODULES[module]) for module in modules_in("servers.hosting"))
    assert re.findall(r"(?i)zendesk|sentry|_ticket|internal_note", source) == []


def test_no_module_only_re_exports():
    def only_re_exports(tree):
        statements = [node for node in tree.body if not isinstance(node, ast.Expr) and "__all__" not in ast.dump(node)]
        return statements and all(isinstance(node, ast.Import | ast.ImportFrom) for node in statements)

    assert [name for name, tree in MODULES.items() if only_re_exports(tree) and not name.endswith("__main__")] == []


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for module, tree in MODULES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(module)
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}


async def test_all_tools_fit_the_budget():
    services = build_services(Settings(env=os.environ, demo=True, allow_writes=True, allow_routing=True)).values()
    calls = [call for service in services for call in service.tools]
    for service in services:
        await service.close()
    assert len(calls) <= 15
    assert sum(len(call.tool + call.description() + json.dumps(call.input_schema())) for call in calls) <= 8000
