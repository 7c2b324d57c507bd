"""The pipe to a worker: pipes.cpp writes five times what it holds."""

from wine import PARTS, wine


def write_to_a_child_that(behaves):
    run = wine(PARTS / "pipes.exe", behaves)
    assert run.returncode == 0, run.stdout
    outcome, answer, seconds = run.stdout.split()
    return outcome, answer, float(seconds)


def test_a_long_message_arrives_intact():
    assert write_to_a_child_that("reads")[:2] == ("written", "intact")


def test_a_write_gives_up_after_ten_seconds_on_a_child_that_takes_nothing():
    outcome, _, seconds = write_to_a_child_that("stalls")
    assert outcome == "late"
    assert 9.9 < seconds < 20


def test_a_kill_ends_a_write_that_waits():
    outcome, answer, seconds = write_to_a_child_that("is_killed")
    assert (outcome, answer) == ("written", "unanswered")
    assert 0.9 < seconds < 9
