"""The Python package, as pip installed it."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import forge
import pytest

WRITE = "WRITE naïve.txt\nBEGIN_BODY\nhéllo\nEND_BODY\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    root = tmp_path / "-my project"
    root.mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setenv("FORGE_HOME", str(tmp_path / "home"))
    return root


def write_settings(text):
    home = Path(os.environ["FORGE_HOME"])
    home.mkdir(exist_ok=True)
    (home / "forge.json").write_text(text, encoding="utf-8-sig")
    return home


@pytest.mark.parametrize(
    "command", [[os.path.join(sysconfig.get_path("scripts"), "forge")], [sys.executable, "-m", "forge"]]
)
def test_both_commands_edit_and_undo_with_nothing_on_path(project, command):
    def run(*arguments, text=""):
        variables = {**os.environ, "PATH": ""}
        return subprocess.run([*command, *arguments], input=text.encode(), env=variables, check=False).returncode

    assert run(text=WRITE) == 0
    assert (project / "naïve.txt").read_bytes() == "héllo\n".encode()
    assert run("undo") == 0
    assert list(project.iterdir()) == []
    assert run(text="READ absent") == 1
    assert run("--no-such-flag") == 2


def test_a_run_has_its_results_and_the_commands_own_packet(project):
    events = []
    run = forge.run_text(WRITE + "READ naïve.txt\nREAD absent\n", project_root=project, on_event=events.append)
    assert run["status"] == "FAILED"
    assert [result["status"] for result in run["results"]] == ["APPLIED", "APPLIED", "FAILED_NOT_FOUND"]
    assert "0001: héllo" in run["results"][1]["preview"]
    assert [error.split(" :: ")[0] for error in run["errors"]] == ["FAILED_NOT_FOUND | READ"]
    assert [(file["rel"], file["existed_before"]) for file in run["touched_files"]] == [("naïve.txt", False)]
    assert run["packet"].startswith(f"=== FORGE RUN ===\nRun: {run['stamp']}\n")
    assert "FORGE SUMMARY" not in run["packet"]
    assert "\n=== FORGE SUMMARY ===\n" in forge.render_standard(run)
    assert [event["event"] for event in events] == ["run_started", *["operation_finished"] * 3, "run_finished"]

    assert forge.run_text(f"REVERT {run['stamp']}")["status"] == "APPLIED"
    assert list(project.iterdir()) == []


def test_text_that_is_no_bundle_is_told_in_the_run():
    run = forge.run_text("just words")
    assert (run["status"], len(run["errors"])) == ("FAILED_PARSE", 1)
    assert forge.run_text(" \n")["status"] == "EMPTY"


def test_a_run_that_is_not_stored_cannot_be_reverted():
    assert forge.run_text(WRITE, store=False, mode="test")["status"] == "APPLIED"
    assert forge.run_text("REVERT latest", mode="test")["status"] == "FAILED"


def test_the_standard_environment_has_the_users_settings_and_a_made_one_does_not(project, tmp_path):
    (project / "long.txt").write_text("a line\n" * 1000)
    home = write_settings(json.dumps({"budget": 2000, "paths": {"storage_root": "kept"}}))
    standard = forge.standard_environment()
    assert standard["storage_root"] == str(home / "kept")
    assert len(forge.render_standard(forge.run_text("READ long.txt", environment=standard))) <= 2000

    made = forge.make_environment(project, home, storage_root=tmp_path / "elsewhere")
    assert len(forge.render_standard(forge.run_text("READ long.txt", environment=made))) > 2000
    assert (home / "kept").is_dir()
    assert (tmp_path / "elsewhere").is_dir()


def test_the_first_boot_text_looks_at_the_project(project):
    (project / "landmark.txt").write_text("here")
    text = forge.first_boot_text()
    assert "FORGE FIRST BOOT" in text
    assert "landmark.txt" in text


@pytest.mark.parametrize("settings", ["{", "[]", '{"paths": 1}', '{"no_such_key": 1}'])
def test_bad_settings_raise_an_error_that_names_their_file(settings):
    home = write_settings(settings)
    with pytest.raises(forge.ForgeError) as raised:
        forge.run_text("MAP .")
    assert str(home / "forge.json") in str(raised.value)


def test_a_project_that_is_missing_or_is_the_users_home_raises(project, monkeypatch):
    with pytest.raises(forge.ForgeError, match="absent"):
        forge.run_text("MAP .", project_root=project / "absent")
    monkeypatch.setenv("HOME", str(project))
    monkeypatch.setenv("USERPROFILE", str(project))
    with pytest.raises(forge.ForgeError, match="too broad"):
        forge.run_text("MAP .")
