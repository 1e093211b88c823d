import pytest

from agent.report.outline import sections
from agent.rules.judge import judge
from servers.git.ranking.files.area import likely_area
from servers.git.schema import Located, Location
from tests.fakes.evidence import evidence_of


def locations(*confidences):
    return [Location(repo="shop", path=f"app/f{at}.rb", confidence=each) for at, each in enumerate(confidences)]


@pytest.mark.parametrize(
    ("confidences", "expected"),
    [
        ((0.2, 0.15, 0.1, 0.05, 0.05, 0.05), (5, 0.55)),
        ((0.38, 0.35, 0.1), (2, 0.73)),
        ((0.2, 0.1, 0.02), (2, 0.3)),
        ((0.4, 0.3), None),
        ((0.3, 0.01), None),
        ((0.06, 0.05, 0.04), None),
        ((), None),
    ],
)
def test_the_area_is_the_few_files_that_are_likely_only_together(confidences, expected):
    area = likely_area(locations(*confidences))
    assert (area and (len(area.paths), area.confidence)) == expected


def test_the_report_names_the_area_its_owner_and_what_was_not_searched():
    found = locations(0.25, 0.15, 0.1, 0.04)
    located = Located(revisions=[], locations=found, area=likely_area(found), owners=["@web"], notes=["A submodule."])
    report = judge(evidence_of("The basket crashes", "KeyError: 'total'", located=located))
    assert "The fault is probably in f0.rb, f1.rb, f2.rb or f3.rb." in report.summary
    assert "Assign it to @web." in report.next_steps
    assert "A submodule." in report.gaps
    shown = next([item.text for item in each.items] for each in sections(report) if each.label == "Code")
    assert (shown[0], shown[-1]) == ("In one of these 4 files (54%):", "or app/f3.rb (4%)")
