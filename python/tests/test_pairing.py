from reins._pairing import MAX_WAIT_MS, History, Pairing, Sample

DELAY_MS = 5


def history(*captures_ms):
    made = History()
    add(made, *captures_ms)
    return made


def add(to, *captures_ms):
    for capture_ms in captures_ms:
        to.add(Sample(capture_ms, capture_ms + DELAY_MS, lambda: None))


def test_the_nearest_sample_is_chosen_and_not_the_newest():
    assert history(0, 10, 20, 30).nearest(12).capture_ms == 10


def test_a_frame_waits_for_the_state_of_its_own_tick():
    state = history(0, 33, 66)
    pairing = Pairing([history(33, 66, 99), state])
    assert pairing.take(105) is None
    add(state, 99)
    assert pairing.take(106) == 99
    assert pairing.take(107) is None


def test_a_frame_waits_no_longer_than_the_limit():
    pairing = Pairing([history(99), history(0, 33, 66)])
    assert pairing.take(105) is None
    assert pairing.deadline_ms == 99 + DELAY_MS + MAX_WAIT_MS
    assert pairing.take(pairing.deadline_ms) == 99


def test_a_frame_waits_neither_for_a_sample_of_the_future_nor_for_a_silent_source():
    assert Pairing([history(250), history(0, 100, 200)]).take(255) == 250
    assert Pairing([history(900), history(0, 33, 66)]).take(905) == 900


def test_frames_that_keep_coming_before_their_state_are_still_given():
    frames, state = history(100), history(70, 80, 90)
    pairing = Pairing([frames, state])
    assert pairing.take(105) is None
    add(frames, 110)
    add(state, 100)
    assert pairing.take(116) == 100


def test_nothing_is_given_until_every_source_has_a_value():
    assert Pairing([history(0), history()]).take(1000) is None


def test_old_samples_are_forgotten():
    assert len(history(*range(0, 60_000, 100)).samples) == 11
