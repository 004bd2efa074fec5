"""A load generator light enough to share two cores with the server that it measures."""

import asyncio
import re
import time
from itertools import cycle

import uvloop


def post(path, body, media_type, token=""):
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\nContent-Type: {media_type}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def run(port, requests, seconds, connections=16, per_second=None):
    """Each request's latency in seconds. At a set rate, that counts from when it was due. Any refusal is an error."""
    return uvloop.run(_run(port, cycle(requests), seconds, connections, per_second))


async def _run(port, requests, seconds, connections, per_second):
    latencies, streams = [], [await asyncio.open_connection("127.0.0.1", port) for _ in range(connections)]
    start = time.perf_counter()

    async def send(number, reader, writer):
        while (now := time.perf_counter()) < start + seconds:
            due = start + number / per_second if per_second else now
            if due > now:
                await asyncio.sleep(due - now)
                due = time.perf_counter()
            writer.write(next(requests))
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            assert head[9:10] == b"2", body
            latencies.append(time.perf_counter() - due)
            number += connections
        writer.close()

    await asyncio.gather(*(send(number, *stream) for number, stream in enumerate(streams)))
    return latencies
