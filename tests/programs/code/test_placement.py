"""Where the engine puts the program's code."""

from harness import program


def test_libraries_lie_within_two_gigabytes_of_the_program(eaves):
    output = eaves.record(*program("code/large_libraries").command()).outcome.ok().stdout
    assert [int(distance) < 2**31 for distance in output.split()] == [True, True]
