"""The engine's ratios, each against its peer in the same run.

Our side always has the standing, the moments, the swings and a pre-game chance on. We and the peer
take turns, so that a drift of the machine's speed hits both, and the quickest run of each counts.
"""

import io
import json
from collections.abc import Callable
from functools import partial
from statistics import median
from time import perf_counter, perf_counter_ns
from typing import Any

import deflate
import mgz.fast
import mgz.model
import numpy as np
import onnx
from common import DATA, Row, limit_row, print_rows, ratio_row, recording

from initiative import Match
from initiative.engine.features.fold import column_names
from initiative.engine.features.table import read_table
from initiative.engine.match.latency import action_chunks, time_whole
from initiative.engine.messages import Pregame
from initiative.engine.picture.runtime import onnxruntime
from initiative.kernel import direct
from initiative.models.forest import round_down
from initiative.models.model import Forests, Model
from initiative.models.prior import prior_log_odds
from initiative.models.scorer import LEAD, SCORE_WIDTH, Scorer, score_rows

PREGAME = Pregame((0.65, 0.35), (2500, 2400), "typed")
TEAM_GAMES = ("team-2v2.zip", "team-3v3.zip", "team-4v4-non-unicode-chat.zip")
_FOREST = 5


def onnx_session(forests: Forests, forest: int, width: int) -> onnxruntime.InferenceSession:
    """The same trees as one TreeEnsembleRegressor, the leanest form that ONNX Runtime offers."""
    nodes, leaves = [], []
    trees, count = forests.feature.shape[1:]
    for tree in range(trees):
        waiting = [1]
        for number, node in enumerate(waiting):  # breadth first; the export's padding is left out
            if node < count and np.isfinite(threshold := forests.threshold[forest, tree, node]):
                feature = int(forests.feature[forest, tree, node])
                nodes.append(
                    (tree, number, "BRANCH_LEQ", feature, threshold, len(waiting), len(waiting) + 1)
                )
                waiting += [2 * node, 2 * node + 1]
            else:
                nodes.append((tree, number, "LEAF", 0, 0.0, 0, 0))
                leaves.append((tree, number, 0, float(forests.value[forest, tree, node]) / trees))
    names = ("treeids", "nodeids", "modes", "featureids", "values", "truenodeids", "falsenodeids")
    fields: dict[str, Any] = {
        f"nodes_{name}": column
        for name, column in zip(names, zip(*nodes, strict=True), strict=True)
    }
    fields["nodes_values_as_tensor"] = onnx.numpy_helper.from_array(
        round_down(np.array(fields.pop("nodes_values")))
    )
    for name, column in zip(
        ("treeids", "nodeids", "ids", "weights"), zip(*leaves, strict=True), strict=True
    ):
        fields[f"target_{name}"] = column
    make = onnx.helper
    node = make.make_node(
        "TreeEnsembleRegressor", ["row"], ["p"], domain="ai.onnx.ml", n_targets=1, **fields
    )
    row, p = (
        make.make_tensor_value_info(*spec) for spec in (("row", 1, [1, width]), ("p", 1, [1, 1]))
    )
    opsets = [make.make_opsetid("ai.onnx.ml", 3), make.make_opsetid("", 17)]
    graph = make.make_model(
        make.make_graph([node], "forest", [row], [p]), opset_imports=opsets, ir_version=8
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(graph.SerializeToString(), options)


def whole(content: bytes) -> Match:
    """Every prediction, and all that a viewer who joins at the end is told."""
    match = Match()
    match.feed(content)
    match.finish()
    match.set_pregame(PREGAME)
    timeline = match.timeline
    assert len(timeline.win) and timeline.moments() and timeline.markers()
    timeline.standing()
    return match


def parse_with_mgz(content: bytes) -> Any:
    return mgz.model.parse_match(io.BytesIO(content))


def inflate_header(content: bytes) -> bytearray:
    """What no reader can avoid, with the quickest inflater that we know."""
    return deflate.deflate_decompress(content[8 : int.from_bytes(content[:4], "little")], 24 << 20)


def forest_inputs(content: bytes, model: Model) -> np.ndarray:
    """Real rows, as the forests see them."""
    table = read_table(content)[0]
    names = column_names(table.info.gauges)
    features = table.rows[:, [names.index(name) for name in model.card.features]]
    prior = prior_log_odds(model.prior, features, table.rows[:, 0] / model.card.window_ms)
    return np.ascontiguousarray(np.column_stack([features, prior]), np.float32)


def best_of(runs: int, job: Callable[[], object]) -> float:
    times = []
    for _ in range(runs):
        start = perf_counter()
        job()
        times.append(perf_counter() - start)
    return min(times)


def one_row(content: bytes) -> Row:
    """The kernel that serving calls, on a match's rows in order. The peer runs one forest."""
    match, table = whole(content), read_table(content)[0]
    assert match.model
    later = np.diff(table.rows[:, 0], prepend=0) > 0  # the others skip the model
    inputs = forest_inputs(content, match.model)[later]
    run = onnx_session(match.model.forests, _FOREST, inputs.shape[1]).run
    rows, feeds = [row[None] for row in table.rows[later]], [{"row": row[None]} for row in inputs]
    scores = np.empty((len(rows), SCORE_WIDTH))

    def ours(model: Model) -> None:
        scorer = Scorer(model, column_names(table.info.gauges))
        states, nodes, leaves = scorer.states, scorer.nodes, scorer.leaves
        score = direct(score_rows, states, nodes, leaves, rows[0], 1, scores, 0)
        for at, row in enumerate(rows):
            score(states, nodes, leaves, row, 1, scores, at)

    def peer() -> None:
        for feed in feeds:
            run(["p"], feed)

    mine, its = (1e6 * best_of(7, job) / len(rows) for job in (partial(ours, match.model), peer))
    assert np.array_equal(0.5 + scores[:, LEAD], match.timeline.position[later])
    return ratio_row("Score and explain one row", mine, its, "µs", 4)


def whole_recordings(work: str, contents: list[bytes], target: int) -> list[Row]:
    """The ratio, and under it the floor: the most that any reader of the whole header can reach."""
    ours, floor, peer = [], [], []
    for content in contents:
        parsed = parse_with_mgz(content)
        match = whole(content)
        assert match.info and match.result
        winners = {p.number for p in match.info.players if p.side == match.result.winner}
        assert winners == {player.number for player in parsed.players if player.winner}
        jobs = ((5, whole), (5, inflate_header), (1, parse_with_mgz))
        turns = [[best_of(runs, partial(job, content)) for runs, job in jobs] for _ in range(3)]
        for times, best in zip((ours, floor, peer), np.min(turns, axis=0), strict=True):
            times.append(1e3 * best)
    inflating = ratio_row("  Inflating the header alone", floor, peer, "ms", 0)
    return [ratio_row(work, ours, peer, "ms", target), inflating | {"target": "", "met": True}]


def peer_per_action(content: bytes, model: Model) -> list[int]:
    """mgz's record reader, one forest in ONNX Runtime and `json`. The features come for free.

    Like us, it skips the model for an action in the same millisecond as the one before.
    """
    inputs = forest_inputs(content, model)
    run: Any = onnx_session(model.forests, _FOREST, inputs.shape[1]).run
    body = io.BytesIO(content)
    body.seek(int.from_bytes(content[:4], "little"))
    mgz.fast.meta(body)
    operation, action, tick = mgz.fast.operation, mgz.fast.Operation.ACTION, mgz.fast.Operation.SYNC
    times, p = [], 0.5
    for seq, feed in enumerate({"row": row[None]} for row in inputs):
        start, later = perf_counter_ns(), False
        try:
            while (kind := operation(body)[0]) is not action:
                later = later or kind is tick
        except EOFError:
            break
        if later:
            p = float(run(["p"], feed)[0][0, 0])
        json.dumps(
            {
                "type": "prediction",
                "seq": seq,
                "game_ms": seq,
                "window": 0,
                "win": [p, 1 - p],
                "initiative": p,
            }
        )
        times.append(perf_counter_ns() - start)
    return times


def single_actions(
    game: str, contents: list[bytes], target: int, plotted: bool = False
) -> list[Row]:
    """The quietest of five runs counts, for each side. The tail is that run's 99th percentile."""
    ours, peer = [], []
    for content in contents:
        chunks, expected = action_chunks(content), whole(content)
        model = expected.model
        assert model
        turns = [
            (*time_whole(chunks, pregame=PREGAME), peer_per_action(content, model))
            for _ in range(5)
        ]
        assert np.array_equal(turns[0][0].timeline.win, expected.timeline.win)
        ours.append(min((turn[1] for turn in turns), key=median))
        peer.append(min((turn[2] for turn in turns), key=median))
    mine, its = ([median(times) / 1e3 for times in side] for side in (ours, peer))
    timings = {"Initiative": np.hstack(ours) / 1e3, "mgz + ONNX Runtime": np.hstack(peer) / 1e3}
    usual = ratio_row(f"One action of {game}, bytes to message", mine, its, "µs", target)
    slowest = np.array([np.percentile(times, 99) / 1e3 for times in ours])
    work = f"  The slowest 1%, from {np.median(slowest):.3g} µs, over the median"
    tail = limit_row(work, float(np.median(slowest / mine)), 5, "x")
    return [usual | {"timings": {"µs": timings}} if plotted else usual, tail]


def readable_by_mgz(content: bytes) -> bool:
    try:
        parse_with_mgz(content)
    except Exception:  # it fails in many ways
        return False
    return True


def measure() -> list[Row]:
    every_tenth = sorted((DATA / "aoe2" / "duels").iterdir())[5::10]
    duels = list(filter(readable_by_mgz, map(recording, every_tenth)))
    teams = [recording(DATA / "aoe2" / "formats" / name) for name in TEAM_GAMES]
    return [
        one_row(duels[0]),
        *whole_recordings(f"A whole duel ({len(duels)} files)", duels, 120),
        *whole_recordings(f"A whole team game ({len(teams)} files)", teams, 80),
        *single_actions("a duel", duels, 15, plotted=True),
        *single_actions("a team game", teams, 10),
    ]


if __name__ == "__main__":
    print_rows(measure())
