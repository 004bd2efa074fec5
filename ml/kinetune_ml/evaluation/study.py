"""A study: several methods, trained on the same folds, and scored under the same protocols."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from kinetune_ml.errors import InputError
from kinetune_ml.evaluation.curves import CurveRecorder
from kinetune_ml.evaluation.results import Results, Run
from kinetune_ml.methods import method_named
from kinetune_ml.methods.contract import Epoch
from kinetune_ml.methods.training import train
from kinetune_ml.methods.validation.folds import Fold, make_folds, score_model, splits
from kinetune_ml.methods.validation.protocols import protocol_named
from kinetune_ml.signals.population import Population


@dataclass(frozen=True)
class Entrant:
    """A method with some of its options set."""

    method: str
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str, /, **shared: Any) -> "Entrant":
        """Parse `maml`, or `maml:tasks=pooled,epochs=50`. Its own options take priority over the `shared` ones."""
        method, _, pairs = text.partition(":")
        own = dict(pair.partition("=")[::2] for pair in pairs.split(",") if pair)
        return cls(method, shared | own)

    @property
    def label(self) -> str:
        options = ",".join(f"{name}={value}" for name, value in self.options.items())
        return f"{self.method}:{options}" if options else self.method

    def options_with(self, **defaults: Any) -> dict[str, Any]:
        """Return its options, plus each of the `defaults` that its method accepts and that it does not set."""
        known = method_named(self.method).options_type.model_fields
        accepted = {name: value for name, value in defaults.items() if name in known and value is not None}
        return accepted | dict(self.options)


def evaluate(
    population: Population,
    methods: Sequence[str | Entrant],
    protocols: Sequence[str] = ("enrolment",),
    *,
    folds: int | Sequence[Fold] = 5,
    shots: Sequence[int] = (5,),
    queries: Sequence[int] = (),
    seed: int = 0,
    curves: bool = False,
    progress: Callable[[str, float], None] = lambda label, done: None,
) -> Results:
    """Train each method on each fold, and score it on that fold's test people under each protocol.

    `shots` (Ks) and `queries` (Kq) are swept, and a method that trains on tasks is trained anew for each value.
    With `curves`, runs under the first protocol are also scored against K, adaptation step and epoch.
    Those are only displayed: no training or choice of options ever sees them.
    """
    entrants = [Entrant.parse(each) if isinstance(each, str) else each for each in methods]
    all_folds = make_folds(population, folds) if isinstance(folds, int) else folds
    plan = list(_plan_trainings(entrants, shots, queries))
    # A protocol that does not suit the data is refused before anything is trained.
    for name in protocols:
        next(splits(all_folds[0].test, protocol_named(name), shots[0], seed))

    runs = []
    for number, (entrant, options, own_shots) in enumerate(plan):
        run_queries = options.get("queries") if queries else None
        own_runs = [
            Run(entrant.label, name, run_shots, run_queries) for name, run_shots in product(protocols, own_shots)
        ]
        for fold_number, fold in enumerate(all_folds):
            done = number * len(all_folds) + fold_number
            recorder = CurveRecorder(own_runs[0], fold, seed) if curves else None

            def observe(
                epoch: Epoch, done: int = done, label: str = entrant.label, recorder: CurveRecorder | None = recorder
            ) -> None:
                progress(label, (done + epoch.done) / (len(plan) * len(all_folds)))
                if recorder:
                    recorder.record_epoch(epoch)

            model = train(fold.train, entrant.method, seed=seed, calibrate=False, observer=observe, **options)
            for run in own_runs:
                if model.details:
                    run.details.append(model.details)
                run.scores.update(score_model(model, fold, protocol_named(run.protocol), run.shots, seed))
            if recorder:
                recorder.record_trained(model, sweep_shots=len(shots) == 1)
        if empty := [run for run in own_runs if not run.scores.per_person]:
            raise InputError(
                "too_little_data",
                f"No test person has windows left to query after {empty[0].shots} shots. Use fewer shots.",
            )
        runs += own_runs
    return Results(runs, len(all_folds), seed)


def _plan_trainings(
    entrants: list[Entrant], shots: Sequence[int], queries: Sequence[int]
) -> Iterator[tuple[Entrant, dict[str, Any], list[int]]]:
    """Yield each distinct training as (entrant, options, the values of Ks to score it at). Refuse bad options."""
    if min(*shots, *queries, 1) < 1:
        raise InputError("bad_options", "Shots and queries must be 1 or more.")
    for entrant in entrants:
        shots_by_options: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        for run_shots, run_queries in product(shots, [*queries] or [0]):
            options = entrant.options_with(shots=run_shots, queries=run_queries or None)
            shots_by_options[tuple(options.items())].append(run_shots)
        for items, own_shots in shots_by_options.items():
            method_named(entrant.method).parse_options(dict(items))
            yield entrant, dict(items), list(dict.fromkeys(own_shots))
