from bci_zs.display.state import HISTORY_TRIALS, NOTICE_S, LiveState, connection_line, status_line


def state_after(*messages):
    state = LiveState()
    for message in messages:
        state.receive(message)
    return state


def test_bars_mark_unseen_classes_and_the_truth(setup, ranking):
    bars = state_after(setup, ranking(label="cat")).candidate_bars()
    assert [(bar.name, bar.text, bar.tag, bar.marked) for bar in bars] == [
        ("hammer", "70%", "unseen", False),
        ("<b>saw</b>", "30%", "unseen", False),
        ("cat", "0.1%", "", True),
    ]


def test_running_accuracy_counts_only_trials_whose_class_is_a_candidate(setup, ranking):
    trials = [ranking(1), ranking(2, None), ranking(3, "cat"), ranking(None, None), ranking(4, "dog")]
    state = state_after(setup, *trials)
    assert list(state.points) == [(1, 100, 100), (3, 0, 50)]
    assert [outcome.trial for outcome in state.outcomes] == ["4", "3", "2", "1"]
    assert "not a candidate" in state.headline()[1]


def test_a_rejection_is_in_the_history_with_its_reason(setup):
    rejected = {"event": "rejected", "trial": 7, "onset": 0.0, "label": "cat", "reason": "a gap"}
    assert state_after(setup, rejected).outcomes[0] == ("7", "cat", "rejected: a gap", "")


def test_history_is_bounded_but_the_accuracy_counts_every_trial(setup, ranking):
    state = state_after(setup, *[ranking(trial) for trial in range(1, 1001)])
    assert (len(state.outcomes), len(state.points), state.tally.trials) == (
        HISTORY_TRIALS,
        HISTORY_TRIALS,
        1000,
    )


def test_news_fades_only_while_connected(status):
    assert state_after(status("lost", "Lost."), *[status("lost")] * 100).notice == "Lost."
    assert state_after(status(message="Back."), *[status()] * (NOTICE_S - 1)).notice == "Back."
    assert state_after(status(message="Back."), *[status()] * NOTICE_S).notice is None


def test_status_gives_both_rates_and_what_is_missing(status):
    line = status_line(status(), decoding=True)
    assert all(part in line for part in ("500.6 Hz (declared 500)", "2 ignored", "G2", "not recording"))
    assert [connection_line(status(each))[1] for each in ("connected", "silent", "lost")] == [
        False,
        True,
        True,
    ]
