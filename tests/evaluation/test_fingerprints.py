from rareclass.evaluation.fingerprints import fingerprint


def test_a_cached_helper_counts_by_its_code():
    def digest(factor):
        space = {"__name__": "users_script"}
        helper = f"import functools\n@functools.cache\ndef helper(): return {factor}\n"
        exec(helper + "def step(X): return X * helper()", space)
        return fingerprint(space["step"])

    assert digest(1) == digest(1) != digest(2)
    assert digest(1) is not None
