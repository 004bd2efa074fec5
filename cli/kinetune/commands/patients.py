"""Commands that enrol a person, and recognise what they did, from exported files."""

import json
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from kinetune.commands.options import CohortId, Token, Url, connect

app = typer.Typer()

PersonId = Annotated[str, typer.Option("--person", metavar="ID")]
RateHz = Annotated[float | None, typer.Option(help="For a file without times.")]
Units = Annotated[str | None, typer.Option(help="g, m/s2 or mg. The first two are told from gravity.")]
Platform = Annotated[Literal["android", "ios"] | None, typer.Option(help="Whose sign gravity has in the file.")]
Columns = Annotated[str | None, typer.Option(help="The time and the channels, by name or number: time,x,y,z.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the service's reply.")]


@app.command()
def enrol(
    files: Annotated[
        list[str], typer.Argument(metavar="[ACTIVITY=]FILE...", help="squat.csv stands for squat=squat.csv.")
    ],
    cohort: CohortId,
    person: PersonId,
    rate_hz: RateHz = None,
    units: Units = None,
    platform: Platform = None,
    columns: Columns = None,
    as_json: AsJson = False,
    url: Url = None,
    token: Token = None,
) -> None:
    """Enrol a person from a file of each activity. They are made if they are new, and no file is stored twice."""
    from kinetune.connection import KinetuneError

    signal: dict[str, Any] = {"rate_hz": rate_hz, "units": units, "platform": platform, "columns": columns}
    pairs = [_activity_and_file(each) for each in files]
    with connect(url, token) as client:
        spelling = {name.casefold(): name for name in client.cohort(cohort)["activities"]}
        if unknown := [name for name, _ in pairs if name.casefold() not in spelling]:
            known = ", ".join(spelling.values())
            raise typer.BadParameter(
                f"The cohort has no activity {unknown[0]!r}. Write ACTIVITY=FILE, with one of: {known}."
            )
        client.ensure_person(cohort, person)
        stored_files = {}
        for name, file in pairs:
            activity = spelling[name.casefold()]
            key = sha256(json.dumps([activity, signal]).encode() + file.read_bytes()).hexdigest()
            try:
                stored = client.upload(
                    cohort, person, file, purpose="support", activity=activity, idempotency_key=key, **signal
                )
            except KinetuneError as error:
                raise KinetuneError(error.code, f"{file}: {error}", error.status) from None
            stored_files[stored["id"]] = file
            _report(f"{file}: {stored['duration_s']:.1f} s of {activity}", stored)
        enrolment = client.wait_for_enrolment(cohort, person)
    typer.echo(json.dumps(enrolment) if as_json else "\n".join(_enrolment_lines(enrolment, stored_files)))


@app.command()
def predict(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    cohort: CohortId,
    person: PersonId,
    rate_hz: RateHz = None,
    units: Units = None,
    platform: Platform = None,
    columns: Columns = None,
    as_json: AsJson = False,
    url: Url = None,
    token: Token = None,
) -> None:
    """Say what an enrolled person did in a file. Nothing is stored."""
    with connect(url, token) as client:
        reply = client.predict(cohort, person, file, rate_hz=rate_hz, units=units, platform=platform, columns=columns)
    if as_json:
        typer.echo(json.dumps(reply))
        return
    _report(f"{file}: {len(reply['windows'])} windows", reply)
    for activity, run in groupby(reply["windows"], lambda window: window["activity"]):
        windows = list(run)
        typer.echo(f"{windows[0]['start_s']:9.1f} to {windows[-1]['end_s']:9.1f} s  {activity or '(unknown)'}")


def _activity_and_file(text: str) -> tuple[str, Path]:
    """Split `ACTIVITY=FILE` into its parts. With only a file, the activity is the file's stem."""
    if "=" in text and not Path(text).is_file():
        name, _, path = text.partition("=")
    else:
        name, path = Path(text).stem, text
    if not Path(path).is_file():
        raise typer.BadParameter(f"There is no file {path!r}.")
    return name, Path(path)


def _report(title: str, reply: dict[str, Any]) -> None:
    """Print a reply's parse report and warnings on standard error."""
    read = reply["understood"]
    facts = [title, f"{read['rate_hz']:.4g} Hz", read["units"], read["gaps"] and f"{len(read['gaps'])} gaps"]
    typer.echo(", ".join(filter(None, facts)), err=True)
    for warning in reply["warnings"]:
        typer.echo(f"Warning: {warning['detail']}", err=True)


def _enrolment_lines(enrolment: dict[str, Any], files: dict[str, Path]) -> list[str]:
    """Return the lines that describe an enrolment and its check.

    `files` holds this run's files, by recording id. Earlier recordings can only be named by their ids.
    """
    lines = [f"The enrolment is {enrolment['state']}. {enrolment['detail']}"]
    doubts = {each["recording"]: each for each in enrolment["doubtful"]}
    for reading in enrolment["readings"]:
        recording, activity = reading["recording"], reading["activity"]
        name = files.get(recording, f"Earlier recording {recording}")
        lines.append(f"{name} ({activity}): {reading['description']}.")
        if doubt := doubts.get(recording):
            looks = f"like {doubt['like']}, not {activity}" if doubt["like"] else "idle"
            lines.append(f"Warning: {name} looks {looks}.")
    for first, second in enrolment["hard_to_tell_apart"]:
        lines.append(f"{first} and {second} are hard to tell apart.")
    for own, twin in enrolment["near_twins"]:
        lines.append(f"{own} is very like {twin}, which is not enrolled and may be taken for it.")
    for own in enrolment["activities"]:
        if own["seconds_needed"] and own["activity"] not in enrolment["unusable"]:
            lines.append(f"{own['activity']} needs {own['seconds_needed']:g} s more.")
    return lines
