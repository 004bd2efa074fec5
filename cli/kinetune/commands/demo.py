from typing import Annotated

import typer

from kinetune.threads import limit_threads

app = typer.Typer()


@app.command()
def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Stay up afterwards, and print a link to the console.")
    ] = False,
    port: Annotated[int, typer.Option(min=1, max=65535, help="For --serve.")] = 8000,
) -> None:
    """Train on nine real people, enrol a tenth, and count their sets over HTTP."""
    limit_threads(trains=False)
    from kinetune.demo import run_demo

    run_demo(port if serve else None)
