"""Which columns a model reads, which recipe suits a corpus, and fitting it reproducibly."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ...adapters.events import Capability, Gauge
from ...errors import InitiativeError
from ...models.examples import Example, Input
from ...models.fitting import Settings, fit_model
from ...models.model import Card, Model
from ..features.columns import Column
from ..features.fold import FEATURE_VERSION, columns
from ..features.tally import WINDOW_MS, WINDOWS
from ..match.choice import GENERIC, VARIANTS
from ..messages import Pregame
from ..players.entry import Entry as Played
from ..players.pregame import pregames
from ..players.ratings import Ratings
from ..recordings.pool import Workers
from .corpus import Corpus, Entry

MIN_MATCHES = 10
ENDINGS = {ending.lstrip("-") or "full": ending for ending in VARIANTS}

_BLEND_MS = 60_000
_THIN_SHARE = 0.35  # the last forest starts where no more than this share of matches is left

Chances = Sequence[Pregame | None]  # by match


# A recipe is sent to other processes, which a lambda cannot be.
def _any_column(column: Column) -> bool:
    return True


def _is_initiative(column: Column) -> bool:
    return column.group == "initiative"


def _is_in_paper(column: Column) -> bool:
    return column.name in ("delta_actions", "delta_subjects", "delta_objects")


@dataclass(frozen=True)
class Recipe:
    """A model before it is fitted."""

    name: str
    game: str | None
    gauges: tuple[Gauge, ...]
    needs: frozenset[Capability]  # it reads every column that these allow
    keeps: Callable[[Column], bool] = _any_column
    settings: Settings = field(default_factory=Settings)
    smoothing_ms: int = 10_000

    def fit(self, matches: Sequence[Entry], seed: int = 0, jobs: int = 1) -> Model:
        """The same matches and seed give the same model, in any order and with any ``jobs``."""
        matches = sorted(matches, key=lambda match: match.summary.digest)
        ends = [match.arrays["rows"][-1, 0] for match in matches]
        forests = min(int(np.quantile(ends, 1 - _THIN_SHARE)) // WINDOW_MS + 1, WINDOWS)
        chosen = {
            place: column
            for place, column in enumerate(columns(self.gauges), 1)
            if self._reads(column) and column.window < forests
        }
        card = Card(
            name=self.name,
            game=self.game,
            needs=tuple(sorted(need.value for need in self.needs)),
            features=tuple(column.name for column in chosen.values()),
            groups=tuple(column.group for column in chosen.values()),
            feature_version=FEATURE_VERSION,
            window_ms=WINDOW_MS,
            blend_ms=_BLEND_MS,
            smoothing_ms=self.smoothing_ms,
            matches=tuple(match.summary.digest for match in matches),
        )
        inputs = [
            Input(column.sign, column.linear, column.window, column.firm)
            for column in chosen.values()
        ]
        examples = [
            _example(match, [0, *chosen], pregame)
            for match, pregame in zip(matches, chances_before(matches), strict=True)
        ]
        spread = partial(Workers(jobs).map, label="")
        with threadpool_limits(1):  # threads change the order of sums
            return fit_model(card, inputs, examples, forests, self.settings, seed, spread)

    def customised(self) -> "Recipe":
        """Under a name that tells a user's model from the shipped one."""
        return replace(self, name=f"custom-{self.name}")

    def _reads(self, column: Column) -> bool:
        needless = column.spare and Capability.HISTORY in self.needs
        return column.fitted and not needless and column.needs <= self.needs and self.keeps(column)


def chances_before(matches: Sequence[Entry], ratings: Ratings = "auto") -> Chances:
    """The pre-game chances that any other command would give these matches."""
    summaries = (match.summary for match in matches)
    entries = [Played(each.info, True, each.winner, each.player_ratings) for each in summaries]
    return pregames(entries, ratings)


def _example(match: Entry, places: list[int], pregame: Pregame | None) -> Example:
    log_odds = math.log(pregame.win[0] / pregame.win[1]) if pregame else 0.0
    return Example(match.arrays["rows"][:, places], match.summary.winner == 0, log_odds)


_HISTORY = frozenset({Capability.HISTORY})
ANY_GAME = Recipe(GENERIC, None, (), _HISTORY, keeps=_is_initiative)

# ΔA, ΔS and ΔO in the paper's forests: scikit-learn's defaults, and nothing of ours around them.
# A window holds 7 sampled rows of a match, each seen from both sides.
PAPER = Recipe(
    "paper",
    None,
    (),
    _HISTORY,
    keeps=_is_in_paper,
    settings=Settings(
        trees=150,
        depth=5,
        sharpens_at=math.inf,
        stages=1,
        rows_per_match=14,
        most_rows=2500,  # far more than three inputs and five levels need
        leaf_matches=0,
        max_features=0.5,  # one of three, as the square root gives
        random_thresholds=False,
        borrowed_windows=0,
        use_prior=False,
        calibrate=False,
    ),
)


def prepare(corpus: Corpus, variant: str | None = None) -> tuple[Recipe, Corpus]:
    """A variant's recipe, and the matches that can feed it.

    Without a ``variant``, it is the best one that at least half of the matches can feed.
    """
    if variant and variant not in (known := [*ENDINGS, GENERIC]):
        raise InitiativeError(f"there is no variant {variant!r}; choose from {', '.join(known)}")
    corpus.require(MIN_MATCHES, "fitting a model")
    variant = variant or _best_variant(corpus.matches)
    needs = ANY_GAME.needs if variant == GENERIC else VARIANTS[ENDINGS[variant]]
    corpus = corpus.without(
        {
            f"lacks what the {variant} model reads": lambda match: ", ".join(
                sorted(needs - match.capabilities)
            )
        }
    )
    gauges = ()
    if Capability.SNAPSHOTS in needs and corpus.matches:
        gauges = Counter(m.summary.info.gauges for m in corpus.matches).most_common(1)[0][0]
        usual = columns(gauges)
        corpus = corpus.without(
            {"other gauges than most": lambda m: columns(m.info.gauges) != usual}
        )
    corpus.require(MIN_MATCHES, f"fitting the {variant} model")
    if variant == GENERIC:
        return ANY_GAME, corpus
    game = corpus.matches[0].summary.info.game
    return Recipe(game + ENDINGS[variant], game, gauges, needs), corpus


def _best_variant(matches: Sequence[Entry]) -> str:
    for variant, ending in ENDINGS.items():
        if 2 * sum(VARIANTS[ending] <= m.summary.capabilities for m in matches) >= len(matches):
            return variant
    return GENERIC
