from nidsbench.conformance import assert_conforms


def test_conforms():
    assert_conforms("hbos")
