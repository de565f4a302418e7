from schedcheck.plugin.testing import check_conformance


def test_conformance():
    check_conformance("easy")
