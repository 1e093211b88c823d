"""JUnit XML, with one test suite for each way of running."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evals.results import MODES, CaseResult, Results

ELEMENTS = {"fail": "failure", "error": "error", "skip": "skipped"}


def junit(results: Results) -> str:
    root = Element("testsuites", _counts(results.cases), name="evals", time=f"{results.seconds:.3f}")
    for mode in MODES:
        cases = [case for case in results.cases if case.mode == mode]
        if not cases:
            continue
        suite = SubElement(root, "testsuite", _counts(cases), name=mode, timestamp=f"{results.started:%FT%T}")
        properties = SubElement(suite, "properties")
        SubElement(properties, "property", name="revision", value=results.revision)
        SubElement(properties, "property", name="model", value=results.model if mode == "live" else "none")
        for case in cases:
            test = SubElement(suite, "testcase", classname=f"{mode}.must_{case.must}", name=case.id)
            test.set("time", f"{case.seconds:.3f}")
            if tag := _element(case):
                message = f"Regression: {case.reason}" if case.change == "regressed" else case.reason
                broken = (check.reason for trial in case.trials for check in trial.checks if check.outcome != "pass")
                SubElement(test, tag, message=message).text = "\n".join(dict.fromkeys(broken))
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=True)


def _element(case: CaseResult) -> str | None:
    return "failure" if case.change == "regressed" else ELEMENTS.get(case.outcome)


def _counts(cases: Sequence[CaseResult]) -> dict[str, str]:
    tags = Counter(map(_element, cases))
    counts = {"tests": len(cases), "failures": tags["failure"], "errors": tags["error"], "skipped": tags["skipped"]}
    return {name: str(count) for name, count in counts.items()}
