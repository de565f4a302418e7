"""Small systems whose behaviour is known."""

from schedcheck._search.system import Move


class Table:
    """A system given as "source event target" lines. An event that ends in ! is fair."""

    def __init__(self, *edges):
        self.edges = [edge.split() for edge in edges]
        self.initial = self.edges[0][0]

    def moves(self, state):
        return [
            (Move(event.rstrip("!"), fair=event.endswith("!")), target)
            for source, event, target in self.edges
            if source == state
        ]

    def covering(self, state):
        return None


class TwoPhaseCommit:
    """Gray and Lamport's protocol. A state is (managers, coordinator, seen, messages)."""

    def __init__(self, managers):
        self.initial = (("working",) * managers, "init", frozenset(), frozenset())

    def moves(self, state):
        managers, coordinator, seen, sent = state
        moves = []
        if coordinator == "init":
            moves.append((Move("abort"), (managers, "aborted", seen, sent | {"aborted"})))
            if len(seen) == len(managers):
                moves.append((Move("commit"), (managers, "committed", seen, sent | {"committed"})))
        for m, phase in enumerate(managers):
            if coordinator == "init" and m in sent:
                moves.append((Move(f"hear {m}"), (managers, coordinator, seen | {m}, sent)))
            options = [
                (decision, sent) for decision in ("committed", "aborted") if decision in sent
            ]
            if phase == "working":
                options += [("prepared", sent | {m}), ("aborted", sent)]
            for new, messages in options:
                changed = (*managers[:m], new, *managers[m + 1 :])
                moves.append((Move(f"{new} {m}"), (changed, coordinator, seen, messages)))
        return moves

    def covering(self, state):
        return None
