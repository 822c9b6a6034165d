import re
from html import unescape
from html.parser import HTMLParser

import pytest

import facesieve
from facesieve.core.pipeline.preset import Preset

PRESET = Preset().with_only_detectors(["net"]).with_only_filters(["size", "std"])
NAME = "a &amp; b's"


def tags(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def test_a_report_stands_alone_and_shows_faces_only_when_asked(synthetic, tmp_path):
    folder, path = synthetic.rename(tmp_path / NAME), tmp_path / "report.html"
    (folder / "color" / "synthetic_2.jpg").write_bytes(b"damaged")
    result = facesieve.run(folder, PRESET.with_limits("size", "width", high=0.1), workers=0)
    facesieve.report(result, path)
    page = path.read_text("utf-8")
    assert not any({"src", "href"} & attributes.keys() for _, attributes in tags(page))
    assert [tag for tag, _ in tags(page)].count("svg") == 3 + 4
    assert f"Missed</td><td>{result.totals.faces}</td>" in page
    assert "<td>color/synthetic_2.jpg</td>" in page
    assert NAME in unescape(page) and NAME not in page and str(tmp_path) not in page
    (tmp_path / "shown.toml").write_text(unescape(re.search("<pre>(.*)</pre>", page, re.S)[1]))
    assert facesieve.load_preset(tmp_path / "shown.toml") == result.preset

    facesieve.report(result, path, pictures=True)
    sources = [
        attributes["src"] for tag, attributes in tags(path.read_text("utf-8")) if tag == "img"
    ]
    assert len(sources) == result.totals.faces + result.totals.false_positives
    assert all(source.startswith("data:image/jpeg") for source in sources)
    with pytest.raises(facesieve.FacesieveError, match="read by this job"):
        facesieve.report(result, folder / "labels.csv")


def test_a_report_needs_neither_labels_nor_candidates(synthetic, tmp_path):
    (synthetic / "labels.csv").unlink()
    facesieve.report(
        facesieve.run(synthetic, Preset(), workers=0), tmp_path / "r.html", pictures=True
    )
    assert "<td>0 of 3</td>" in (tmp_path / "r.html").read_text("utf-8")
