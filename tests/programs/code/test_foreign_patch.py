from harness import program


def test_the_result_tells_of_a_patch_by_another_process(eaves):
    result = eaves.profile(*program("code/patched_by_child").command())
    (note,) = result.summary["notes"]
    assert "rewrote code in process" in note
