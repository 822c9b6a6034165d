import re
import shlex
import subprocess
import sys
import tomllib

import pytest

import facesieve
from facesieve.core.pipeline.registry import registry
from support import ROOT, code_blocks, command

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("resources/models/*.md")]


def test_the_python_examples_run_as_a_script(synthetic):
    blocks = [*code_blocks("docs/python.md", "python"), *code_blocks("docs/hdf5.md", "python")]
    (synthetic.parent / "examples.py").write_text("\n".join(blocks))
    done = subprocess.run(
        [sys.executable, "examples.py"], cwd=synthetic.parent, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("3 color/synthetic_0.jpg (480, 640, 3)")


def test_the_command_examples_run(synthetic):
    for line in code_blocks("docs/commands.md", "sh")[0].splitlines():
        done = command(*shlex.split(line)[1:], cwd=synthetic.parent)
        assert done.returncode == 0, done.stderr
    assert (synthetic.parent / "labels.csv").read_text("utf-8-sig").count("synthetic_") == 6


def test_the_changelogs_preset_is_the_first_releases_default(tmp_path):
    (tmp_path / "old.toml").write_text(code_blocks("CHANGELOG.md", "toml")[0])
    preset = facesieve.load_preset(tmp_path / "old.toml")
    assert (preset.detectors["net"].threshold, preset.enabled_filters) == (0, ["size", "learned"])


def test_the_preset_example_loads(tmp_path):
    (tmp_path / "example.toml").write_text(code_blocks("docs/presets.md", "toml")[0])
    assert facesieve.load_preset(tmp_path / "example.toml").enabled_filters == ["size"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    def anchors(target):
        headings = re.findall(r"(?m)^#+ (.+)", target.read_text("utf-8"))
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8"))
    assert [(to, at) for to, at in links if at not in anchors(page.parent / (to or page))] == []


def test_the_readme_lists_every_page():
    contents = (ROOT / "README.md").read_text("utf-8").partition("## Manual")[2]
    assert [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in contents] == []


def test_the_manual_names_every_detector_and_filter_and_the_filters_titles():
    page, methods = (ROOT / "docs" / "presets.md").read_text("utf-8"), registry()
    titles = [each.title for name, each in methods.filters.items() if name in methods.built_in]
    names = [f"`{name}`" for name in methods.built_in]
    assert [word for word in names + titles if word not in page] == []


def test_every_package_is_listed_for_installing():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    folders = {file.parent for layer in layers for file in (ROOT / layer).rglob("*.py")}
    packages = {".".join(("facesieve", *folder.relative_to(ROOT).parts)) for folder in folders}
    assert packages | {"facesieve"} == set(project["tool"]["setuptools"]["packages"])
