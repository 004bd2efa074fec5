from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(
    serve: Annotated[bool, typer.Option("--serve", help="Stay up afterwards, and print a token.")] = False,
    port: Annotated[int, typer.Option(min=1, max=65535, help="For --serve.")] = 8000,
) -> None:
    """Train on nine real people, enrol a tenth, and recognise their exercises over HTTP."""
    from kinetune.demo import run_demo

    run_demo(port if serve else None)
