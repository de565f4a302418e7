"""The kinds of finding. Files store these words and ids depend on them, so they never change."""

AT_REST, PASSED_OVER, STREAM = "at rest", "passed over", "behind a stream"
QUEUED, WAKING, ASLEEP = "queued", "wake-up pending", "no wake-up due"
ZERO_WEIGHT = "weight 0 goes first"
WHILE_EVICTING, LASTING = "only while victims leave", "even without evicting workloads"
NOT_BORROWING = "victim within quota"
SPARE_VICTIM, ALREADY_LEAVING = "spare victim", "already leaving"
BROKEN_STEP = "broken in a step"
