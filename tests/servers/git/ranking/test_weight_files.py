import re

import pytest

from agent.connect.servers import connect
from servers.common.errors import ConfigError
from servers.git.ranking.commits.cause_model import CAUSE
from servers.git.ranking.commits.fix_model import PLAIN, TECHNICAL
from servers.git.ranking.weight_files import configured_weights, shipped_weights
from servers.git.schema import FindCommits, LocateFault
from servers.git.server import service
from tests.fakes.git_repo import GitRepo, git_settings


@pytest.fixture
def repo(tmp_path):
    repo = GitRepo(tmp_path / "shop")
    repo.commit("Start", {"cart.py": "def cart_total():\n    return 1\n", "mail.py": "total = 0\n"}, tag="v1.0.0")
    repo.commit("Fix the cart total", {"cart.py": ("return 1", "return sum(prices)")})
    return repo


@pytest.mark.parametrize("model", [CAUSE, PLAIN, TECHNICAL])
def test_each_commit_signal_has_a_shipped_weight(model):
    names = shipped_weights().commits[model.name].keys() - {"bias", "threshold"}
    assert names == {signal.__name__ for signal in model.signals}


async def test_a_teams_weights_decide_the_location_the_suspects_and_the_fix(repo, tmp_path):
    async def answers(bias):
        weights = shipped_weights()
        weights.files["support"]["constant"] = bias
        for model in weights.commits.values():
            model["bias"] = bias
        weights.write(tmp_path)
        async with connect(git_settings(repo, TRIAGE_WEIGHTS=str(tmp_path))) as servers:
            located = await servers.call(LocateFault(title="Cart total", revs=["v1.0.0"]))
            return located.locations[0], await servers.call(FindCommits(title="Cart total", revs=["v1.0.0"]))

    (sure, found), (unsure, not_found) = await answers(30), await answers(-30)
    assert sure.confidence > unsure.confidence == 0
    assert found.suspects[0].confidence > not_found.suspects[0].confidence
    assert found.fixed_by and not not_found.fixed_by


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "message"),
    [
        ("files", r"\}\s*$", "", "not JSON"),
        ("files", r"(?s).+", "[]", "top level"),
        ("files", '"support"', '"other"', "lacks 'support'"),
        ("files", '"best_line"', '"worst_line"', "lacks 'best_line'"),
        ("cause", '"age"', '"new_signal": 1, "age"', "unknown name 'new_signal'"),
        ("cause", r'"age": [^,]+', '"age": NaN', "age: "),
        ("cause", r'"age": [^,]+', '"age": 1e9', "age: "),
        ("cause", r'"age": [^,]+', '"age": true', "age: "),
        ("fix", r'"threshold": .+', '"threshold": 0', "threshold"),
    ],
)
def test_a_wrong_file_stops_the_server_from_starting(repo, tmp_path, name, pattern, replacement, message):
    shipped_weights().write(tmp_path)
    path = tmp_path / f"{name}.json"
    path.write_text(re.sub(pattern, replacement, path.read_text()))
    with pytest.raises(ConfigError, match=rf"{name}\.json") as raised:
        service(git_settings(repo, TRIAGE_WEIGHTS=str(tmp_path)))
    assert message in str(raised.value)


@pytest.mark.parametrize(("folder", "message"), [("", "is empty"), ("no-such-folder", "No such file")])
def test_a_wrong_folder_is_refused(folder, message):
    with pytest.raises(ConfigError, match=message):
        configured_weights(git_settings(TRIAGE_WEIGHTS=folder))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_by_a_windows_editor_load(tmp_path, encoding):
    shipped_weights().write(tmp_path)
    for path in tmp_path.glob("*.json"):
        path.write_text(path.read_text(), encoding, newline="\r\n")
    assert configured_weights(git_settings(TRIAGE_WEIGHTS=str(tmp_path))) == shipped_weights()


def test_a_folder_with_only_the_weights_for_tickets_keeps_the_shipped_ranking(tmp_path):
    (tmp_path / "tickets.npz").touch()
    assert configured_weights(git_settings(TRIAGE_WEIGHTS=str(tmp_path))) == shipped_weights()
