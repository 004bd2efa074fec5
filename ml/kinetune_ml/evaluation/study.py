"""A study: several methods, trained on the same folds, and scored under the same protocols."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from kinetune_ml.errors import InputError
from kinetune_ml.evaluation.curves import Tracer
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
        """`maml`, or `maml:tasks=pooled,epochs=50`. Its own options win over the `shared` ones."""
        method, _, pairs = text.partition(":")
        return cls(method, shared | dict(pair.partition("=")[::2] for pair in pairs.split(",") if pair))

    @property
    def label(self) -> str:
        return f"{self.method}:{','.join(f'{name}={value}' for name, value in self.options.items())}".rstrip(":")

    def taking(self, **options: Any) -> dict[str, Any]:
        """Its options, with those of the given ones that its method has and it has not set."""
        known = method_named(self.method).options_type.model_fields
        return {name: value for name, value in options.items() if name in known and value is not None} | {
            **self.options
        }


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
    Those are for display alone: nothing that is trained or chosen ever sees them.
    """
    entrants = [Entrant.parse(each) if isinstance(each, str) else each for each in methods]
    all_folds = make_folds(population, folds) if isinstance(folds, int) else folds
    plan = list(_trainings(entrants, shots, queries))
    for name in protocols:
        next(splits(all_folds[0].test, protocol_named(name), shots[0], seed))

    runs = []
    for number, (entrant, options, own_shots) in enumerate(plan):
        kq = options.get("queries") if queries else None
        own_runs = [Run(entrant.label, name, ks, kq) for name, ks in product(protocols, own_shots)]
        for fold_number, fold in enumerate(all_folds):
            done = number * len(all_folds) + fold_number
            tracer = Tracer(own_runs[0], fold, seed) if curves else None

            def observe(
                epoch: Epoch, done: int = done, label: str = entrant.label, tracer: Tracer | None = tracer
            ) -> None:
                progress(label, (done + epoch.done) / (len(plan) * len(all_folds)))
                if tracer:
                    tracer.epoch(epoch)

            model = train(fold.train, entrant.method, seed=seed, calibrate=False, observer=observe, **options)
            for run in own_runs:
                run.details += [model.details] if model.details else []
                run.scores.update(score_model(model, fold, protocol_named(run.protocol), run.shots, seed))
            if tracer:
                tracer.trained(model, sweep_shots=len(shots) == 1)
        if empty := [run for run in own_runs if not run.scores.per_person]:
            raise InputError(
                "too_little_data",
                f"No test person has windows left to query after {empty[0].shots} shots. Use fewer shots.",
            )
        runs += own_runs
    return Results(runs, len(all_folds), seed)


def _trainings(
    entrants: list[Entrant], shots: Sequence[int], queries: Sequence[int]
) -> Iterator[tuple[Entrant, dict[str, Any], list[int]]]:
    """Each distinct training, with the values of Ks at which it is scored. Bad options are refused here."""
    if min(*shots, *queries, 1) < 1:
        raise InputError("bad_options", "Shots and queries must be 1 or more.")
    for entrant in entrants:
        scored_at: dict[tuple[Any, ...], dict[int, None]] = defaultdict(dict)
        for ks, kq in product(shots, [*queries] or [0]):
            scored_at[tuple(entrant.taking(shots=ks, queries=kq or None).items())][ks] = None
        for options, own_shots in scored_at.items():
            method_named(entrant.method).parse_options(dict(options))
            yield entrant, dict(options), list(own_shots)
